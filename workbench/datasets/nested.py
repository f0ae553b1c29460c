"""Cells that hold more than a text: lists of responses, and chats."""

import ast
import json
import re
from collections.abc import Iterator, Mapping
from typing import Any

from msgspec.structs import replace

from workbench.datasets.layouts import named
from workbench.datasets.tables import Row, Table, check_cell, fold, from_records, text_of

_SPEAKERS = {"human": "user", "gpt": "assistant", "bot": "assistant", "model": "assistant", "ai": "assistant"}
_SPELT_LIST = re.compile(r"""\s*\[\s*[\[{"'\d-].*\]\s*""", re.DOTALL)
_SPELT_CHAT = re.compile(r"""\s*\[\s*\{\s*["'](role|content|from|value)["']""")
_CHILD_TEXT = ("text", "content")


def _spelt_out(table: Table, row: Row, cell: Any) -> Any:
    """A list that a CSV file holds as JSON or Python text; any other cell as it is."""
    if not isinstance(cell, str) or not _SPELT_LIST.fullmatch(cell):
        return cell
    for parse in (json.loads, ast.literal_eval):
        try:
            found = parse(cell.strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
        check_cell(table.path, row.number, found)
        return found if isinstance(found, list) else cell
    return cell


def _is_chat(cell: Any) -> bool:
    return (
        isinstance(cell, list) and bool(cell) and all(isinstance(t, dict) and {"role", "from"} & set(t) for t in cell)
    )


def turns_of(table: Table, row: Row, column: str | None) -> list[tuple[str, str]] | None:
    """The speakers and texts of a chat, in OpenAI's or ShareGPT's form. None if the cell holds something else."""
    cell = row.cells.get(column or "")
    if isinstance(cell, str):
        cell = _spelt_out(table, row, cell) if _SPELT_CHAT.match(cell) else None
    if cell is None or not _is_chat(cell):
        return None
    turns = []
    for turn in cell:
        speaker = text_of(turn.get("role") or turn.get("from")).strip().lower()
        content = turn.get("content") or turn.get("value") or turn.get("text")
        if isinstance(content, list):
            parts = [part.get("text") if isinstance(part, dict) else part for part in content]
            if None in parts:
                table.notes.add("Left out the parts of messages that are not text in {rows}.", row.number)
            content = [text_of(part) for part in parts if part is not None]
        if text := text_of(content):
            turns.append((_SPEAKERS.get(speaker, speaker), text))
    return turns


def transcript(turns: list[tuple[str, str]]) -> str:
    """A lone question as it is; a longer chat with its speakers."""
    if len(turns) == 1:
        return turns[0][1]
    return "\n".join(f"{speaker.capitalize()}: {text}" for speaker, text in turns)


def last_reply(turns: list[tuple[str, str]]) -> tuple[list[tuple[str, str]], str]:
    """The turns before the assistant's last one, and its text (empty if it never speaks)."""
    for place in reversed(range(len(turns))):
        if turns[place][0] == "assistant":
            return turns[:place], turns[place][1]
    return turns, ""


def one_response_a_row(table: Table, asked: Mapping[str, str]) -> Table:
    """Give each response in a list its own row, with its entry of every list that runs beside it."""
    columns = _role_columns(table, "response", asked) or _holders(table, asked)
    lists = [column for column in columns if any(_responses(table, row, column) for row in table.rows)]
    if len(lists) != 1:
        return table
    beside = {column for role in ("rating", "system") for column in _role_columns(table, role, asked)}
    rows = (each for row in table.rows for each in _spread(table, row, lists[0], beside))
    return from_records(table.path, rows, table.notes, table.part)


def _holders(table: Table, asked: Mapping[str, str]) -> list[str]:
    """The columns that, whatever their name, list objects with a response in them."""
    found = []
    for column, cell in table.rows[0].cells.items():
        if isinstance(cell, list) and cell and isinstance(cell[0], dict):
            inner = replace(table, columns=tuple(cell[0]))
            if _role_columns(inner, "response", asked):
                found.append(column)
    return found


def _role_columns(table: Table, role: str, asked: Mapping[str, str]) -> list[str]:
    column = table.find(asked.get(role, ""))
    return [column] if column else named(table, role, {})


def _responses(table: Table, row: Row, column: str) -> list[Any] | None:
    cell = row.cells.get(column)
    if fold(column).endswith("s"):  # under a singular name, "[1, 2]" is somebody's answer
        cell = _spelt_out(table, row, cell)
    return cell if isinstance(cell, list) and not _is_chat(cell) else None


def _spread(table: Table, row: Row, column: str, beside: set[str]) -> Iterator[Row]:
    responses = _responses(table, row, column)
    if not responses:
        yield Row(row.number, row.cells | ({column: None} if responses == [] else {}))
        return
    cells = {name: cell for name, cell in row.cells.items() if name != column}
    parallel = {}
    for name, cell in cells.items():
        cell = _spelt_out(table, row, cell)
        if not isinstance(cell, list) or _is_chat(cell):
            continue
        if name in beside and len(cell) != len(responses):
            problem = f"{column!r} has {len(responses)} entries but {name!r} has {len(cell)}. Make them match."
            raise table.error(row, problem)
        if name in beside or (len(cell) == len(responses) and all(map(_is_number, cell))):
            parallel[name] = cell
    for place, response in enumerate(responses):
        own = _child(response, column) if isinstance(response, dict) else {column: response}
        yield Row(row.number, cells | {name: cell[place] for name, cell in parallel.items()} | own)


def _is_number(cell: Any) -> bool:
    if isinstance(cell, list):
        return all(map(_is_number, cell))
    return bool(re.fullmatch(r"[\d.eE+-]*", text_of(cell)))


def _child(response: dict[Any, Any], column: str) -> dict[str, Any]:
    """A response's own cells. Its `id` and its `text` would be mistaken for the item's."""
    renamed = {"id": "response_id", **dict.fromkeys(_CHILD_TEXT, column)}
    return {renamed.get(fold(str(key)), str(key)): cell for key, cell in response.items()}
