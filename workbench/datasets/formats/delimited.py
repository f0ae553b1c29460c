"""Reads CSV and its relatives with tabs, semicolons or bars."""

import csv
import re
from collections.abc import Collection, Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path

from msgspec.structs import replace

from workbench.datasets import limits
from workbench.datasets.formats.grids import LOOKAHEAD, Header, find_header, from_grid
from workbench.datasets.tables import Table, row_error

_SEPARATORS = (",", "\t", ";", "|")
_NO_SEPARATOR = "\ud800"  # cannot occur in decoded text, so each line of a one-column file is one cell
_LINE = re.compile(r"[^\r\n]++(?:\r\n?|\n)?|\r\n?|\n")
_PLAIN_LINE = re.compile(r".++\n?|\n")  # several times as quick
_DIALECT_WINDOW = 2**21  # characters


def read_delimited(path: Path, text: str, known: Collection[str], unnamed: str | None, *, partial: bool) -> Table:
    """Reads the rows of a file, or with `partial` the rows that are complete in the start of one."""
    csv.field_size_limit(limits.MAX_CELL)
    if partial:
        text = text[: text.rfind("\n") + 1] or text
    separator, header, padded = _dialect(text[:_DIALECT_WINDOW], known)
    limits.check_columns(path, header.width)
    if unnamed and not header.known and not all(separator in line for line in _lines(text) if line.strip()):
        separator = _NO_SEPARATOR
    unquoted = separator == "\t" and _quotes_are_text(text, header)

    def grid() -> Iterator[list[str]]:
        return _unquoted(path, text) if unquoted else _quoted(path, text, separator, padded, partial)

    if (lines := text.count("\n") - header.index - 1) > limits.MAX_ROWS:  # counting is far quicker than reading
        limits.check_rows(path, sum(1 for _ in grid()) - header.index - 1 if '"' in text else lines)
    return replace(from_grid(path, grid(), known, unnamed), decimal_comma=separator == ";")


def _lines(text: str) -> Iterator[str]:
    return (line[0] for line in (_LINE if "\r" in text else _PLAIN_LINE).finditer(text))


def _dialect(text: str, known: Collection[str]) -> tuple[str, Header, bool]:
    """Returns the separator that gives the most telling header, that header, and whether a space follows each."""
    best: tuple[tuple[int, bool, int, int], str, Header, list[str]] | None = None
    for separator in _SEPARATORS:
        head: list[list[str]] = []
        with suppress(csv.Error):
            head.extend(islice(csv.reader(_lines(text), delimiter=separator), LOOKAHEAD))
        if header := find_header(head, known):
            names = head[header.index]
            merit = (header.known, len(names) > 1, sum(len(cells) == len(names) for cells in head), header.width)
            if best is None or merit > best[0]:
                best = merit, separator, header, names
    if best is None:
        return ",", Header(0, 0, 0), False
    _, separator, header, names = best
    if len(names) == 1:
        return _NO_SEPARATOR, header, False
    return separator, header, all(name.startswith(" ") for name in names[1:])


def _quotes_are_text(text: str, header: Header) -> bool:
    """Tells a tab-separated file with no quoting (GLUE's) from one with CSV's quoting (Excel's)."""
    if '"' not in text:
        return False
    tabs, lines = None, 0
    for line in filter(str.strip, islice(_lines(text), header.index, None)):
        if tabs not in (None, tabs := line.count("\t")):
            return False
        lines += 1
    rows = csv.reader(islice(_lines(text), header.index, None), delimiter="\t", strict=True)
    try:
        return sum(1 for cells in rows if len(cells) - 1 == tabs) < lines
    except csv.Error:
        return True


def _unquoted(path: Path, text: str) -> Iterator[list[str]]:
    for number, line in enumerate(_lines(text), 1):
        cells = line.rstrip("\r\n").split("\t")
        if max(map(len, cells)) > limits.MAX_CELL:
            raise row_error(path, number, limits.long_cell())
        yield cells


def _quoted(path: Path, text: str, separator: str, padded: bool, partial: bool) -> Iterator[list[str]]:
    number = 1
    try:
        for cells in csv.reader(_lines(text), delimiter=separator, skipinitialspace=padded, strict=True):
            yield cells
            number += 1
    except csv.Error as error:
        if partial and "end of data" in str(error):
            return
        if "field limit" in str(error):
            raise row_error(path, number, f"{limits.long_cell()} If it is short, a quote was left open.") from None
        problem = "a quote is never closed" if "end of data" in str(error) else "text follows a closing quote"
        advice = 'Enclose the whole cell in quotes, and write a quote inside it twice ("").'
        raise row_error(path, number, f"{problem}. {advice}") from None
