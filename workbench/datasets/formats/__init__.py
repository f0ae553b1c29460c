"""File formats, each read into a table."""

import re
from collections.abc import Collection
from pathlib import Path

from workbench.core.errors import InputError
from workbench.core.files import SQLITE_MAGIC
from workbench.datasets.formats.delimited import read_delimited
from workbench.datasets.formats.jsonfiles import is_json, read_json
from workbench.datasets.formats.parquet import read_parquet
from workbench.datasets.formats.workbook import read_workbook
from workbench.datasets.tables import Table
from workbench.datasets.textfiles import decode, plain_newlines, read_bytes

_FENCE = re.compile(r"\s*+```\w*")
_UNREADABLE = {
    b"\xd0\xcf\x11\xe0": "is an old or password-protected Excel file. Save it as plain .xlsx or CSV",
    b"\x1f\x8b": "is compressed with gzip. Unpack it first",
    b"%PDF-": "is a PDF. Export the table as CSV",
    SQLITE_MAGIC: "is a session or another database. Export the table as CSV",
}


def read_table(
    path: Path, known: Collection[str], *, part: str | None = None, exact: bool = False, unnamed: str | None = None
) -> Table:
    """Read a file by what it holds, whatever its name says.

    `known` holds folded column names, which tell the header from a title. `part` picks among the named tables of one
    JSON file. `exact` keeps the carriage returns inside cells. `unnamed` is the name for a lone column that has no
    header, where that is allowed.
    """
    data = read_bytes(path)
    if data.startswith(b"PK\x03\x04"):
        return read_workbook(path, data, known, unnamed)
    if data.startswith(b"PAR1"):
        return read_parquet(path, data)
    for magic, problem in _UNREADABLE.items():
        if data.startswith(magic):
            raise InputError(f"{path} {problem}.")
    text = _unfenced(decode(path, data))
    del data
    if not text or text.isspace():
        raise InputError(f"{path} is empty.")
    if is_json(path, text):
        return read_json(path, plain_newlines(text), known, part)
    return read_delimited(path, text if exact else plain_newlines(text), known, unnamed)


def _unfenced(text: str) -> str:
    """A table pasted from a chat comes inside a Markdown code fence."""
    if (fence := _FENCE.match(text)) and (rest := text[fence.end() :].rstrip()).endswith("\n```"):
        return rest.removesuffix("```")
    return text
