"""The app's reads and writes of session files. They block, and import pandas, so none runs on the UI thread."""

from pathlib import Path
from typing import TYPE_CHECKING

from msgspec import Struct

from workbench.core.errors import InputError
from workbench.core.events import RunState
from workbench.core.specs import Phrase

if TYPE_CHECKING:
    from workbench.runs.library import ListedSession

REPORT = "report"


class Opened(Struct, frozen=True):
    states: tuple[RunState, ...]  # where two share a slot, the later one is shown
    phrases: tuple[tuple[int | None, Phrase], ...]
    run: int | None


def read(path: Path, run: int | None) -> Opened:
    """A run (by default the last) with its parts or its parent, and the last run of every other slot."""
    from workbench.store.session import SessionFile

    with SessionFile(path) as session:
        records = [record for record in session.runs() if not record.problem]
        chosen = session.run(run) if run else next((record for record in reversed(records) if not record.parent), None)
        if chosen and chosen.problem:
            raise InputError(chosen.problem)
        latest = {record.spec.slot: record for record in sorted(records, key=lambda r: r.parent is None)}
        parts = [record for record in records if chosen and record.parent == chosen.id]
        whole = [record for record in records if chosen and record.id == chosen.parent]
        wanted = [*latest.values(), *whole, *(parts if run else ()), *([chosen] if chosen else ())]
        return Opened(
            tuple(session.state(record.id) for record in wanted),
            tuple(session.phrases()),
            chosen.id if chosen else None,
        )


def listing(current: Path | None) -> "list[ListedSession]":
    """Every session, with the current one even if it lies elsewhere."""
    from workbench.runs import library

    found = library.list_sessions()
    if current and current.exists() and all(listed.path != current for listed in found):
        found.insert(0, library.describe(current))
    return found


def save_phrase(path: Path, phrase: Phrase) -> None:
    from workbench.store.session import SessionFile

    with SessionFile(path, write=True) as session:
        session.save_phrase(phrase)


def export(path: Path, what: str, target: Path, run: int | None, *, redacted: bool) -> int | None:
    """Returns the number of rows written, or None for the report."""
    from workbench.report.exports import export_csv
    from workbench.store.session import SessionFile

    with SessionFile(path) as session:
        if what != REPORT:
            return export_csv(session, what, target, run, redacted=redacted)
        from workbench.report.html.page import write_report

        write_report(session, target, run, redacted=redacted)
        return None
