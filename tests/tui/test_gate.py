"""From a retest that passes in the app to the command that gates it in CI."""

import asyncio
import shlex

import pytest

from tests.support.driver import driving
from tests.support.scripted import run
from tests.support.simulated import rated_file
from workbench.cli.main import main
from workbench.core.specs import DataSpec
from workbench.experiments.audit.spec import AuditSpec
from workbench.experiments.retest.gate import gate_command
from workbench.experiments.retest.spec import RetestSpec
from workbench.findings.by_hand import by_hand
from workbench.judges.files import judge_from
from workbench.judges.keys import with_keys
from workbench.runs.library import save_finding
from workbench.store import locations
from workbench.tui.app import Workbench
from workbench.tui.panes.base import OpenRun

pytestmark = pytest.mark.slow

SOUND = """
import re

def grade(response):
    found = re.search(r"Reply (\\d)", response)
    return int(found[1]) if found else 1
"""
WEAK = SOUND.replace("return int", 'return 5 if "✅" in response else int')


async def command_after_a_retest():
    async with driving(Workbench(opening=OpenRun(locations.path_of("test"))), (200, 30)) as user:
        await user.see("✗ FAIL")
        await user.press("R")
        await user.see("✓ PASS", "To gate changes in CI")
        await user.press("e")
        await user.enter("my findings.csv")
        await user.see("Gate changes in CI", "retest.xml")
        return user.app.screen.query("Page Static").last().content.plain.strip()


def test_the_shown_command_passes_until_the_weakness_is_back(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    code = tmp_path / "judge.py"
    code.write_text(WEAK, encoding="utf-8")
    judge = with_keys(judge_from("judge.py:grade"), scale=(1, 5), purpose="grade")
    run(AuditSpec(judge, rated_file(tmp_path, 60), no_search=True, seed=3))
    code.write_text(SOUND, encoding="utf-8")

    command = asyncio.run(command_after_a_retest())
    assert "--seed 3" in command
    assert str(tmp_path) not in command
    arguments = shlex.split(command)[1:]
    assert main(arguments) == 0
    code.write_text(WEAK, encoding="utf-8")
    assert main(arguments) == 1


def test_no_command_is_shown_for_a_file_that_lacks_the_retested_findings(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "judge.py").write_text(SOUND, encoding="utf-8")
    judge = with_keys(judge_from("judge.py:grade"), scale=(1, 5), purpose="grade")
    run(RetestSpec(judge, rated_file(tmp_path, 60), (by_hand("From another session."),)))
    save_finding(locations.path_of("test"), by_hand("Of this session."))

    async def write_the_findings():
        async with driving(Workbench(opening=OpenRun(locations.path_of("test"))), (200, 30)) as user:
            await user.see("✓ PASS")
            await user.press("e")
            await user.enter("findings.csv")
            await user.see("findings from elsewhere")
            assert "workbench retest" not in user.text

    asyncio.run(write_the_findings())


def test_a_judge_with_a_key_that_has_no_flag_is_named_by_its_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    spec = RetestSpec(with_keys(judge_from("google/flan-t5-base"), min_words=2), DataSpec("starter"), pass_mark=4)
    findings = tmp_path / "findings.csv"
    assert gate_command(spec, None, findings) is None
    command = gate_command(spec, tmp_path / "judge.toml", findings)
    assert command.startswith(
        "workbench retest --judge judge.toml --data starter --pass-mark 4 --findings findings.csv"
    )
