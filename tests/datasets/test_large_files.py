"""What `limit` reads and says, and sheets that are larger than they look."""

import csv
import io
import json

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest

from workbench.core.errors import InputError
from workbench.datasets import limits, loading

RECORDS = [{"context": f"Où {n // 3}?", "response": f'Two\nlines, "{n}"', "rating": n % 5} for n in range(900)]


@pytest.fixture
def large(monkeypatch):
    """A few kilobytes count as a large file."""
    monkeypatch.setattr(limits, "ALWAYS_WHOLE", 0)
    monkeypatch.setattr(loading, "_FIRST_HEAD", 301)


def saved(records, form):
    file = io.BytesIO()
    if form in ("csv", "utf-16"):
        writer = csv.DictWriter(text := io.StringIO(), list(records[0]))
        writer.writeheader()
        writer.writerows(records)
        file.write(text.getvalue().encode("utf-8" if form == "csv" else form))
    elif form == "parquet":
        pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), file)
    elif form == "xlsx":
        book = openpyxl.Workbook()
        for row in (records[0], *(record.values() for record in records)):
            book.active.append(list(row))
        book.save(file)
    else:
        lines = [json.dumps(record, ensure_ascii=False) for record in records]
        shapes = {
            "jsonl": "\n".join(lines),
            "array": f"[{','.join(lines)}]",
            "keyed": f'{{"rows": [{",".join(lines)}]}}',
        }
        file.write(shapes[form].encode())
    return file.getvalue()


@pytest.mark.parametrize("form", ["csv", "utf-16", "jsonl", "array", "parquet", "xlsx", "keyed"])
def test_a_limit_stops_the_reading_and_keeps_the_same_items(read, large, form):
    content = saved(RECORDS, form)
    whole = read(content, "data")
    for limit in (1, 7):
        data = read(content, "data", limit=limit)
        assert data.items == whole.items[:limit]
        assert ("of at least" in data.reading) == ("Stopped reading" in "".join(data.warnings)) == (form != "keyed")
    assert read(content, "data", limit=300) == whole


def test_a_small_file_is_read_whole(read):
    assert read(saved(RECORDS, "csv"), limit=2).reading.startswith("the first 2 of 300 items")


def test_reading_goes_on_where_the_rows_of_an_item_lie_apart(read, large):
    records = [{"context": f"q{n % 5}", "response": f"a{n}"} for n in range(900)]
    assert [len(item.responses) for item in read(saved(records, "csv"), limit=2).items] == [180, 180]


def test_a_fault_among_the_wanted_rows_is_reported(read, large):
    lines = saved(RECORDS, "jsonl").split(b"\n")
    with pytest.raises(InputError, match="line 3: this is not valid JSON"):
        read(b"\n".join([*lines[:2], b"oops", *lines[2:]]), "data.jsonl", limit=2)


def test_a_file_sorted_by_label_keeps_its_classes_and_warns(read, large):
    records = [{"text": f"t{n}", "label": ("ham", "spam", "junk")[n // 300]} for n in range(900)]
    data = read(saved(records, "csv"), limit=10)
    assert data.labels == ("ham", "junk", "spam")
    assert "only one label (ham), so the file may be sorted by label" in data.warnings[0]
    assert "only 2 of the 3 labels" in read(saved(records, "csv"), limit=400).warnings[0]
    mixed = [records[n % 3 * 300 + n // 3] for n in range(900)]
    assert read(saved(mixed, "csv"), limit=10).warnings == ()


def test_a_file_sorted_by_rating_warns(read):
    records = [{"context": f"q{n}", "response": "a", "rating": n // 5} for n in range(10)]
    assert "sorted by rating" in read(saved(records, "csv"), limit=4).warnings[0]


def test_the_start_of_a_large_file_with_one_rating_warns(read, large):
    records = [{"context": f"q{n}", "response": "a", "rating": n // 800} for n in range(900)]
    assert "sorted by rating" in read(saved(records, "csv"), limit=4).warnings[-1]


def sheet(change):
    book = openpyxl.Workbook()
    for row in (("context", "response", "rating"), ("q", "a", 1), (None, "b", "#N/A"), (), (None, "c", 2)):
        book.active.append(row)
    change(book.active)
    book.save(file := io.BytesIO())
    return file.getvalue()


def test_the_last_column_of_a_sheet_may_be_formatted_but_not_filled(read):
    assert len(read(sheet(lambda cells: setattr(cells["XFD2"], "number_format", "0.0"))).items) == 3
    with pytest.raises(InputError, match="limit of 1,000 columns"):
        read(sheet(lambda cells: cells.cell(2, 16_384, "x")))


def test_a_merged_cell_fills_only_its_own_rows_that_hold_something(read, rows):
    data = read(sheet(lambda cells: cells.merge_cells("A2:A4")))
    assert rows(data) == [("q", "a", 1), ("q", "b", None), ("", "c", 2)]
    assert "count as empty: C3 (#N/A)" in data.warnings[0]


def test_a_record_with_too_many_keys_is_refused_before_its_end(read):
    with pytest.raises(InputError, match="limit of 1,000 columns"):
        read("[{" + "".join(f'"c{n}": {n}, ' for n in range(2000)) + "never parsed", "data.json")
