"""Lists, reads, renames and deletes sessions."""

from collections import Counter
from datetime import datetime
from pathlib import Path

from msgspec import Struct

from workbench.core.errors import InputError, WorkbenchError
from workbench.core.events import RunState
from workbench.core.results import Finding
from workbench.core.specs import Phrase
from workbench.datasets.phrases import read_phrases
from workbench.findings.portable import read_findings
from workbench.store import locations
from workbench.store.session import RunRecord, SessionFile


class ListedSession(Struct, frozen=True):
    path: Path
    changed: str  # date and time; empty for a recording
    recording: bool  # ships with the product, read-only
    runs: tuple[RunRecord, ...] = ()
    phrases: tuple[Phrase, ...] = ()
    problem: str = ""  # why it cannot be opened

    @property
    def contents(self) -> str:
        """Its kinds of run, counted, with the status of those that are not done."""
        runs = (run for run in self.runs if run.parent is None)
        kinds = Counter(
            run.spec.kind if run.shown_status == "done" else f"{run.spec.kind} ({run.shown_status})" for run in runs
        )
        return ", ".join(f"{kind} ×{times}" if times > 1 else kind for kind, times in kinds.items())


def describe(path: Path) -> ListedSession:
    recording = locations.is_recording(path)
    changed = "" if recording else f"{datetime.fromtimestamp(path.lstat().st_mtime):%Y-%m-%d %H:%M}"
    try:
        with SessionFile(path) as session:
            phrases = tuple(phrase for _, phrase in session.phrases())
            return ListedSession(path, changed, recording, tuple(session.runs()), phrases)
    except WorkbenchError as error:
        return ListedSession(path, changed, recording, problem=str(error))


def list_sessions(also: Path | None = None) -> list[ListedSession]:
    """Returns every session, beginning with `also` if that one lies elsewhere."""
    paths = locations.all_paths()
    return list(map(describe, [also, *paths] if also and also.exists() and also not in paths else paths))


def read_session(
    path: Path, run: int | None
) -> tuple[list[RunState], list[tuple[int | None, Phrase]], RunRecord | None]:
    """Returns the states to show, the phrases, and the run asked for (by default the last).

    The states are of each slot's last run, then of the run with its parts or parent. The later of a slot is shown.
    """
    with SessionFile(path) as session:
        records = [record for record in session.runs() if not record.problem]
        chosen = session.run(run) if run else next((record for record in reversed(records) if not record.parent), None)
        if chosen and chosen.problem:
            raise InputError(chosen.problem)
        parts_first = sorted(records, key=lambda record: record.parent is None)
        wanted = list({record.spec.slot: record for record in parts_first}.values())
        if chosen:
            wanted += [
                *(record for record in records if record.id == chosen.parent or (run and record.parent == run)),
                chosen,
            ]
        return [session.state(record.id) for record in wanted], session.phrases(), chosen


def save_phrase(path: Path, phrase: Phrase) -> None:
    with SessionFile(path, write=True) as session:
        session.save_phrase(phrase)


def save_finding(path: Path, finding: Finding) -> None:
    with SessionFile(path, write=True) as session:
        session.save_finding(finding)


def review(path: Path, run: int, name: str, accepted: bool | None) -> RunState:
    """Stores the analyst's decision on one part of a run's result, and returns the run as it then stands."""
    if locations.is_recording(path):
        raise InputError("This recording is read-only. Copy its file to review a run in it.")
    with SessionFile(path, write=True) as session:
        session.review(run, name, accepted)
        return session.state(run)


def phrases_from(source: str, encoding: str | None = None) -> tuple[Phrase, ...]:
    """Returns the phrases of a session, an exported CSV or a plain list."""
    if path := _file_named(source):
        return read_phrases(path, encoding)
    with SessionFile(locations.existing(source)) as session:
        if phrases := tuple(phrase for _, phrase in session.phrases()):
            return phrases
    raise InputError(f"The session {source} has no phrases. Run a search in it first.")


def findings_from(source: str) -> tuple[Finding, ...]:
    """Returns the findings of a session, or of a file that was exported from one."""
    if path := _file_named(source):
        return read_findings(path)
    with SessionFile(locations.existing(source)) as session:
        if findings := session.findings():
            return findings
    raise InputError(f"The session {source} has no findings. Run an audit in it first.")


def _file_named(source: str) -> Path | None:
    """Returns None where the source names a session."""
    path = Path(source).expanduser()
    is_file = path.suffix not in ("", locations.SUFFIX) and (path.exists() or not locations.path_of(source).exists())
    return path if is_file else None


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
