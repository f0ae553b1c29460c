"""A result in words and tables, before any medium: the terminal, the app and the HTML report all show these."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct


class Table(Struct, frozen=True):
    title: str
    columns: tuple[str, ...]
    rows: tuple[tuple[str, ...], ...]


class Summary(Struct, frozen=True):
    finding: str  # in plain words
    tables: tuple[Table, ...] = ()
    notes: tuple[str, ...] = ()  # what to know before citing it


class Export(Struct, frozen=True):
    """One `--what` of the export command. The run's id is added as a last column."""

    columns: tuple[str, ...]
    rows: Callable[[Any], Iterable[Sequence[object]]]


class Presenter(Struct, frozen=True):
    """How one kind of result is told. Each function must take a result that is not finished."""

    summarise: Callable[[Any], Summary]
    as_json: Callable[[Any], dict[str, Any]]  # also takes None, for a run that ended before any result
    exports: Mapping[str, Export]
