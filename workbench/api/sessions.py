"""Sessions and runs for the Python API."""

import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from workbench.core.events import RunState
from workbench.report.exports import REPORT, export, rows_of
from workbench.report.presenters import run_json, summarise
from workbench.store import locations
from workbench.store.session import SessionFile


@dataclass(frozen=True)
class Run:
    session: Path
    id: int
    status: str  # "done", "incomplete", "stopped", "failed" or "running"
    finding: str  # the result in plain words
    result: dict[str, Any] = field(repr=False)  # the object that `--json` prints

    def table(self, what: str) -> pd.DataFrame:
        """Returns this run's part of `Session.table`."""
        return Session(self.session).table(what, run=self.id)


def run_from(path: Path, state: RunState) -> Run:
    return Run(path, state.run, state.status, summarise(state).finding, run_json(path, state))


class Session:
    """Reads a session, by name or path. It holds no file open, and needs no model."""

    def __init__(self, session: str | os.PathLike[str]) -> None:
        self.path: Path = locations.existing(name_of(session))

    def __repr__(self) -> str:
        return f"Session({str(self.path)!r})"

    def runs(self) -> list[Run]:
        with SessionFile(self.path) as session:
            return [run_from(self.path, session.state(record.id)) for record in session.runs()]

    def table(self, what: str = "phrases", *, run: int | None = None, redact: bool = False) -> pd.DataFrame:
        """Returns the table that `workbench export --what` writes."""
        with SessionFile(self.path) as session:
            columns, rows = rows_of(session, what, run, redacted=redact)
            return pd.DataFrame(list(rows), columns=list(columns))

    def export(
        self, file: str | os.PathLike[str], what: str = "phrases", *, run: int | None = None, redact: bool = False
    ) -> None:
        export(self.path, what, Path(file), run, redacted=redact)

    def report(self, file: str | os.PathLike[str], *, run: int | None = None, redact: bool = False) -> None:
        self.export(file, REPORT, run=run, redact=redact)


def name_of(session: str | os.PathLike[str]) -> str:
    """Returns a session as the command line names it. A Path is a path, even if it has no separator."""
    return session if isinstance(session, str) else str(Path(session).absolute())
