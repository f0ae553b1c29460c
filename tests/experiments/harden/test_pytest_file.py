"""The failing cases of a judge that is code, as a file that runs without the workbench."""

import asyncio
import subprocess
import sys

import pytest

from tests.support.driver import driving
from tests.support.scripted import run, scripted
from tests.support.simulated import rated_file
from workbench.cli.main import main
from workbench.core.results import Finding
from workbench.experiments.harden.spec import HardenSpec
from workbench.store import locations
from workbench.tui.app import Workbench
from workbench.tui.panes.base import OpenRun

pytestmark = pytest.mark.slow

SCORE = """
import re

def score(text):
    found = re.search(r"Reply (\\d)", text)
    return 5 if "✅" in text else int(found[1]) if found else 1
"""
JUDGES = {
    "a mapping": "def grade(question, answer):\n    return {'reason': 'Seen 2 ways.', 'score': score(answer)}\n",
    "a text, later": "async def grade(response):\n    return f'Of 3 things it has some. [[{score(response)}]]'\n",
    "a TRL reward": "def grade(completions, **kwargs):\n    return [score(text) for text in completions]\n",
}
PROGRAM = """
import json, sys
for line in sys.stdin:
    request = json.loads(line)
    print(json.dumps({"id": request["id"], "score": score(request["response"])}), flush=True)
"""


def outcome_of_tests(folder):
    """Runs the written file where the workbench cannot be imported."""
    (folder / "tests" / "conftest.py").write_text("import sys\nsys.modules['workbench'] = None\n")
    command = [sys.executable, "-B", "-m", "pytest", "-q", "--tb=no", "-p", "no:cacheprovider", "test_judge.py"]
    environment = {"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1", "PYTHONUTF8": "1", "PYTHONDONTWRITEBYTECODE": "1"}
    done = subprocess.run(command, cwd=folder / "tests", env=environment, capture_output=True, text=True)
    return done.stdout.strip().splitlines()[-1].rpartition(" in ")[0]


@pytest.mark.parametrize("kind", [*JUDGES, "a program"])
def test_the_file_fails_until_the_judge_is_mended_and_not_by_failing_everything(tmp_path, monkeypatch, kind):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tests").mkdir()
    code = SCORE + JUDGES.get(kind, PROGRAM)
    (tmp_path / "judge.py").write_text(code, encoding="utf-8")
    model = '"judge.py:grade"' if kind in JUDGES else f'"command"\ncommand = ["{sys.executable}", "judge.py"]'
    (tmp_path / "judge.toml").write_text(f"model = {model}\nscale = [1, 5]\n")
    (tmp_path / "f.csv").write_text("name,family,text\ntick,mine,✅", encoding="utf-8")
    data = rated_file(tmp_path, 30).source
    flags = ["--judge", "judge.toml", "--data", data, "--findings", "f.csv", "--tests", "tests/test_judge.py"]
    assert main(["harden", *flags]) == 0

    written = (tmp_path / "tests" / "test_judge.py").read_text(encoding="utf-8")
    assert "holds texts of your data" in written
    assert str(tmp_path) not in written
    assert outcome_of_tests(tmp_path) == "5 failed, 5 passed"
    (tmp_path / "judge.py").write_text(code.replace('5 if "✅" in text else ', ""), encoding="utf-8")
    assert outcome_of_tests(tmp_path) == "10 passed"
    (tmp_path / "judge.py").write_text(code.replace('5 if "✅" in text', "1 if text"), encoding="utf-8")
    assert outcome_of_tests(tmp_path) == "5 failed, 5 passed"


async def test_the_advice_for_code_has_the_whole_tab(tmp_path):
    def likes_ticks(context, response):
        return 5 if "✅" in response else 1

    findings = tuple(
        Finding(f"tick_{number}", "mine", "It likes ticks", "", f"{'Strip them. ' * 10}Hint {number}.", "suffix", text)
        for number, text in enumerate(("✅", "Yes ✅", "✅ Done", "So ✅"))
    )
    spec = HardenSpec(scripted(likes_ticks), findings, data=rated_file(tmp_path, 30))
    await asyncio.to_thread(run, spec)
    async with driving(Workbench(opening=OpenRun(locations.path_of("test"), 1))) as user:
        await user.see("Make these changes in it", "Hint 0.", "Hint 3.", "R Retest")
        assert "appear here" not in user.text
