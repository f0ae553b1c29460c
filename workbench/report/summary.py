"""Defines a presenter, and the words and tables that the terminal, the app and the HTML report all show."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from workbench.core.results import Outcome
from workbench.report.exhibits import Exhibits
from workbench.report.redaction import redact


class SummaryTable(Struct, frozen=True):
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


class Summary(Struct, frozen=True):
    finding: str  # in plain words; an indented line gives details of the line before
    tables: tuple[SummaryTable, ...] = ()
    notes: tuple[str, ...] = ()  # what to know before citing it
    examples: tuple[str, ...] = ()  # for the terminal; the app and the HTML report lay out their own
    listing: str = ""  # lines that are shown as they are, such as a diff


class Export(Struct, frozen=True):
    """One `--what` of the export command. The run's id goes in the column `run`, by default a last one."""

    columns: tuple[str, ...]
    rows: Callable[[Any], Iterable[Sequence[object]]]


class Presenter(Struct, frozen=True):
    """Formats one kind of result. Each function must take a result that is not finished."""

    summarise: Callable[[Any], Summary]
    as_json: Callable[[Any], dict[str, Any]]  # also takes None, for a run that ended before any result
    exports: Mapping[str, Export] = {}  # the first is the one that the app offers
    exhibits: Callable[[Any], Exhibits] = lambda result: Exhibits()  # the HTML report's charts and examples
    title: Callable[[Any], str] = lambda spec: spec.kind.capitalize()  # of a run, from its spec
    outcome: Callable[[Any], Outcome] | None = None  # for a run that passes or fails: it sets the exit status
    documents: Mapping[str, Callable[[Any], str | None]] = {}  # files of text; None where there is nothing to write
    redact: Callable[[Any], Any] = redact  # takes the data's own texts out of a result
