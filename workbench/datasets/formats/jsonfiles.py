"""JSON and JSON Lines, in the shapes that tools write a table in."""

import json
import re
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from workbench.core.errors import InputError
from workbench.core.text import one_line
from workbench.datasets import limits
from workbench.datasets.tables import Notes, Row, Table, fold, from_records, row_error

_SUFFIXES = (".json", ".jsonl", ".ndjson")
_OPENING = re.compile(r'\s*(\{\s*"|\[\s*[{\["])')
_START = re.compile(r"[^\s,\ufeff]")


def is_json(path: Path, text: str) -> bool:
    return path.suffix.lower() in _SUFFIXES or bool(_OPENING.match(text))


def read_json(path: Path, text: str, known: Collection[str], part: str | None) -> Table:
    limits.check_rows(path, text.count("\n{"))  # refuses a long JSON Lines file without parsing it
    values = list(_values(path, text))
    found = None
    if len(values) == 1:
        found, records = _records(path, values[0][1], known, part)
        values = list(enumerate(records, 1))
    limits.check_rows(path, len(values))
    return from_records(path, (_row(path, number, value) for number, value in values), Notes(), found)


def _unique(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    found = dict(pairs)
    if len(found) < len(pairs):
        raise KeyError(next(key for key, _ in pairs if found.pop(key, pairs) is pairs))
    return found


def _values(path: Path, text: str) -> Iterator[tuple[int, Any]]:
    """Each top-level value with its line. Numbers stay as they were written, so a response 1e5 is not 100000.0."""
    decoder = json.JSONDecoder(
        parse_float=str, parse_int=str, parse_constant=lambda name: None, object_pairs_hook=_unique, strict=False
    )
    line, counted, end, rows = 1, 0, 0, 0
    while start := _START.search(text, end):
        line += text.count("\n", counted, start.start())
        counted = start.start()
        limits.check_rows(path, rows := rows + 1)
        try:
            value, end = decoder.raw_decode(text, counted)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno}: {_syntax(error, line)}") from None
        except RecursionError:
            raise InputError(f"{path}, line {line}: {limits.deep_nesting()}") from None
        except KeyError as error:
            raise InputError(f"{path}, from line {line}: an object has the key {error} twice. Remove one.") from None
        yield line, value


def _syntax(error: json.JSONDecodeError, opened: int) -> str:
    rest = error.doc[error.pos : error.pos + 40]
    if error.msg.startswith("Unterminated") or not rest:
        cause = f"the file ends inside the value that starts on line {opened}"
    elif rest[0] in "]}" and error.doc[max(error.pos - 200, 0) : error.pos].rstrip().endswith(","):
        cause = f"a comma stands before the closing {rest[0]}"
    else:
        within = f", inside the value that starts on line {opened}" if error.lineno != opened else ""
        cause = f"{error.msg.lower()} at {one_line(rest.splitlines()[0], 30)!r}{within}"
    return f"this is not valid JSON: {cause}. Correct it."


def _records(path: Path, value: Any, known: Collection[str], part: str | None) -> tuple[str | None, list[Any]]:
    """The rows of one JSON document, and the key that they were under."""
    if isinstance(value, list):
        return None, value
    if not isinstance(value, dict) or not value:
        return None, [value]
    if isinstance(names := value.get("columns"), list) and isinstance(rows := value.get("data"), list):
        if any(not isinstance(row, list) or len(row) != len(names) for row in rows):
            raise InputError(f"{path}: every row under 'data' must be a list as long as 'columns'.")
        return None, [dict(zip(map(str, names), row, strict=True)) for row in rows]
    if tables := _tables(value, known):
        key = _pick(path, tables, part)
        return key, value[key]
    if _is_indexed(value):
        return None, [{name: cells[index] for name, cells in value.items()} for index in next(iter(value.values()))]
    if all(isinstance(row, dict) and fold(key) not in known for key, row in value.items()):
        return None, [row if "id" in row else {"id": key, **row} for key, row in value.items()]
    lengths = {len(cells) if isinstance(cells, list) else -1 for cells in value.values()}
    if len(lengths) == 1 and -1 not in lengths and not any(isinstance(c, dict) for v in value.values() for c in v):
        return None, [dict(zip(value, row, strict=True)) for row in zip(*value.values(), strict=True)]
    return None, [value]


def _tables(value: dict[str, Any], known: Collection[str]) -> list[str]:
    """The keys that hold rows, unless the object has more of a row about it than they do."""

    def telling(record: dict[str, Any]) -> int:
        return sum(fold(key) in known for key in record)

    own = telling(value)
    lists = {key: rows for key, rows in value.items() if isinstance(rows, list) and rows and isinstance(rows[0], dict)}
    best = [key for key, rows in lists.items() if fold(key) not in known and telling(rows[0]) > own]
    return best if best or own else list(lists)


def _is_indexed(value: dict[str, Any]) -> bool:
    """pandas' default: each column maps row numbers to cells."""
    first = next(iter(value.values()))
    alike = all(isinstance(cells, dict) and cells.keys() == first.keys() for cells in value.values())
    return alike and all(key.isdigit() for key in first)


def _pick(path: Path, tables: list[str], part: str | None) -> str:
    if (wanted := part or "sst2") in tables:
        return wanted
    if len(tables) > 1:
        advice = "Choose with --task if these are AdvGLUE tasks; else save the one to use as a file of its own."
        raise InputError(f"{path} holds several tables ({', '.join(tables[:10])}). {advice}")
    return tables[0]


def _row(path: Path, number: int, value: Any) -> Row:
    if isinstance(value, dict):
        return Row(number, value)
    if isinstance(value, str):
        return Row(number, {"text": value})
    if isinstance(value, list) and value and all(isinstance(turn, dict) and "role" in turn for turn in value):
        return Row(number, {"messages": value})
    raise row_error(path, number, 'a row must be an object, such as {"context": "...", "response": "..."}.')
