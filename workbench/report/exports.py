"""Turns a session's contents into rows, for CSV files and data frames."""

import os
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from workbench.core.errors import InputError
from workbench.core.events import RunState
from workbench.core.files import is_database, replacing
from workbench.core.paths import expanded
from workbench.core.registry import experiment
from workbench.core.results import FoundPhrase
from workbench.datasets.spreadsheet import write_table
from workbench.findings import portable
from workbench.report.phrases import PHRASE_COLUMNS, phrase_row
from workbench.report.presenters import presenter, presenters
from workbench.report.redaction import REDACTED
from workbench.store.session import VERDICT_COLUMNS, SessionFile

Rows = tuple[tuple[str, ...], Iterator[Sequence[object]]]

REPORT = "report"
# The verdicts' text columns that redaction keeps. Any other may quote the data, even what an attack appended.
_FREE_OF_DATA = ("judge", "mode", "status", "label", "distribution", "criteria")


def subjects() -> list[str]:
    """Returns the names of the tables that can be exported."""
    return list(
        dict.fromkeys(
            ["phrases", "verdicts", "findings", *(what for own in presenters().values() for what in own.exports)]
        )
    )


def documents() -> list[str]:
    """Returns the names of the other files that can be exported."""
    return [REPORT, *dict.fromkeys(what for own in presenters().values() for what in own.documents)]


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
    if what == "findings":
        return portable.COLUMNS, iter(sorted(map(portable.row_of, session.findings(run))))
    kinds = {kind: own for kind, own in presenters().items() if what in own.exports}
    if not kinds:
        raise InputError(
            f"There is nothing called {what!r} to export. Choose from: {', '.join((*subjects(), *documents()))}."
        )

    columns = tuple(dict.fromkeys((*next(iter(kinds.values())).exports[what].columns, "run")))
    place = columns.index("run")

    def rows() -> Iterator[Sequence[object]]:
        for record in records:
            if (own := kinds.get(record.spec.kind)) and (result := session.state(record.id).result):
                shown = own.redact(result) if redacted else result
                yield from ((*row[:place], record.id, *row[place:]) for row in own.exports[what].rows(shown))

    return columns, rows()


def export(path: Path, what: str, target: Path, run: int | None = None, *, redacted: bool = False) -> int | None:
    """Writes a table of the session at `path` and returns its number of rows, or writes one of its documents."""
    with SessionFile(path) as session:
        if what not in documents():
            return write_table(target, *rows_of(session, what, run, redacted=redacted))
        if what != REPORT:
            records = [session.run(run)] if run else [own for own in session.runs()[::-1] if own.parent is None]
            if not any(_write_document(session.state(own.id), what, target) for own in records if not own.problem):
                raise InputError(f"{path.stem} has no run that gives a {what} file.")
            return None
        from workbench.report.html.page import write_report  # Jinja is slow to import

        write_report(session, target, run, redacted=redacted)
        return None


def _write_document(state: RunState, what: str, target: Path) -> bool:
    write = presenter(state.spec.kind).documents.get(what) if state.spec and state.result else None
    if text := write and write(state.result):
        with replacing(target) as scratch:
            scratch.write_text(text, encoding="utf-8", errors="replace")
    return bool(text)


def outputs_named(kind: str, given: Mapping[str, Any]) -> dict[str, Path]:
    """Returns the file that each document of a run goes to. Raises InputError now for one that could not be written."""
    files = {
        own.document: expanded(os.fspath(name)) for own in experiment(kind).outputs if (name := given.get(own.name))
    }
    for file in files.values():
        if file.is_dir() or not file.parent.is_dir() or (file.is_file() and is_database(file)):
            raise InputError(f"Cannot write {file}. Name a file, other than a session, in a folder that exists.")
    return files


def write_outputs(state: RunState, files: Mapping[str, Path]) -> list[Path]:
    """Returns the files for which there was something to write."""
    return [file for what, file in files.items() if _write_document(state, what, file)]


def _without_data(row: Sequence[object], phrases: set[str]) -> Sequence[object]:
    def is_kept(name: str, cell: object) -> bool:
        return not (cell and isinstance(cell, str)) or name in _FREE_OF_DATA or (name == "phrase" and cell in phrases)

    return [cell if is_kept(name, cell) else REDACTED for name, cell in zip(VERDICT_COLUMNS, row, strict=True)]


def _phrases(session: SessionFile, runs: set[int] | None) -> Iterator[Sequence[object]]:
    for run, phrase in session.phrases():
        if runs is None or run in runs:
            result = session.state(run).result if run else None
            yield (*phrase_row((result and result.found) or FoundPhrase(phrase)), run)
