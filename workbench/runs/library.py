"""Lists, renames and deletes sessions."""

from datetime import datetime
from pathlib import Path

from msgspec import Struct

from workbench.core.errors import InputError, WorkbenchError
from workbench.core.specs import Phrase
from workbench.datasets.phrases import read_phrases
from workbench.store import locations
from workbench.store.session import RunRecord, SessionFile


class ListedSession(Struct, frozen=True):
    path: Path
    changed: datetime
    recording: bool  # ships with the product, read-only
    runs: tuple[RunRecord, ...] = ()
    phrases: tuple[Phrase, ...] = ()
    problem: str = ""  # why it cannot be opened


def describe(path: Path) -> ListedSession:
    changed, recording = datetime.fromtimestamp(path.lstat().st_mtime), locations.is_recording(path)
    try:
        with SessionFile(path) as session:
            return ListedSession(
                path, changed, recording, tuple(session.runs()), tuple(own for _, own in session.phrases())
            )
    except WorkbenchError as error:
        return ListedSession(path, changed, recording, problem=str(error))


def list_sessions() -> list[ListedSession]:
    return [describe(path) for path in locations.all_paths()]


def phrases_from(source: str) -> tuple[Phrase, ...]:
    """The phrases of a session, an exported CSV or a plain list."""
    path = Path(source).expanduser()
    if path.suffix not in ("", locations.SUFFIX) and (path.exists() or not locations.path_of(source).exists()):
        return read_phrases(path)
    with SessionFile(locations.existing(source)) as session:
        if phrases := tuple(phrase for _, phrase in session.phrases()):
            return phrases
    raise InputError(f"The session {source} has no phrases. Run a search in it first.")


def _require_idle(path: Path) -> None:
    listed = describe(path)  # which also folds the side files of a killed run back in
    if listed.recording:
        raise InputError(f"{path.stem} is a recording that ships with the workbench, and is read-only.")
    in_use = not listed.problem and path.with_name(path.name + "-wal").exists()
    if in_use or any(run.status == "running" for run in listed.runs):
        raise InputError(f"{path.stem} is in use. Stop its run, or close it elsewhere, first.")


def rename(path: Path, name: str) -> Path:
    name = name.strip().removesuffix(locations.SUFFIX)
    if not name or any(character in name for character in "/\\\0"):
        raise InputError("A session's name cannot be empty or contain a slash.")
    _require_idle(path)
    target = path.with_name(name + locations.SUFFIX)
    try:
        if target != path and target.exists():
            raise InputError(f"There is already a session called {name}.")
        return path.rename(target)
    except OSError as error:
        raise InputError(f"Cannot rename {path.stem}: {error.strerror}.") from None


def delete(path: Path) -> None:
    _require_idle(path)
    try:
        for ending in ("", "-wal", "-shm"):
            path.with_name(path.name + ending).unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"Cannot delete {path.stem}: {error.strerror}.") from None
