"""Reading ten times the rows should take ten times the time and memory, in every format."""

import csv
import json
import tempfile
import time
import tracemalloc
from collections.abc import Callable
from pathlib import Path

import openpyxl
import pyarrow
import pyarrow.parquet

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


def main(small: int = 10_000, large: int = 100_000) -> None:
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


if __name__ == "__main__":
    main()
