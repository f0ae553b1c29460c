"""Parquet files."""

from pathlib import Path

from workbench.core.errors import InputError
from workbench.core.text import one_line
from workbench.datasets import limits
from workbench.datasets.tables import Notes, Row, Table, from_records, row_error


def read_parquet(path: Path, data: bytes) -> Table:
    import pyarrow
    import pyarrow.parquet

    rows: list[Row] = []
    try:
        file = pyarrow.parquet.ParquetFile(pyarrow.BufferReader(data))
        limits.check_rows(path, file.metadata.num_rows)
        limits.check_columns(path, file.metadata.num_columns)
        limits.check_bytes(path, sum(file.metadata.row_group(n).total_byte_size for n in range(file.num_row_groups)))
        unpacked = 0
        # Small batches: a repeated value is stored once, so the size on record does not bound the size in memory.
        for batch in file.iter_batches(batch_size=256, use_threads=False):
            limits.check_bytes(path, unpacked := unpacked + batch.nbytes)
            for cells in batch.to_pylist():
                rows.append(_row(path, len(rows) + 1, cells))
    except (pyarrow.ArrowException, OSError, ValueError, OverflowError) as error:
        raise InputError(f"{path} is a damaged Parquet file ({one_line(str(error), 120)}). Save it again.") from None
    return from_records(path, rows, Notes())


def _row(path: Path, number: int, cells: dict[str, object]) -> Row:
    """Some writers store text as plain bytes."""
    for name, cell in cells.items():
        if isinstance(cell, bytes):
            try:
                cells[name] = cell.decode()
            except UnicodeDecodeError:
                raise row_error(path, number, f"the column {name!r} holds bytes that are not text. Drop it.") from None
    return Row(number, cells)
