"""Runs the tutorial's commands on the real model, and holds their output against what the page shows."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PAGE = (ROOT / "docs" / "tutorial.md").read_text("utf-8")
STATUS = {"FAIL": 1, "INCONCLUSIVE": 3}
FIGURE = re.compile(r"\d+\.\d+")


def steps():
    """Yields each command, and the lines shown under it. A line of "…" stands for lines that are left out."""
    for block in re.findall(r"```console\n(.*?)```", PAGE, re.DOTALL):
        for step in block.replace("\\\n", "").split("$ ")[1:]:
            command, *shown = step.splitlines()
            yield command, [line for line in shown if line.strip() not in ("", "…")]


def reading(line):
    """Returns a line's words and its figures, whose last digit may depend on the processor."""
    return FIGURE.sub("#", line).split(), [float(figure) for figure in FIGURE.findall(line)]


def test_the_commands_print_what_the_page_shows(tmp_path):
    folder = shutil.copytree(ROOT / "assets" / "tutorial", tmp_path / "tutorial")
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    assert len(list(steps())) >= 5
    for command, shown in steps():
        done = subprocess.run(command, shell=True, cwd=folder, env=environment, capture_output=True, text=True)
        printed = list(map(reading, (done.stdout + done.stderr).splitlines()))
        for words, figures in map(reading, shown):
            assert (words, pytest.approx(figures, abs=0.011)) in printed, f"{command}\n{done.stdout}{done.stderr}"
        status = max((STATUS.get(line.partition(":")[0], 0) for line in shown), default=0)
        assert done.returncode == status, done.stderr


def test_the_judge_files_are_those_that_the_page_shows():
    files = sorted((ROOT / "assets" / "tutorial").glob("*.toml"))
    assert sorted(re.findall(r"```toml\n(.*?)```", PAGE, re.DOTALL)) == sorted(own.read_text("utf-8") for own in files)
