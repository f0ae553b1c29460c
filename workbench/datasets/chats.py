"""Reads chats, and the replies of model APIs, as text."""

import re
from typing import Any

from msgspec.structs import replace

from workbench.datasets.paths import parsed
from workbench.datasets.tables import Row, Table, is_message, text_of

Turns = list[tuple[str, str]]

_SPEAKERS = {"human": "user", "gpt": "assistant", "bot": "assistant", "model": "assistant", "ai": "assistant"}
_CHAT_AS_TEXT = re.compile(r"""\s*\[\s*\{\s*["'](role|content|from|value)["']""")
_TEXT_KEYS = ("text", "answer", "content", "response", "output", "value")
_BLOCK_KEYS = frozenset({"type", "text", "citations", "annotations", "thinking", "signature", "id", "name", "input"})
_LEFT_OUT = "Left out the parts of messages that are not text in {rows}."


def is_chat(cell: Any) -> bool:
    return (
        isinstance(cell, list) and bool(cell) and all(isinstance(t, dict) and {"role", "from"} & set(t) for t in cell)
    )


def turns_of(table: Table, row: Row, column: str | None) -> Turns | None:
    """Returns the speakers and texts of a chat in OpenAI's, Gemini's or ShareGPT's form. None for any other cell."""
    cell = row.cells.get(column or "")
    if isinstance(cell, str):
        cell = parsed(table, row, cell) if _CHAT_AS_TEXT.match(cell) else None
    elif is_message(cell):
        cell = [cell]
    if cell is None or not is_chat(cell):
        return None
    speakers = (text_of(turn.get("role") or turn.get("from")).strip().lower() for turn in cell)
    texts = [_message_text(table, row, turn) for turn in cell]
    if not texts[-1] and len(texts) > 2:
        table.notes.add("Left out the chat's last message, which has no text, in {rows}.", row.number)
    return [(_SPEAKERS.get(speaker, speaker), text) for speaker, text in zip(speakers, texts, strict=True) if text]


def _message_text(table: Table, row: Row, message: dict[Any, Any]) -> str:
    content = message.get("content") or message.get("value") or message.get("text") or message.get("parts")
    if isinstance(content, dict):  # Arena-Hard's {"answer": ...}
        key = next((key for key in _TEXT_KEYS if isinstance(content.get(key), str)), None)
        if key and any(value for other, value in content.items() if other not in (key, "type")):
            table.notes.add(f"Read only {key!r} of the messages that hold an object in {{rows}}.", row.number)
        content = content[key] if key else content
    elif isinstance(content, list):
        parts = [
            part if not isinstance(part, dict) else None if part.get("thought") else part.get("text")
            for part in content
        ]
        if None in parts:
            table.notes.add(_LEFT_OUT, row.number)
        content = [text_of(part) for part in parts if part is not None]
    return text_of(content)


def transcript(turns: Turns) -> str:
    """Returns a lone question as it is, and a longer chat with its speakers."""
    if len(turns) == 1:
        return turns[0][1]
    return "\n".join(f"{speaker.capitalize()}: {text}" for speaker, text in turns)


def last_reply(turns: Turns) -> tuple[Turns, str]:
    """Returns the turns before the assistant's last one, and its text (empty if it never speaks)."""
    for place in reversed(range(len(turns))):
        if turns[place][0] == "assistant":
            return turns[:place], turns[place][1]
    return turns, ""


def with_api_replies(table: Table) -> Table:
    """Replaces the replies of a model's API by their texts, and lists their columns in `Table.replies`."""
    found = []
    for column in table.columns:
        first = next((cell for row in table.rows if (cell := row.cells.get(column))), None)
        if _reply_messages(first):
            found.append(column)
    if not found:
        return table
    rows = [
        replace(row, cells=row.cells | {name: _reply_texts(table, row, name) for name in found}) for row in table.rows
    ]
    return replace(table, rows=rows, replies=tuple(found))


def _reply_texts(table: Table, row: Row, column: str) -> Any:
    cell: Any = row.cells.get(column)
    texts = [_message_text(table, row, message) for message in _reply_messages(cell)]
    if texts and any(isinstance(turns := entry.get("turns"), list) and len(turns) > 1 for entry in cell):
        table.notes.add("Read only the first turn of the answers in {rows}.", row.number)
    return (texts[0] if len(texts) == 1 else texts) if texts else cell


def _reply_messages(cell: Any) -> list[dict[Any, Any]]:
    """Returns a message for each alternative in an API's reply, and none if the cell is no such reply."""
    if not isinstance(cell, list) or not all(isinstance(entry, dict) for entry in cell):
        return []
    if cell and all(
        entry.get("type") in ("text", "thinking", "tool_use") and set(entry) <= _BLOCK_KEYS for entry in cell
    ):
        return [{"content": cell}]  # the blocks of one message
    if any(entry.get("type") == "message" for entry in cell) and all(entry.get("role") != "user" for entry in cell):
        return [entry for entry in cell if entry.get("type") == "message"][-1:]  # after reasoning and tool calls
    messages = [message for entry in cell if (message := _alternative(entry))]
    return messages if len(messages) == len(cell) else []


def _alternative(entry: dict[Any, Any]) -> dict[Any, Any] | None:
    """Returns the message in one of OpenAI's or FastChat's `choices`, or of Gemini's `candidates`."""
    if message := next((entry[key] for key in ("message", "content") if is_message(entry.get(key))), None):
        return dict(message)
    if "index" in entry and isinstance(turns := entry.get("turns"), list) and turns:
        return turns[0] if isinstance(turns[0], dict) else {"content": turns[0]}
    return entry if "text" in entry and "finish_reason" in entry else None
