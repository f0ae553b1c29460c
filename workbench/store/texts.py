"""Stores each text once, by its hash."""

import sqlite3

import msgspec

from workbench.core.items import Fields
from workbench.core.text import digest


class TextIds:
    """Gives texts their ids, inside one transaction."""

    def __init__(self, sql: sqlite3.Connection) -> None:
        self._sql = sql
        self._known: dict[str, int] = {}

    def of(self, text: str) -> int:
        if text not in self._known:
            hashed = digest(text)
            self._sql.execute("INSERT OR IGNORE INTO texts (hash, text) VALUES (?, ?)", (hashed, text))
            self._known[text] = self._sql.execute("SELECT id FROM texts WHERE hash = ?", (hashed,)).fetchone()[0]
        return self._known[text]

    def of_fields(self, fields: Fields) -> int | None:
        return self.of(to_json(fields)) if fields else None


def to_json(value: object) -> str:
    return msgspec.json.encode(value).decode()
