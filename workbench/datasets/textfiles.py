"""Reads a file's bytes or text, with a plain message where that fails."""

import logging
import os
import re
import stat
from pathlib import Path

from workbench.core.errors import InputError
from workbench.core.text import printable
from workbench.datasets import limits
from workbench.datasets.decoding import decode, guess_note


def read_text(path: Path) -> str:
    """Returns the text of a file, with every line ending as a line feed."""
    text, guess = decode(path, read_bytes(path))
    if guess:
        warn(path, guess_note(guess, "save it as UTF-8"))
    return plain_newlines(text)


def warn(path: Path, *notes: str) -> None:
    """Logs warnings about a file that is read before its run starts. They reach standard error, or the app."""
    for note in notes:
        logging.getLogger("workbench").warning("%s", printable(f"{path}: {note}"))


def is_bare_name(source: str) -> bool:
    """Tells whether a source reads as the name of something built in, there being no such file."""
    return not (any(mark in source for mark in "./\\~") or os.path.lexists(source))


def plain_newlines(text: str) -> str:
    return re.sub("\r\r?\n|\r", "\n", text) if "\r" in text else text


def read_bytes(path: Path) -> bytes:
    return read_start(path, None)[0]


def read_start(path: Path, head: int | None) -> tuple[bytes, bool]:
    """Returns a file's bytes, or only the first `head` of a large file, and whether any were left unread."""
    try:
        real = path.expanduser()
        status = real.stat()
        if stat.S_ISDIR(status.st_mode):
            raise InputError(f"{path} is a folder. Name a file in it.")
        if not stat.S_ISREG(status.st_mode):
            raise InputError(f"{path} is not a plain file. Save its contents to a file and name that.")
        limits.check_bytes(path, status.st_size)
        head = limits.useful_head(status.st_size, head)
        with real.open("rb") as file:
            return file.read(head), head is not None
    except (FileNotFoundError, RuntimeError, ValueError):  # the last two: an unknown ~user, a NUL in the name
        raise InputError(f"There is no file {path}. Check the name and the folder.") from None
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror or error}.") from None
