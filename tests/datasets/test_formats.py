import csv
import io
import json
import os
import zipfile
from contextlib import suppress

import openpyxl
import pyarrow
import pyarrow.parquet
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from workbench.core.errors import InputError
from workbench.datasets import limits
from workbench.datasets.roles import KNOWN
from workbench.datasets.textfiles import read_text

HEADER = ("context", "response", "rating")
ROWS = [
    ("Où est le café?", 'Here, "there";\nnowhere – €5', 4.5),
    ("Où est le café?", "NA", 1),
    *(("Code?", text, 2) for text in ("null", "007", "1e5", "=1+1", "[/INST] {a}")),
]
RECORDS = [dict(zip(HEADER, row, strict=True)) for row in ROWS]
COLUMNS = {name: [record[name] for record in RECORDS] for name in HEADER}
reusing_files = settings(max_examples=100, suppress_health_check=[HealthCheck.function_scoped_fixture])


def delimited(rows=ROWS, header=HEADER, **dialect):
    text = io.StringIO()
    csv.writer(text, **{"lineterminator": "\n", **dialect}).writerows([header, *rows])
    return text.getvalue()


def workbook(**sheets):
    book = openpyxl.Workbook()
    book.remove(book.active)
    for title, rows in sheets.items():
        sheet = book.create_sheet(title)
        for row in rows:
            sheet.append(row)
        for cell in (cell for row in sheet for cell in row if cell.data_type == "f"):
            cell.data_type = "s"
    book.save(file := io.BytesIO())
    return file.getvalue()


def parquet(records):
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), file := io.BytesIO())
    return file.getvalue()


CLEAN = delimited()
LINES = "".join(json.dumps(record) + "\n" for record in RECORDS)
SAVED = {
    "clean.csv": CLEAN,
    **{f"{name}.csv": CLEAN.encode(name) for name in ("utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32")},
    "windows.csv": CLEAN.replace("\n", "\r\n").encode("cp1252"),
    "old-mac.csv": CLEAN.replace("\n", "\r"),
    "german.csv": delimited([(c, r, f"{n:.3f}".replace(".", ",")) for c, r, n in ROWS], delimiter=";"),
    "hinted.csv": "sep=;\n" + delimited(delimiter=";"),
    "titled.csv": "Summary,,\nExported on Monday, by me\n\n" + CLEAN,
    "gaps.csv": CLEAN.replace(",1\n", ",1\n\n,,\n") + "\n\n",
    "joined.csv": delimited(ROWS[:2]) + "\ufeff" + delimited(ROWS[2:]),
    "indexed.csv": delimited(
        [(n, *row, "") for n, row in enumerate(ROWS)], ("", " Context ", "RESPONSE", "Rating", "")
    ),
    "spaced.csv": delimited(quoting=csv.QUOTE_ALL, delimiter="|").replace("|", ", "),
    "fenced.csv": f"```csv\n{CLEAN}```\n",
    "tabs.tsv": delimited(delimiter="\t"),
    "unicode-text.txt": delimited(delimiter="\t").encode("utf-16"),
    "lines.jsonl": LINES,
    "lines.json": "\ufeff" + LINES.replace("\n", "\r\n\r\n"),
    "array.jsonl": json.dumps(RECORDS, indent=2),
    "wrapped.json": {"model": "m", "results": RECORDS, "logs": [{"at": 1}]},
    "columns.json": COLUMNS,
    "pandas.json": {name: dict(enumerate(cells)) for name, cells in COLUMNS.items()},
    "pandas-split.json": {"columns": HEADER, "data": ROWS},
    "book.xlsx": workbook(About=[["Notes on the study"]], Data=[["Results"], [], HEADER, *ROWS]),
    "table.parquet": parquet(RECORDS),
    "misnamed.csv": parquet(RECORDS),
}


@pytest.mark.parametrize("name", SAVED)
def test_however_it_was_saved_it_reads_the_same(read, rows, name):
    assert rows(read(SAVED[name], name)) == ROWS


def test_what_was_left_out_is_said(read):
    assert read(SAVED["titled.csv"]).warnings == ("Skipped 2 rows (1, 2): above the header.",)
    assert read(SAVED["joined.csv"]).warnings == ("Skipped row 4: the header again.",)
    assert "Read the sheet 'Data', not 'About'" in read(SAVED["book.xlsx"]).warnings[1]
    assert "Fewer cells than the header names in row 2" in read("context,response,rating\nq,a\n").warnings[0]


def test_json_numbers_keep_their_spelling(read, rows):
    assert rows(read('{"context": 1.10, "response": 1e5}', "a.jsonl")) == [("1.10", "1e5", None)]


def test_records_under_their_ids(read):
    data = read({"x": {"prompt": "q", "output": "a"}, "y": {"prompt": "p", "output": "b"}})
    assert [(item.id, item.context) for item in data.items] == [("x", "q"), ("y", "p")]


@pytest.mark.parametrize("texts", [['"opens', 'closes"'], ['"so" good', "plain"]])
def test_quotes_are_text_in_a_tsv_without_quoting(read, texts):
    data = read("sentence\tlabel\n" + "".join(f"{text}\t1\n" for text in texts))
    assert [item.responses[0].text for item in data.items] == texts


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", " \n", "is empty"),
        ("a.csv", "context,response\n", "has no rows"),
        ("a.csv", "context,response\nq,a\nq,yes, no\n", "row 3: it has 3 cells, but the header names 2"),
        ("a.csv", 'context,response\nq,a\nq,"open\nq,b\n', "row 3: a quote is never closed"),
        ("a.csv", 'context,response\nq,"so" good\n', "row 2: text follows a closing quote"),
        ("a.csv", "context,response,Response\nq,a,b\n", "row 1: the header has two columns named 'Response'"),
        ("a.csv", "context,response\nq,é\nq,".encode() + b"\xe9\n", "line 3: this is not UTF-8"),
        ("a.csv", CLEAN.encode("utf-16")[:-1], "not UTF-16"),
        ("a.csv", "context,response\nq,a\0\n", "line 2: a NUL byte"),
        ("a.jsonl", LINES + "// done\n", "line 8: this is not valid JSON: expecting value at '// done'"),
        ("a.jsonl", LINES[:-30], "line 7.*the file ends inside"),
        ("a.json", '[{"response": "a"},\n]', "line 2.*a comma stands before the closing"),
        ("a.jsonl", '{"response": "a", "response": "b"}', "the key 'response' twice"),
        ("a.jsonl", '{"response": "a"}\n{"response": "\\ud83d"}', "row 2.*half of a character"),
        ("a.json", "[null]", "row 1: a row must be an object"),
        ("a.json", {"train": RECORDS, "test": RECORDS}, r"several tables \(train, test\)"),
        ("a.xlsx", SAVED["book.xlsx"][:500], "is not an Excel workbook, or is damaged"),
        ("a.parquet", SAVED["table.parquet"][:200], "damaged Parquet"),
        ("a.xls", b"\xd0\xcf\x11\xe0 and so on", "Save it as plain .xlsx"),
        ("a.db", b"SQLite format 3\0", "is a session"),
    ],
    ids=lambda value: value[:30] if isinstance(value, str) else "",
)
def test_a_broken_file_is_named_with_its_row_and_cause(read, name, content, message):
    with pytest.raises(InputError, match=f"{name}.*{message}"):
        read(content, name)


def test_read_text(save, tmp_path):
    assert read_text(save('prompt = """é\r\n"""\r\n'.encode("utf-16"), "judge.toml")) == 'prompt = """é\n"""\n'
    os.mkfifo(tmp_path / "pipe")
    for path, message in ((tmp_path, "folder"), (tmp_path / "gone", "no file"), (tmp_path / "pipe", "not a plain")):
        with pytest.raises(InputError, match=message):
            read_text(path)


@pytest.mark.parametrize("name", ["clean.csv", "lines.jsonl", "array.jsonl", "book.xlsx", "table.parquet"])
@pytest.mark.parametrize(
    ("limit", "enough", "message"),
    [
        ("MAX_ROWS", len(ROWS), "limit of 6 rows"),
        ("MAX_COLUMNS", len(HEADER), "limit of 2 columns"),
        ("MAX_CELL", len(ROWS[0][1]), r"row \d: a cell is longer than the limit"),
    ],
)
def test_limits_are_exact(read, rows, monkeypatch, name, limit, enough, message):
    monkeypatch.setattr(limits, limit, enough)
    assert rows(read(SAVED[name], name)) == ROWS
    monkeypatch.setattr(limits, limit, enough - 1)
    with pytest.raises(InputError, match=message):
        read(SAVED[name], name)


def test_a_huge_file_is_refused_unread(save):
    os.truncate(path := save(""), limits.MAX_BYTES + 1)
    with pytest.raises(InputError, match="limit of 512 MB"):
        read_text(path)


def test_the_size_limit_holds_for_what_a_file_unpacks_to(read, monkeypatch):
    monkeypatch.setattr(limits, "MAX_BYTES", 2**20)
    with zipfile.ZipFile(packed := io.BytesIO(), "w", zipfile.ZIP_DEFLATED) as archive:
        archive.writestr("xl/sharedStrings.xml", " " * 2**21)
    for content in (packed.getvalue(), parquet([{"response": "a" * 2**12}] * 2**9)):
        with pytest.raises(InputError, match="limit of 1 MB"):
            read(content)


@pytest.mark.parametrize("depth", [limits.MAX_DEPTH, 100_000])
def test_deep_nesting(read, depth):
    with pytest.raises(InputError, match="nested deeper than the limit"):
        read('{"response": "a", "x": ' + "[" * depth + "]" * depth + "}")


texts = st.text(st.sampled_from("a0 ,;\t|\"'\n{[\\é שׁ語😀\x1b\x85\u2028"), min_size=1, max_size=12).filter(str.strip)
tables = st.lists(st.tuples(texts, texts, st.integers(-9, 9).map(lambda n: n / 4)), min_size=1, max_size=6)


@reusing_files
@given(
    table=tables,
    form=st.sampled_from([",", ";", "\t", "|", "json", "jsonl"]),
    encoding=st.sampled_from(["utf-8", "utf-8-sig", "utf-16"]),
    newline=st.sampled_from(["\n", "\r\n"]),
)
def test_any_table_reads_back_as_written(read, table, form, encoding, newline):
    records = [json.dumps(dict(zip(HEADER, row, strict=True)), ensure_ascii=False) for row in table]
    text = {"json": f"[{','.join(records)}]", "jsonl": "\n".join(records)}.get(form) or delimited(table, delimiter=form)
    data = read(text.replace("\n", newline).encode(encoding))
    found = sorted((r.order, item.context.strip(), r.text, r.rating) for item in data.items for r in item.responses)
    assert [row[1:] for row in found] == [(context.strip(), *rest) for context, *rest in table]
    assert len({item.id for item in data.items}) == len({row[0].strip() for row in table})


keys = st.sampled_from(
    [*sorted(KNOWN), "role", "content", "data", "columns", "0", "", "message", "index", "tests", "vars"]
)
values = st.recursive(
    st.none() | st.booleans() | st.integers(-1, 3) | st.sampled_from(["", "a", "assistant", "[1]", "[{'role': 1}]"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(keys, inner, max_size=3),
    max_leaves=6,
)
layouts = st.sampled_from(["responses ratings", "text label", "a b winner", "chosen rejected", "messages id"])
shaped = layouts.flatmap(lambda names: st.fixed_dictionaries(dict.fromkeys(names.split(), values)))


@reusing_files
@given(document=values | st.lists(shaped, min_size=1, max_size=3))
def test_any_json_gives_sound_items_or_a_message(read, document):
    with suppress(InputError):
        items = read(json.dumps(document), "any.json").items
        assert len({item.id for item in items}) == len(items) > 0
        assert all(response.text.strip() for item in items for response in item.responses)


@reusing_files
@given(name=st.sampled_from(sorted(SAVED)), place=st.floats(0, 1), noise=st.binary(max_size=3), cut=st.integers(0, 9))
def test_any_damage_gives_items_or_a_message(save, read, name, place, noise, cut):
    whole = save(SAVED[name], name).read_bytes()
    start = int(place * len(whole))
    try:
        assert read(whole[:start] + noise + whole[start + cut :], name).items
    except InputError as error:
        assert name in str(error)


@pytest.mark.parametrize(
    ("names", "task", "labels"),
    [
        (["positive", "negative"], None, ["positive", "negative"]),
        (["World", "Sports", "Business"], None, ["world", "sports"]),
        (["LABEL_0", "LABEL_1"], None, ["negative", "positive"]),
        (["bad", "good"], "sst2", ["negative", "positive"]),
    ],
)
def test_parquet_files_carry_their_label_names(read, names, task, labels):
    about = {"info": {"features": {"text": {"_type": "Value"}, "label": {"_type": "ClassLabel", "names": names}}}}
    table = pyarrow.table({"text": list("abc"), "label": [0, 1, -1]}, metadata={"huggingface": json.dumps(about)})
    pyarrow.parquet.write_table(table, file := io.BytesIO())
    data = read(file.getvalue(), task=task)
    assert [item.label for item in data.items] == labels
    assert f"0 = {labels[0]}, 1 = {labels[1]}" in data.reading
    assert data.warnings == ("Skipped row 3: the label -1 means that there is none.",)
