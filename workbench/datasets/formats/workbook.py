"""Excel workbooks."""

import datetime
import io
import warnings
import zipfile
from collections.abc import Collection, Iterator
from itertools import islice
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from workbench.core.errors import InputError
from workbench.core.text import one_line
from workbench.datasets import limits
from workbench.datasets.formats.grids import LOOKAHEAD, find_header, from_grid
from workbench.datasets.tables import Table, check_cell, text_of
from workbench.datasets.textfiles import plain_newlines


def read_workbook(path: Path, data: bytes, known: Collection[str], unnamed: str | None) -> Table:
    """The first visible sheet whose header is recognised. A formula gives the value that was saved with it."""
    import openpyxl

    try:
        with zipfile.ZipFile(io.BytesIO(data)) as archive:
            limits.check_bytes(path, sum(member.file_size for member in archive.infolist()))
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # about styles and extensions, which are not read
            book = openpyxl.load_workbook(io.BytesIO(data), read_only=True, data_only=True)
            return _best_sheet(
                path, [sheet for sheet in book.worksheets if sheet.sheet_state == "visible"], known, unnamed
            )
    except InputError:
        raise
    except Exception as error:  # openpyxl lets through whatever its zip and XML readers raise
        raise InputError(
            f"{path} is not an Excel workbook, or is damaged ({one_line(str(error), 120)}). Save it as .xlsx or CSV."
        ) from None


def _best_sheet(path: Path, sheets: list[Any], known: Collection[str], unnamed: str | None) -> Table:
    headers = [(sheet, find_header(list(islice(_grid(path, sheet), LOOKAHEAD)), known)) for sheet in sheets]
    filled = [(sheet, min(header.known, 2)) for sheet, header in headers if header]
    if not filled:
        raise InputError(f"{path} is empty.")
    best, _ = max(filled, key=lambda pair: pair[1])
    table = from_grid(path, _grid(path, best), known, unnamed, ragged=True)
    if others := [repr(sheet.title) for sheet, _ in filled if sheet is not best]:
        table.notes.add(
            f"Read the sheet {best.title!r}, not {', '.join(others)}. To use another, move it to the front."
        )
    return replace(table, part=best.title)


def _grid(path: Path, sheet: Any) -> Iterator[list[str]]:
    sheet.reset_dimensions()  # some writers record a wrong size, which would cut the sheet short
    for number, row in enumerate(sheet.iter_rows(), 1):
        cells = [_shown(cell) for cell in row]
        check_cell(path, number, cells)
        yield cells


def _shown(cell: Any) -> str:
    from openpyxl.utils.escape import unescape

    value = cell.value
    if isinstance(value, str):
        return plain_newlines(unescape(value))
    if isinstance(value, bool):
        return str(value).upper()
    if isinstance(value, int) and set(cell.number_format) == {"0"}:
        return str(value).zfill(len(cell.number_format))
    if isinstance(value, datetime.datetime) and value.time() == datetime.time():
        return value.date().isoformat()
    return text_of(value)
