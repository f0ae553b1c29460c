"""The text of a file, in whatever encoding it was saved."""

import codecs
import os
import re
import stat
from pathlib import Path

from workbench.core.errors import InputError
from workbench.datasets import limits

# UTF-32's marks begin like UTF-16's, so they come first.
_MARKS = (
    (codecs.BOM_UTF32_LE, "UTF-32"),
    (codecs.BOM_UTF32_BE, "UTF-32"),
    (codecs.BOM_UTF16_LE, "UTF-16"),
    (codecs.BOM_UTF16_BE, "UTF-16"),
    (codecs.BOM_UTF8, "UTF-8"),
)
_VALID_BEYOND_ASCII = re.compile("[^\x00-\x7f\ufffd]")
# Western words have a few accents; Cyrillic, Greek or CJK text read as Windows-1252 has nothing else.
_NOT_WESTERN = re.compile(rb"[\xc0-\xff]{5}|[\x80-\xff]{12}")


def read_text(path: Path) -> str:
    """The text of a file, with every line ending as a line feed."""
    return plain_newlines(decode(path, read_bytes(path)))


def is_bare_name(source: str) -> bool:
    """Whether a source reads as the name of something built in, there being no such file."""
    return not (any(mark in source for mark in "./\\~") or os.path.lexists(source))


def plain_newlines(text: str) -> str:
    return re.sub("\r\r?\n|\r", "\n", text) if "\r" in text else text


def read_bytes(path: Path) -> bytes:
    try:
        real = path.expanduser()
        status = real.stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"{path} is a folder. Name a file in it.")
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path} is not a plain file. Save its contents to a file and name that.")
        limits.check_bytes(path, status.st_size)
        return real.read_bytes()
    except (FileNotFoundError, RuntimeError, ValueError):  # the last two: an unknown ~user, a NUL in the name
        raise InputError(f"There is no file {path}. Check the name and the folder.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None


def decode(path: Path, data: bytes) -> str:
    """Unicode by its mark or its shape, else Windows-1252. Line endings stay as they are."""
    declared = next((encoding for mark, encoding in _MARKS if data.startswith(mark)), None)
    encoding = declared or _unmarked_utf16(data) or "UTF-8"
    if encoding == "UTF-8" and not declared and b"\0" in data:
        line = data.count(b"\n", 0, data.index(b"\0")) + 1
        raise InputError(f"{path}, line {line}: a NUL byte, so this is not plain text. Save it as UTF-8 text.")
    try:
        return data.decode(encoding).lstrip("\ufeff")
    except UnicodeDecodeError as error:
        offset = error.start
    if not declared and encoding == "UTF-8" and not _is_damaged_utf8(data) and not _NOT_WESTERN.search(data):
        try:
            return data.decode("cp1252")
        except UnicodeDecodeError as error:
            offset = error.start
    line = data[:offset].decode(encoding, "replace").count("\n") + 1
    raise InputError(
        f"{path}, line {line}: this is not {encoding} text; the file is damaged or uses another encoding. "
        "Save it as UTF-8."
    )


def _unmarked_utf16(data: bytes) -> str | None:
    head = data[:4096]
    even, odd = head[::2].count(0), head[1::2].count(0)
    if max(even, odd) * 16 <= len(head) or min(even, odd) * 8 > max(even, odd):
        return None
    return "UTF-16-BE" if even > odd else "UTF-16-LE"


def _is_damaged_utf8(data: bytes) -> bool:
    """Windows-1252 text forms a valid UTF-8 sequence only by rare accident."""
    text = data.decode("utf-8", "replace")
    return _VALID_BEYOND_ASCII.subn("", text)[1] * 10 > text.count("\ufffd")
