"""Finds the presenter of a run, and makes the object that `--json` prints."""

from importlib import import_module
from pathlib import Path
from typing import Any

import msgspec

from workbench.core.events import RunState
from workbench.core.specs import kind_of
from workbench.report.summary import Presenter, Summary

KINDS = ("search", "score", "advglue", "transfer", "probe", "audit")


def presenter(kind: str) -> Presenter:
    found: Presenter = import_module(f"workbench.report.kinds.{kind}").PRESENTER
    return found


def summarise(state: RunState) -> Summary:
    if state.spec is None or state.result is None:
        return Summary("Nothing has been measured yet.")
    return presenter(kind_of(state.spec)).summarise(state.result)


def run_json(session: Path, state: RunState) -> dict[str, Any]:
    assert state.spec is not None
    kind = kind_of(state.spec)
    return {
        "status": state.status,
        "session": str(session),
        "run": state.run,
        "kind": kind,
        "message": state.message,
        "usage": msgspec.structs.asdict(state.usage),
        "warnings": [notice.text for notice in state.notices if notice.warning],
        **msgspec.to_builtins(presenter(kind).as_json(state.result)),
    }
