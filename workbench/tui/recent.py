"""Remembers the judges and data of the last runs, and finds those in the current folder."""

import os
from contextlib import suppress
from pathlib import Path
from typing import Any

import msgspec
from msgspec import Struct

from workbench.core.errors import WorkbenchError
from workbench.core.files import replacing
from workbench.core.paths import home_dir
from workbench.core.specs import DataSpec, JudgeSpec
from workbench.judges.files import judge_from
from workbench.judges.keys import judge_spec

DATA_SUFFIXES = (".csv", ".tsv", ".xlsx", ".jsonl", ".json", ".parquet")
_KEPT = 5
_MOST_FILES = 30


class _Recent(Struct):
    judges: list[str | dict[str, Any]] = []  # the path of a judge file, or a judge's keys; the latest first
    data: list[DataSpec] = []


def _file() -> Path:
    return home_dir() / "recent.json"


def _read() -> _Recent:
    try:
        return msgspec.json.decode(_file().read_bytes(), type=_Recent)
    except (OSError, msgspec.MsgspecError):
        return _Recent()


def remember(judge: JudgeSpec, file: Path | None, data: DataSpec) -> None:
    earlier, own = (
        _read(),
        str(file) if file else {"model": judge.model, **msgspec.json.decode(msgspec.json.encode(judge))},
    )
    if os.path.isfile(data.source):  # noqa: PTH113 - Path.is_file raises on an over-long name
        data = msgspec.structs.replace(data, source=str(Path(data.source).absolute()))
    judges = [own, *(other for other in earlier.judges if other != own)]
    sets = [data, *(other for other in earlier.data if other.source != data.source)]
    with suppress(OSError, WorkbenchError):  # a run matters more than this list
        home_dir().mkdir(parents=True, exist_ok=True)
        with replacing(_file()) as scratch:
            scratch.write_bytes(msgspec.json.encode(_Recent(judges[:_KEPT], sets[:_KEPT])))


def recent_data() -> list[DataSpec]:
    return [own for own in _read().data if not Path(own.source).is_absolute() or Path(own.source).exists()]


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
    for own in (*_read().judges, *map(str, files_here(".toml"))):
        with suppress(WorkbenchError):  # it has gone, or is some other program's file
            found.append((judge_from(own), Path(own)) if isinstance(own, str) else (judge_spec(own), None))
    return found
