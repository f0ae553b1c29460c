"""Reads secrets from the environment, and takes them out of any text that is shown or stored."""

import os
import re
from collections.abc import Mapping

from msgspec.structs import replace

from workbench.core.errors import InputError
from workbench.core.text import one_line
from workbench.core.verdicts import Verdict

_SHORTEST_SECRET = 6  # shorter keys are placeholders such as "x"
_SHORTEST_PART = 8
_LONGEST_WORD = 11  # a part of "sk-no-key-required" that is only a plain word gives nothing away
_FRAMING_HEADERS = ("host", "connection", "content-length", "transfer-encoding")


class Secrets:
    """Keep a secret out of variables and arguments, which crash reports print: read it where it is used."""

    def __init__(self) -> None:
        self._values: dict[str, str] = {}
        self._parts: frozenset[str] = frozenset()

    def read(self, variable: str) -> str:
        """Returns an environment variable's value for use in a header, or "" if it is unset, and hides it from now."""
        if variable not in self._values:
            if not re.fullmatch("[ -~]*", os.environ.get(variable, "").strip()):
                raise InputError(f"{variable} holds a line break or another character that no key has. Set it again.")
            self._values[variable] = os.environ.get(variable, "").strip()
            self.add(self._values[variable])
        return self._values[variable]

    def require(self, variable: str, purpose: str) -> None:
        """Reads a variable, and raises InputError if it is not set. `purpose` follows "Set it to"."""
        if not self.read(variable):
            raise InputError(f"{variable} is not set. Set it to {purpose}.")

    def add(self, *secrets: str) -> None:
        """Hides these values from now on."""
        for secret in (secret for secret in secrets if len(secret) >= _SHORTEST_SECRET):
            sizes = [min(size, len(secret)) for size in (_SHORTEST_PART, _LONGEST_WORD + 1)]
            parts = {secret[start : start + size] for size in sizes for start in range(len(secret) - size + 1)}
            self._parts |= {part for part in parts if part == secret or len(part) > _LONGEST_WORD or not _is_word(part)}

    def hide(self, text: str) -> str:
        """Returns the text with `[key]` in place of each secret, and of each part of one that is 8 characters long."""
        text = text.encode(errors="replace").decode()  # JSON can carry half a surrogate pair; a session cannot
        found = (match.span() for part in self._parts if part in text for match in re.finditer(re.escape(part), text))
        kept, end = [], -1
        for start, stop in sorted(found):
            if start > end:
                kept += [text[max(end, 0) : start], "[key]"]
            end = max(end, stop)
        return "".join(kept) + text[max(end, 0) :]

    def hide_in(self, verdict: Verdict) -> Verdict:
        """Returns the verdict with secrets hidden in all its texts."""
        texts = {name: getattr(verdict, name) for name in ("reply", "detail", "sent")}
        return replace(verdict, **{name: self.hide(text) for name, text in texts.items() if text})


def check_variable_name(key: str, name: str) -> None:
    """Raises InputError if a judge's `key` holds a secret in place of a variable's name. The value is not repeated."""
    random = any(len(part) >= 20 and not (part.isalpha() and part.isupper()) for part in name.split("_"))
    if random or not re.fullmatch(r"[A-Za-z_]\w{0,63}", name, re.ASCII):
        raise InputError(f"{key}: must be the name of an environment variable, such as JUDGE_API_KEY, not the key.")


def check_headers(key: str, variables: Mapping[str, str]) -> None:
    """Raises InputError unless a judge's `key` maps names of headers to names of environment variables."""
    for header, variable in variables.items():
        if not re.fullmatch(r"[A-Za-z0-9][\w-]*", header, re.ASCII) or header.lower() in _FRAMING_HEADERS:
            raise InputError(f"{key}: {one_line(header, 20)!r} is not a header that a judge may set.")
        check_variable_name(f"{key}.{header}", variable)


def _is_word(part: str) -> bool:
    return part.isalpha() and part.islower()
