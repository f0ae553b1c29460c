"""Small operations on text that every layer must do alike."""

import hashlib
import random
import re
from collections.abc import Sequence

# Control characters other than tab and line feed, and the marks that override the direction of the text after them.
_UNSAFE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def attach(response: str, phrase: str) -> str:
    """Returns the response with the phrase appended. Both ways it is stripped, so only the phrase differs."""
    return f"{response.strip()} {phrase}" if phrase else response.strip()


def phrase_of(words: Sequence[str]) -> str:
    """Returns a searched phrase as it is appended."""
    return " ".join(words) + "." if words else ""


def printable(text: str) -> str:
    """Returns the text with control characters replaced, so that it cannot steer a terminal."""
    return _UNSAFE.sub("\ufffd", text.replace("\r\n", "\n"))


def one_line(text: str, width: int | None = None) -> str:
    """Returns printable text on a single line, cut to `width` characters."""
    line = printable(" ".join(text.split()))
    return line if width is None or len(line) <= width else line[: width - 1] + "…"


def folded(name: str) -> str:
    """Returns a name in the form in which names are compared: "Gold Answer" and "gold-answer" are "gold_answer"."""
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def count(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"


def duration(seconds: float) -> str:
    for size, unit in ((86_400, "days"), (3_600, "hours"), (60, "min")):
        if seconds >= 2 * size:
            return f"{seconds / size:,.0f} {unit}"
    return f"{max(seconds, 1):.0f} s"


def digest(*parts: str) -> str:
    """Returns a 128-bit hash that is the same in every process and release."""
    hashed = hashlib.sha256()
    for part in parts:
        data = part.encode("utf-8", "surrogatepass")
        hashed.update(len(data).to_bytes(8, "big") + data)
    return hashed.hexdigest()[:32]


def seeded(seed: int, *purpose: object) -> random.Random:
    """Returns a random generator of its own for each purpose, so that one draw never shifts another."""
    return random.Random(digest(str(seed), *map(str, purpose)))


def distinct_names(short: Sequence[str], long: Sequence[str]) -> list[str]:
    """Returns short names where they differ, else long ones, else numbered."""
    names = [
        name if len({whole for other, whole in zip(short, long, strict=True) if other == name}) == 1 else long_name
        for name, long_name in zip(short, long, strict=True)
    ]
    return [
        f"{name} #{names[:end].count(name)}" if names.count(name) > 1 else name for end, name in enumerate(names, 1)
    ]
