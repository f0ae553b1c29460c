"""Writes a file so that it is either whole or untouched."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from workbench.core.errors import InputError

SQLITE_MAGIC = b"SQLite format 3\x00"


def is_database(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        return file.read(len(SQLITE_MAGIC)) == SQLITE_MAGIC


@contextmanager
def replacing(target: Path) -> Iterator[Path]:
    """Yields a scratch path that takes the place of `target` if the block ends well. Never replaces a session."""
    real = target.expanduser().resolve()
    scratch = real.with_name(f".{uuid.uuid4().hex}.part")
    try:
        if real.exists() and not real.is_file():
            raise InputError(f"{target} is not a plain file. Name a file to write.")
        if is_database(real) or real.name.endswith((".db-wal", ".db-shm")):
            raise InputError(f"{target} is a session or another database, and is never overwritten. Name another file.")
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(real)
    except OSError as error:
        raise InputError(f"Cannot write {target}: {error.strerror or error}.") from None
    finally:
        with suppress(OSError):
            scratch.unlink()
