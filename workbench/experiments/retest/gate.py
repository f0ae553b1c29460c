"""The command that repeats a retest in CI."""

import shlex
from pathlib import Path

from workbench.core.specs import without_defaults
from workbench.experiments.retest.spec import RetestSpec
from workbench.judges.suggestion import as_flags, flags_for, typed_path

_NO_PLAIN_VALUES = ("judge", "data", "findings", "attacker")


def gate_command(spec: RetestSpec, judge_file: Path | None, findings: Path) -> str | None:
    """Returns the command for the current folder, or None if the judge needs a file and has none."""
    judge_and_data = flags_for(spec.judge, spec.data, judge_file)
    if judge_and_data is None:
        return None
    options = {name: value for name, value in without_defaults(spec).items() if name not in _NO_PLAIN_VALUES}
    rest = [*as_flags(RetestSpec, options), "--findings", typed_path(findings), "--yes", "--junit", "retest.xml"]
    return f"workbench retest {judge_and_data} {shlex.join(rest)}"
