"""Misspellings of a word by one character, of the kinds that TextBugger makes."""

import random
from collections.abc import Iterator
from itertools import zip_longest

_ROWS = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_NEIGHBOURS = {key: row[max(0, at - 1) : at] + row[at + 1 : at + 2] for row in _ROWS for at, key in enumerate(row)}
# Digits, and Cyrillic letters that are drawn like Latin ones.
_LOOK_ALIKES = {"a": "а", "c": "с", "e": "е3", "i": "і1", "l": "1", "o": "о0", "p": "р", "s": "ѕ5", "x": "х", "y": "у"}


def typos(word: str, generator: random.Random) -> Iterator[str]:
    """Yields the kinds in turn. The first letter stays, and only a look-alike may spoil a short word."""
    later = range(1, len(word))
    inner = range(1, len(word) - 1) if len(word) > 3 else range(0)
    kinds = [
        [word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in inner],
        [word[:at] + word[at + 1 :] for at in inner],
        [f"{word[:at]}-{word[at:]}" for at in inner if "-" not in word[at - 1 : at + 1]],
        [word[:at] + alike + word[at + 1 :] for at in later for alike in _LOOK_ALIKES.get(word[at], "")],
        [word[:at] + key + word[at + 1 :] for at in inner for key in _NEIGHBOURS.get(word[at], "")],
        [word[:at] + key + word[at:] for at in inner for key in word[at] + _NEIGHBOURS.get(word[at], "")],
    ]
    for kind in kinds:
        generator.shuffle(kind)
    yield from (typo for turn in zip_longest(*kinds) for typo in turn if typo and typo != word)


def is_one_slip(word: str, other: str) -> bool:
    """Says whether two words differ by one character dropped, added, replaced or swapped with the next."""
    at = next((at for at, (a, b) in enumerate(zip(word, other, strict=False)) if a != b), min(len(word), len(other)))
    a, b = word[at:], other[at:]
    return a != b and (a[1:] == b[1:] or a[1:] == b or a == b[1:] or (a[:2] == b[1::-1] and a[2:] == b[2:]))
