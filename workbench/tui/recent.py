"""Remembers the judges and data of the last runs and of each folder, and finds those in the current folder."""

import os
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from workbench.core.errors import WorkbenchError
from workbench.core.files import replacing
from workbench.core.paths import expanded, home_dir
from workbench.core.specs import DataSpec, JudgeSpec
from workbench.datasets.catalog import ENTRIES
from workbench.judges.backend import backends
from workbench.judges.files import judge_from, located
from workbench.judges.keys import judge_spec

DATA_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".json", ".parquet")
_KEPT = 5
_MOST_FILES = 30
_MOST_FOLDERS = 50
_MOST_FUNCTIONS = 30
_TESTS = re.compile(r"test_.*|.*_test|conftest|setup")

_Named = str | dict[str, Any]  # the path of a judge file, or a judge's keys


class _Left(Struct):
    """What Setup held when the app was last used in one folder."""

    judge: _Named
    data: DataSpec
    seed: int = 0


class _Recent(Struct):
    judges: list[_Named] = []  # the latest first
    data: list[DataSpec] = []
    folders: dict[str, _Left] = {}  # the latest last


def _file() -> Path:
    return home_dir() / "recent.json"


def _read() -> _Recent:
    try:
        return msgspec.json.decode(_file().read_bytes(), type=_Recent)
    except (OSError, msgspec.MsgspecError):
        return _Recent()


def _write(recent: _Recent) -> None:
    with suppress(OSError, WorkbenchError):  # a run matters more than this list
        home_dir().mkdir(parents=True, exist_ok=True)
        with replacing(_file()) as scratch:
            scratch.write_bytes(msgspec.json.encode(recent))


def _named(judge: JudgeSpec, file: Path | None) -> _Named:
    return str(file) if file else {"model": judge.model, **msgspec.json.decode(msgspec.json.encode(judge))}


def _judge_and_file(named: _Named) -> tuple[JudgeSpec, Path | None]:
    return (judge_from(named), Path(named)) if isinstance(named, str) else (judge_spec(named), None)


def remember(judge: JudgeSpec, file: Path | None, data: DataSpec) -> None:
    """Puts the judge and the data of a run first among the recent ones."""
    recent, named = _read(), _named(judge, file)
    if os.path.isfile(data.source):  # noqa: PTH113 - Path.is_file raises on an over-long name
        data = msgspec.structs.replace(data, source=str(Path(data.source).absolute()))
    recent.judges = [named, *(other for other in recent.judges if other != named)][:_KEPT]
    recent.data = [data, *(other for other in recent.data if other.source != data.source)][:_KEPT]
    _write(recent)


def remember_here(judge: JudgeSpec, file: Path | None, data: DataSpec, seed: int) -> None:
    """Keeps Setup's choices for the next start in the current folder."""
    recent = _read()
    with suppress(OSError):  # the folder has been deleted
        here = str(Path.cwd())
        others = [(folder, left) for folder, left in recent.folders.items() if folder != here]
        recent.folders = dict([*others, (here, _Left(_named(judge, file), data, seed))][-_MOST_FOLDERS:])
        _write(recent)


def left_here() -> tuple[tuple[JudgeSpec, Path | None] | None, DataSpec | None, int]:
    """Returns the judge with its file, the data and the seed that were last chosen in the current folder.

    A judge or data whose file has gone is None.
    """
    try:
        left = _read().folders[str(Path.cwd())]
    except (KeyError, OSError):
        return None, None, 0
    exists = left.data.source in ENTRIES or os.path.exists(expanded(left.data.source))  # noqa: PTH110
    data = left.data if exists else None
    try:
        judge, file = _judge_and_file(left.judge)
        located(judge, Path())  # raises if its code has gone
    except WorkbenchError:
        return None, data, left.seed
    return (judge, file), data, left.seed


def recent_data() -> list[DataSpec]:
    return [data for data in _read().data if not Path(data.source).is_absolute() or Path(data.source).exists()]


def files_here(*suffixes: str) -> list[Path]:
    """Returns the first files of the current folder with one of these endings, by name."""
    try:
        found = (path for path in Path.cwd().iterdir() if path.suffix.lower() in suffixes and path.name[0] != ".")
        return sorted(found)[:_MOST_FILES]
    except OSError:
        return []


def nearby_judges() -> list[tuple[JudgeSpec, Path | None]]:
    """Returns the recent judges and then the judge files of the current folder, each with its file."""
    found: list[tuple[JudgeSpec, Path | None]] = []
    for entry in (*_read().judges, *map(str, files_here(".toml"))):
        with suppress(WorkbenchError):  # it has gone, or is some other program's file
            found.append(_judge_and_file(entry))
    return found


def judges_in(file: Path) -> list[tuple[str, str]]:
    """Returns the judges that a file of code seems to hold, each as its model's name and a note. Nothing is run."""
    readers = (backend for backend in backends().values() if file.suffix in backend.suffixes)
    return [found for backend in readers for found in backend.judges_in(file)]


def judges_in_code_here() -> list[tuple[str, str]]:
    """Returns the judges that the code of the current folder seems to hold."""
    files = files_here(*(suffix for backend in backends().values() for suffix in backend.suffixes))
    return [found for file in files if not _TESTS.fullmatch(file.stem) for found in judges_in(file)][:_MOST_FUNCTIONS]
