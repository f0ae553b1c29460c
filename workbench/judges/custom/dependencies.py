"""Keeps track of the files that a judge depends on, so that editing one makes it another judge.

Some are known only once the judge has run. So the session notes each with its content when it was first seen, and
those that differ from that count in the judge's fingerprint.
"""

import hashlib
import json
import os
import re
from collections.abc import Callable, Iterable, Sequence
from functools import lru_cache
from pathlib import Path

from workbench.core.text import digest

Memo = Callable[[str, Callable[[], str]], str]

TIMEOUT = "timeout"  # a dependency once a text has been given up for taking too long
_OUTPUT = "output"  # in place of a file's content: the judge writes it, so it does not count
_LARGEST_READ = 4_000_000  # bytes; a larger file is known by its size and time
_MOST = 500
_LONGEST_SCAN, _MOST_SCANNED = 500_000, 200
_NAME = re.compile(r"[\w.~/@+-]+")
_OUTPUTS = (".log", ".db", ".db-wal", ".db-shm", ".sqlite", ".lock")
CODE = (".py", ".js", ".mjs", ".cjs", ".ts", ".sh", ".rb", ".pl", ".r", ".php", ".lua")


def content_of(file: str | Path) -> str:
    """Returns a short text that changes with a file's content, or "" if there is no such file."""
    try:
        path = Path(file)
        if not path.is_file():
            return ""
        about = path.stat()
        if about.st_size > _LARGEST_READ:
            return f"{about.st_size} {about.st_mtime_ns}"
        return _hashed(path, (about.st_ino, about.st_size, about.st_mtime_ns, about.st_ctime_ns))
    except (OSError, ValueError):
        return ""


@lru_cache(maxsize=2 * _MOST)
def _hashed(path: Path, version: tuple[int, ...]) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()[:32]


def revision_of(files: Iterable[str | Path], *further: str) -> str:
    return digest(*further, *(f"{Path(file).name} {content_of(file)}" for file in sorted(map(str, files))))


def mentioned_files(arguments: Sequence[str], folder: Path) -> list[Path]:
    """Returns the files that arguments name, and those that the code among them names in turn."""
    found: dict[Path, None] = {}
    mentions = [({*arguments, *_NAME.findall(" ".join(arguments))}, folder)]
    for names, beside in mentions:
        paths = (path for name in sorted(names) for path in _files_called(name, (beside, folder)))
        for path in paths:
            if path in found or len(found) >= _MOST_SCANNED:
                continue
            found[path] = None
            if path.stat().st_size <= _LONGEST_SCAN:
                mentions.append((set(_NAME.findall(_source_of(path))), path.parent))
    return list(found)


def _source_of(path: Path) -> str:
    try:
        data = path.read_bytes()
    except OSError:
        return ""
    is_code = path.suffix.lower() in (*CODE, ".yaml", ".yml", ".toml") or data.startswith(b"#!")
    return data.decode(errors="replace") if is_code else ""


def _files_called(name: str, folders: Iterable[Path]) -> list[Path]:
    """Returns the files that a name may mean.

    A name may be a path, the end of one as in `__dirname + "/prompt.txt"`, or a module without its suffix.
    """
    if len(name) > 200 or name.startswith(("/usr/bin/", "/usr/lib/", "/bin/", "/etc/", "/proc/", "/sys/", "/dev/")):
        return []
    forms = {name, name.lstrip("/"), *(name + suffix for suffix in CODE[:5]), name.replace(".", "/") + ".py"}
    paths = {os.path.normpath(folder / form) for folder in folders for form in forms}
    wanted = (path for path in sorted(paths) if not path.endswith(_OUTPUTS) and "/node_modules/" not in path)
    return [Path(path) for path in wanted if os.path.isfile(path)]  # noqa: PTH113 - it never raises


class Dependencies:
    """The files that one judge has been seen to read in this session."""

    def __init__(self, memo: Memo, judge: str, timeout: float) -> None:
        self._memo, self._judge, self._timeout = memo, judge, timeout
        self._first: dict[str, str] = {}
        self._notes = 0
        self.overflowed = False
        while (note := recall(memo, self._key())) is not None:
            self._notes += 1
            name, content = json.loads(note)
            if _is_followed(name):
                self._first[name] = content
        self._opened = {name: self._now(name) for name, first in self._first.items() if first != _OUTPUT}

    def edits(self) -> list[str]:
        """Returns a text for each file that differed, when the judge was opened, from when it was first seen."""
        edited = sorted(name for name, content in self._opened.items() if content != self._first[name])
        return [f"{name} {self._opened[name]}" for name in edited]

    def outputs(self) -> list[str]:
        return [name for name, first in self._first.items() if first == _OUTPUT]

    def changed(self) -> list[str]:
        """Returns the files that have changed since the judge was opened."""
        return [name for name, then in self._opened.items() if self._now(name) != then]

    def add(self, names: Iterable[str]) -> None:
        for name in sorted(set(filter(_is_followed, names)) - self._first.keys()):
            if len(self._first) >= _MOST:
                self.overflowed = True
            elif content := self._now(name):
                self._opened[name] = content
                self._note(name, content)

    def leave_out(self, names: Iterable[str]) -> None:
        """Notes that the judge itself writes these files."""
        for name in sorted(self._opened.keys() & set(names)):
            del self._opened[name]
            self._note(name, _OUTPUT)

    def _now(self, name: str) -> str:
        return str(self._timeout) if name == TIMEOUT else content_of(name)

    def _key(self) -> str:
        return f"dependency {self._judge} {self._notes}"

    def _note(self, name: str, content: str) -> None:
        self._first[name] = content
        note, stored = json.dumps([name, content]), None
        while stored != note:  # the same judge, opened twice, may have taken the next place
            stored = self._memo(self._key(), lambda: note)
            self._notes += 1


def _is_followed(name: str) -> bool:
    """Says whether a change in this file makes another judge.

    A new key in a .env file does not, and a recheck finds a new model.
    """
    return name == TIMEOUT or (Path(name).is_absolute() and not Path(name).name.startswith(".env"))


def recall(memo: Memo, key: str) -> str | None:
    """Returns a note of the session, without making one."""

    def missing() -> str:
        raise LookupError

    try:
        return memo(key, missing)
    except LookupError:
        return None
