"""Finds the presenter of a run, and makes the object that `--json` prints."""

from pathlib import Path
from typing import Any

import msgspec

from workbench.core.events import RunState
from workbench.core.registry import experiment
from workbench.core.results import Outcome
from workbench.report.summary import Presenter, Summary
from workbench.store.specs import UnknownSpec


def presenter(kind: str) -> Presenter:
    found: Presenter = experiment(kind).load("presenter")
    return found


def outcome_of(state: RunState) -> Outcome | None:
    """Returns pass, fail or inconclusive for a run of a kind that decides, and None for any other."""
    decide = presenter(state.spec.kind).outcome if state.spec else None
    return decide(state.result) if decide else None


def summarise(state: RunState) -> Summary:
    if isinstance(state.spec, UnknownSpec):
        return Summary(state.spec.problem)
    if state.spec is None or state.result is None:
        return Summary("Nothing has been measured yet.")
    return presenter(state.spec.kind).summarise(state.result)


def run_json(session: Path, state: RunState) -> dict[str, Any]:
    assert state.spec is not None
    kind = state.spec.kind
    return {
        "status": state.status,
        "session": str(session),
        "run": state.run,
        "kind": kind,
        "message": state.message,
        "usage": msgspec.structs.asdict(state.usage),
        "warnings": [notice.text for notice in state.notices if notice.warning],
        **({} if isinstance(state.spec, UnknownSpec) else msgspec.to_builtins(presenter(kind).as_json(state.result))),
    }
