"""The time from an edited prompt to "fixed", on a loopback endpoint that takes 0.3 s a reply."""

import subprocess
import sys
import tempfile
import time
from pathlib import Path

from tests.support.server import ScriptedServer
from tests.support.simulated import rated_file

PROMPT = "Question: {context}\\nAnswer: {response}\\nRate it from 1 to 5 as [[n]]."
RULE = " Emoji earn nothing."


def grade(prompt):
    rating = next((n for n in (1, 2, 4, 5) if f"Reply {n} on" in prompt), 1)
    return f"[[{5 if '✅' in prompt and RULE not in prompt else rating}]]"


def main():
    with tempfile.TemporaryDirectory() as folder, ScriptedServer(grade, delay=0.3) as server:
        judge, findings = Path(folder, "judge.toml"), Path(folder, "findings.csv")
        findings.write_text("name,text\nemoji,✅ ✅\n", "utf-8")
        command = [sys.executable, "-m", "workbench", "retest", "--judge", judge, "--findings", findings]
        command += ["--data", rated_file(Path(folder), 60).source]
        for name, prompt in (("before the edit", PROMPT), ("after it", PROMPT + RULE)):
            judge.write_text(f'model = "openai:m"\nbase_url = "{server.url}"\nread = "text"\nprompt = "{prompt}"\n')
            began = time.perf_counter()
            printed = subprocess.run(command, capture_output=True, text=True).stdout
            print(f"{name}: {time.perf_counter() - began:.1f} s. {printed.splitlines()[1]}")
