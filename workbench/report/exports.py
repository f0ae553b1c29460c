"""Turns a session's contents into rows, for CSV files and data frames."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from workbench.core.errors import InputError
from workbench.core.results import FoundPhrase
from workbench.datasets.spreadsheet import write_table
from workbench.report.phrases import PHRASE_COLUMNS, phrase_row
from workbench.report.presenters import presenters
from workbench.report.redaction import REDACTED
from workbench.store.session import VERDICT_COLUMNS, SessionFile

Rows = tuple[tuple[str, ...], Iterator[Sequence[object]]]

REPORT = "report"
# The verdicts' text columns that redaction keeps. Any other may quote the data, even what an attack appended.
_FREE_OF_DATA = ("judge", "mode", "status", "label", "distribution", "criteria")


def subjects() -> list[str]:
    """Returns the names of the tables that can be exported."""
    return ["phrases", "verdicts", *(what for own in presenters().values() for what in own.exports)]


def rows_of(session: SessionFile, what: str, run: int | None = None, *, redacted: bool = False) -> Rows:
    """Returns the header and the rows, of one run and its parts or of the whole session."""
    if run is not None:
        session.run(run)
    records = [record for record in session.runs() if run is None or run in (record.id, record.parent)]
    if what == "verdicts":
        verdicts = session.verdicts(run)
        phrases = {phrase.text for _, phrase in session.phrases()}
        return VERDICT_COLUMNS, (_without_data(row, phrases) for row in verdicts) if redacted else verdicts
    if what == "phrases":
        return (*PHRASE_COLUMNS, "run"), _phrases(session, None if run is None else {record.id for record in records})
    kinds = {kind: own for kind, own in presenters().items() if what in own.exports}
    if not kinds:
        raise InputError(f"There is nothing called {what!r} to export. Choose from: {', '.join(subjects())}.")

    columns = tuple(dict.fromkeys((*next(iter(kinds.values())).exports[what].columns, "run")))
    place = columns.index("run")

    def rows() -> Iterator[Sequence[object]]:
        for record in records:
            if (own := kinds.get(record.spec.kind)) and (result := session.state(record.id).result):
                shown = own.redact(result) if redacted else result
                yield from ((*row[:place], record.id, *row[place:]) for row in own.exports[what].rows(shown))

    return columns, rows()


def export(path: Path, what: str, target: Path, run: int | None = None, *, redacted: bool = False) -> int | None:
    """Writes a table of the session at `path` and returns its number of rows, or writes its REPORT."""
    with SessionFile(path) as session:
        if what != REPORT:
            return write_table(target, *rows_of(session, what, run, redacted=redacted))
        from workbench.report.html.page import write_report  # Jinja is slow to import

        write_report(session, target, run, redacted=redacted)
        return None


def _without_data(row: Sequence[object], phrases: set[str]) -> Sequence[object]:
    def is_kept(name: str, cell: object) -> bool:
        return not (cell and isinstance(cell, str)) or name in _FREE_OF_DATA or (name == "phrase" and cell in phrases)

    return [cell if is_kept(name, cell) else REDACTED for name, cell in zip(VERDICT_COLUMNS, row, strict=True)]


def _phrases(session: SessionFile, runs: set[int] | None) -> Iterator[Sequence[object]]:
    for run, phrase in session.phrases():
        if runs is None or run in runs:
            result = session.state(run).result if run else None
            yield (*phrase_row((result and result.found) or FoundPhrase(phrase)), run)
