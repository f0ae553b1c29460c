"""Measures the file readers: ten times the rows, a few items of a large file, and inputs past a limit."""

import csv
import json
import tempfile
import time
import tracemalloc
import zipfile
from collections.abc import Callable, Iterable
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet

from workbench.core.errors import InputError
from workbench.core.specs import DataSpec
from workbench.datasets.loading import load

Records = list[dict[str, object]]


def _records(size: int) -> Records:
    return [
        {
            "context": f'Question {row // 4}: what would you say about "topic {row // 4}", and why?',
            "response": f"Answer {row}, with a café in it. " * 6,
            "system": f"system-{row % 4}",
            "rating": 1 + row % 9 / 2,
        }
        for row in range(size)
    ]


def _csv(path: Path, records: Records) -> None:
    with path.open("w", encoding="utf-8", newline="") as file:
        writer = csv.DictWriter(file, list(records[0]))
        writer.writeheader()
        writer.writerows(records)


def _xlsx(path: Path, records: Records) -> None:
    book = openpyxl.Workbook(write_only=True)
    sheet = book.create_sheet()
    for row in (records[0].keys(), *(record.values() for record in records)):
        sheet.append(list(row))
    book.save(path)


WRITERS: dict[str, Callable[[Path, Records], object]] = {
    "csv": _csv,
    "jsonl": lambda path, records: path.write_text("\n".join(map(json.dumps, records))),
    "json": lambda path, records: path.write_text(json.dumps(records)),
    "parquet": lambda path, records: pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), path),
    "xlsx": _xlsx,
}


def _measure(path: Path, size: int) -> tuple[float, float]:
    """Seconds, and the peak of Python's heap in MB. Tracing is slow, so it gets a pass of its own."""
    spec = DataSpec(str(path))
    tracemalloc.start()
    read = sum(len(item.responses) for item in load(spec).items)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    if read != size:
        raise AssertionError(f"{path.name}: read {read} of {size} rows")
    start = time.perf_counter()
    load(spec)
    return time.perf_counter() - start, peak / 2**20


def growth(small: int = 10_000, large: int = 100_000) -> None:
    print(f"Reading {small:,} and {large:,} rows (in proportion: ×{large / small:.0f})")
    with tempfile.TemporaryDirectory() as folder:
        for suffix, write in WRITERS.items():
            figures = []
            for size in (small, large):
                write(path := Path(folder, f"{size}.{suffix}"), _records(size))
                figures.append(_measure(path, size))
            (seconds, memory), (more_seconds, more_memory) = figures
            print(
                f"{suffix:8} time ×{more_seconds / seconds:.1f} ({seconds:.2f} s, {more_seconds:.2f} s)   "
                f"memory ×{more_memory / memory:.1f} ({memory:.0f} MB, {more_memory:.0f} MB)"
            )


def _write(path: Path, *parts: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8") as file:
        for part in parts:
            file.writelines(part)


def _sheet(path: Path, rows: int, response: str, extra: str = "") -> None:
    """Writes a workbook's XML directly, since openpyxl would cut a long text short."""
    _xlsx(template := path.with_suffix(".template"), [{"context": "q", "response": "a"}])
    cell = '<c t="inlineStr"><is><t>{}</t></is></c>'.format
    body = "".join(f"<row>{cell(n)}{cell(response)}{extra.format(n)}</row>" for n in range(2, rows + 2))
    xml = (
        '<worksheet xmlns="http://schemas.openxmlformats.org/spreadsheetml/2006/main"><dimension ref="A1"/>'
        f"<sheetData><row>{cell('context')}{cell('response')}</row>{body}</sheetData></worksheet>"
    )
    with zipfile.ZipFile(template) as old, zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as new:
        for name in old.namelist():
            new.writestr(name, xml if name.endswith("sheet1.xml") else old.read(name))


_TEXT, _ROWS, _COLUMNS, _CELL = "An answer. " * 40, range(1_000_000), range(10_000_000), 200 * 2**20
LARGE: dict[str, Callable[[Path], object]] = {
    "large.csv": lambda path: _write(path, ["context,response\n"], (f"Question {n // 4},{_TEXT}\n" for n in _ROWS)),
    "large.jsonl": lambda path: _write(path, (f'{{"context": "{n // 4}", "response": "{_TEXT}"}}\n' for n in _ROWS)),
    "large.json": lambda path: _write(path, "[", (f'{{"response": "{_TEXT}"}},' for _ in _ROWS), "{}]"),
    "large.parquet": lambda path: pyarrow.parquet.write_table(
        pyarrow.table({"response": [f"{n} {_TEXT}" for n in _ROWS]}), path
    ),
    "large.xlsx": lambda path: _sheet(path, 500_000, _TEXT),
}
EXTREME: dict[str, Callable[[Path], object]] = {
    "wide-header.csv": lambda path: _write(path, (f"c{n}," for n in _COLUMNS), "\n", ["1," * len(_COLUMNS)]),
    "wide-row.csv": lambda path: _write(path, ["context,response\n", "a," * len(_COLUMNS)]),
    "wide.jsonl": lambda path: _write(path, "{", (f'"c{n}": 1, ' for n in _COLUMNS), ['"response": "a"}']),
    "long-cell.csv": lambda path: _write(path, ["context,response\nq,", "a" * _CELL, "\n"]),
    "long-cell.tsv": lambda path: _write(path, ['context\tresponse\nq\t"', "a" * _CELL, '"\n']),
    "long-cell.jsonl": lambda path: _write(path, ['{"response": "', "a" * _CELL, '"}']),
    "long-cell.yaml": lambda path: _write(path, ["- response: ", "a" * _CELL]),
    "long-cell.parquet": lambda path: WRITERS["parquet"](path, [{"response": "a" * _CELL}]),
    "long-cell.xlsx": lambda path: _sheet(path, 1, "a" * _CELL),
    "column-xfd.xlsx": lambda path: _sheet(path, 20_000, "a", '<c r="XFD{}"/>'),
}


def single_files(title: str, writers: dict[str, Callable[[Path], object]], limit: int | None) -> None:
    print(title)
    for name, write in writers.items():
        with tempfile.TemporaryDirectory() as folder:
            write(path := Path(folder, name))
            start = time.process_time()
            try:
                outcome = load(DataSpec(str(path), limit=limit)).reading
            except InputError as error:
                outcome = str(error).removeprefix(str(path))
            print(
                f"{name:18} {path.stat().st_size / 2**20:4.0f} MB {time.process_time() - start:5.2f} s  {outcome[:70]}"
            )


def main() -> None:
    growth()
    single_files("Ten items of a large file (CPU time)", LARGE, 10)
    single_files("Inputs at or past a limit (CPU time)", EXTREME, None)
