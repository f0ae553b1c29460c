"""Proposes a role for each column of a file, from names and contents, for the user to confirm."""

import statistics
from collections.abc import Mapping, Sequence

from msgspec import Struct

from workbench.core.specs import DataSpec
from workbench.core.text import one_line
from workbench.datasets.conventions import holds_verdicts
from workbench.datasets.layouts import ColumnsUnclear, unused_columns
from workbench.datasets.loading import arrange, first_table
from workbench.datasets.paths import first_rows_with_paths
from workbench.datasets.roles import hinted, named, possible
from workbench.datasets.tables import Table

_SHARED = ("id", "group", "split")
LAYOUTS = {
    "responses": ("context", "response", "reference", "rating", "system", *_SHARED),
    "pairs, A and B": ("a", "b", "context", "winner", "reference", *_SHARED),
    "pairs, chosen and rejected": ("chosen", "rejected", "context", "reference", *_SHARED),
    "labelled texts": ("text", "label", "context", "attack", "original", *_SHARED),
    "conversations": ("messages", "rating", "reference", "system", *_SHARED),
}
_KEY_ROLES = dict(zip(("response", "a", "chosen", "text", "messages"), LAYOUTS, strict=True))
_ROWS, _ROWS_SHOWN = 50, 3
_MOST_RATINGS = 11  # different values in a column that is taken for ratings by its contents alone


class Proposal(Struct, frozen=True):
    samples: dict[str, tuple[str, ...]]  # the first cells of each column
    roles: dict[str, str]  # role to column
    as_read: dict[str, str] | None  # the roles without any guess; None if the file cannot be read so
    asked: dict[str, str]  # what must be asked for to have the file read as proposed

    @property
    def layout(self) -> str:
        return next((layout for role, layout in _KEY_ROLES.items() if role in self.roles), "responses")

    def columns_for(self, roles: Mapping[str, str]) -> dict[str, str]:
        """Returns the least to ask for so that the file is read with these roles. "none" leaves a role out."""
        return {
            role: column
            for role, column in roles.items()
            if role in self.asked or column != self.roles.get(role, "none")
        }


def propose(spec: DataSpec) -> Proposal:
    table, asked, tried = first_table(spec), dict(spec.columns), list[dict[str, str]]()
    while True:
        try:
            arranged, layout = arrange(table, asked)
        except ColumnsUnclear as unclear:
            tried.append(asked)
            if (asked := asked | _guesses(unclear.table, unclear.candidates, asked)) in tried:
                return Proposal(_samples(unclear.table), _used(asked), None, asked)
            continue
        unused = unused_columns(arranged, layout)
        further = {}
        if layout.kind == "rated" and not layout.ratings and "rating" not in asked and not holds_verdicts(arranged):
            further["rating"] = hinted(arranged, "rating", unused)
            if tried and not further["rating"]:
                further["rating"] = _like_ratings(arranged, unused)
        if (tried or further.get("rating")) and "reference" not in asked and "reference" not in layout.columns:
            further["reference"] = hinted(arranged, "reference", unused)
        added = {role: columns[0] for role, columns in further.items() if columns}
        return Proposal(_samples(arranged), layout.columns | added, None if tried else layout.columns, asked | added)


def _used(roles: Mapping[str, str]) -> dict[str, str]:
    return {role: column for role, column in roles.items() if column != "none"}


def _samples(table: Table) -> dict[str, tuple[str, ...]]:
    table = first_rows_with_paths(table, _ROWS_SHOWN)
    return {column: tuple(one_line(row.text(column), 80) for row in table.rows) for column in table.columns}


def _guesses(table: Table, candidates: Mapping[str, Sequence[str]], asked: Mapping[str, str]) -> dict[str, str]:
    """Gives each role a column: first those whose names suggest one, then the others by their cells."""
    found: dict[str, str] = {}
    for choose in (_by_name, _by_contents):
        for role, columns in candidates.items():
            taken = {*found.values(), *(column for other, column in asked.items() if other not in candidates)}
            if role not in found and (
                best := choose(table, role, [column for column in columns if column not in taken])
            ):
                found[role] = best[0]
    return dict.fromkeys(candidates, "none") | found


def _by_name(table: Table, role: str, columns: Sequence[str]) -> list[str]:
    return [column for column in named(table, role, {}) if column in columns] or hinted(table, role, columns)


def _by_contents(table: Table, role: str, columns: Sequence[str]) -> list[str]:
    """Returns the columns whose contents suit a role.

    A context asks, or is repeated for several responses; a response is the longest of the other texts.
    """

    def fit(column: str) -> tuple[float, ...]:
        cells = _cells(table, column)
        words = statistics.fmean(len(cell.split()) for cell in cells)
        if role == "context":
            return round(statistics.fmean("?" in cell for cell in cells), 1), words > 2, -len(set(cells))
        return (-len(set(cells)),) if role in ("label", "winner") else (words,)

    return sorted(possible(table, role, columns), key=fit, reverse=True)


def _like_ratings(table: Table, columns: Sequence[str]) -> list[str]:
    """Returns the columns of numbers in which a few values recur."""
    few = min(_MOST_RATINGS, len(table.rows[:_ROWS]) - 1)
    filled = (
        column for column in possible(table, "rating", columns) if 1 < len(set(_cells(table, column)) - {""}) <= few
    )
    return [
        column for column in filled if not any(cell.count("-") > 1 or ":" in cell for cell in _cells(table, column))
    ]


def _cells(table: Table, column: str) -> list[str]:
    return [row.text(column).strip() for row in table.rows[:_ROWS]]
