"""Verdicts written as JSON."""

import json
import re
from collections.abc import Iterator
from functools import lru_cache
from typing import Any

from msgspec import Struct

_OPENING = re.compile(r'\{\s{0,80}"')
_MOST_ATTEMPTS = 50  # each failed attempt may scan the whole reply


class Document(Struct, frozen=True):
    """A JSON object within a reply."""

    start: int
    end: int
    content: dict[str, Any]


def documents(text: str) -> Iterator[Document]:
    decoder, position = json.JSONDecoder(strict=False), 0
    for _ in range(_MOST_ATTEMPTS):
        if not (opening := _OPENING.search(text, position)):
            return
        try:
            content, position = decoder.raw_decode(text, opening.start())
        except (ValueError, RecursionError):
            position = opening.end()
        else:
            if content.keys() == {"name", "arguments"} and isinstance(content["arguments"], dict):  # a tool call
                start = _members(text, opening.start())["arguments"]
                yield Document(start, decoder.raw_decode(text, start)[1], content["arguments"])
            else:
                yield Document(opening.start(), position, content)


def field(text: str, document: Document, path: list[str]) -> tuple[Any, int] | None:
    """Returns the plain value or null at a path of keys and list positions, and where in the text it begins."""
    value: Any = document.content
    position = document.start
    for step in path:
        if isinstance(value, dict) and step in value:
            position = _members(text, position)[step]
            value = value[step]
        elif isinstance(value, list) and step.isdecimal() and int(step) < len(value):
            position = _members(text, position)[int(step)]
            value = value[int(step)]
        else:
            return None
    if isinstance(value, dict | list):
        return None
    return value, position + isinstance(value, str)


@lru_cache(maxsize=16)
def _members(text: str, position: int) -> dict[str | int, int]:
    """Finds where each member of the valid object or list at `position` begins. Of repeated keys the last counts."""
    decoder, gap = json.JSONDecoder(strict=False), re.compile(r"[\s,:]*")
    keyed = text[position] == "{"
    found: dict[str | int, int] = {}

    def skip(start: int) -> int:
        skipped = gap.match(text, start)
        return skipped.end() if skipped else start

    position = skip(position + 1)
    while text[position] not in "]}":
        key, position = decoder.raw_decode(text, position) if keyed else (len(found), position)
        found[key] = position = skip(position)
        position = skip(decoder.raw_decode(text, position)[1])
    return found
