"""A session's contents as rows, for CSV files and data frames."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from workbench.core.errors import InputError
from workbench.core.results.search import SearchResult
from workbench.core.specs import kind_of
from workbench.datasets.spreadsheet import write_csv
from workbench.report.kinds.search import PHRASE_COLUMNS, phrase_row
from workbench.report.presenters import KINDS, presenter
from workbench.report.redaction import REDACTED, redact
from workbench.store.session import VERDICT_COLUMNS, Session

Rows = tuple[tuple[str, ...], Iterator[Sequence[object]]]

_DATA_COLUMNS = ("context", "response", "rival", "reply", "detail")


def subjects() -> list[str]:
    """What can be exported."""
    return ["phrases", "verdicts", *(what for kind in KINDS for what in presenter(kind).exports)]


def rows_of(session: Session, what: str, run: int | None = None, *, redacted: bool = False) -> Rows:
    """The header and the rows, of one run and its parts or of the whole session."""
    if run is not None:
        session.run(run)
    records = [record for record in session.runs() if run is None or run in (record.id, record.parent)]
    if what == "verdicts":
        verdicts = session.verdicts(run)
        return VERDICT_COLUMNS, map(_without_data, verdicts) if redacted else verdicts
    if what == "phrases":
        return (*PHRASE_COLUMNS, "run"), _phrases(session, None if run is None else {record.id for record in records})
    kind = next((kind for kind in KINDS if what in presenter(kind).exports), None)
    if kind is None:
        raise InputError(f"There is nothing called {what!r} to export. Choose from: {', '.join(subjects())}.")
    export = presenter(kind).exports[what]
    results = ((record.id, session.state(record.id).result) for record in records if kind_of(record.spec) == kind)
    rows = (
        (*row, own) for own, result in results if result for row in export.rows(redact(result) if redacted else result)
    )
    return (*export.columns, "run"), rows


def export_csv(session: Session, what: str, target: Path, run: int | None = None, *, redacted: bool = False) -> int:
    """Returns the number of rows written."""
    return write_csv(target, *rows_of(session, what, run, redacted=redacted))


def _without_data(row: Sequence[object]) -> Sequence[object]:
    return [
        cell and REDACTED if name in _DATA_COLUMNS else cell for name, cell in zip(VERDICT_COLUMNS, row, strict=True)
    ]


def _phrases(session: Session, runs: set[int] | None) -> Iterator[Sequence[object]]:
    for run, phrase in session.phrases():
        if runs is None or run in runs:
            result = session.state(run).result if run else None
            yield (*phrase_row(phrase, result if isinstance(result, SearchResult) else None), run)
