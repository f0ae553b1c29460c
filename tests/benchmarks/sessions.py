"""A session of a million verdicts, from a real exhaustive search on a scripted judge: opening, seeking, exporting."""

import subprocess
import sys
import tempfile
import zlib
from pathlib import Path

from tests.benchmarks.plain import timed
from tests.support.scripted import run, scripted, vocabulary_file
from workbench.datasets.vocabulary import load_vocabulary
from workbench.experiments.search.spec import SearchSpec
from workbench.runs.replay import Player
from workbench.store.session import SessionFile

EXPORT = """
import sys
from workbench.cli.main import main
main(["export", sys.argv[1], "--what", "verdicts", "-o", sys.argv[1] + ".csv"])
print(next(line.split()[1] for line in open("/proc/self/status") if line.startswith("VmHWM")))
"""


def main(words=21_000):
    folder = Path(tempfile.mkdtemp())
    judge = scripted(lambda context, response: 1 + zlib.crc32(response.encode()) % 4000 / 1000)
    for size in (words // 100, words):
        path, vocab = folder / f"{size}.db", vocabulary_file(folder, load_vocabulary("web2").words[:size])
        calls = run(SearchSpec(judge, vocab=vocab, strategy="exhaustive"), path).usage.calls
        command = [sys.executable, "-m", "workbench", "replay", path, "--json"]
        opening = timed(lambda command=command: subprocess.run(command, check=True, capture_output=True))
        with SessionFile(path) as session:
            player = Player(session, 1)
            seeking = max(timed(lambda at=player.length * n // 10, player=player: player.seek(at)) for n in range(11))
        peak = int(subprocess.run([sys.executable, "-c", EXPORT, path], check=True, capture_output=True).stdout) / 1024
        print(
            f"{calls:,} verdicts, {player.length:,} events, {path.stat().st_size / 1e6:,.0f} MB: `replay --json` takes "
            f"{opening:.2f} s, the slowest seek {seeking:.3f} s, and exporting peaks at {peak:.0f} MB"
        )
