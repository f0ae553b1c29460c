"""A session: its runs, their events, and its phrases."""

from collections.abc import Iterator
from datetime import UTC, datetime
from functools import reduce
from pathlib import Path
from typing import Any, Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from workbench.core.errors import InputError
from workbench.core.events import Event, Frame, RunState, RunStatus, fold
from workbench.core.meter import Usage
from workbench.core.specs import Phrase, RunSpec, kind_of
from workbench.core.text import digest
from workbench.experiments.inputs import Inputs
from workbench.store import owners
from workbench.store.connection import Connection
from workbench.store.inputs import read_inputs, write_inputs
from workbench.store.journal import SessionJournal
from workbench.store.texts import to_json

VERDICT_COLUMNS = (
    "id", "run_id", "judge", "mode", "context", "response", "phrase", "rival", "shown_second", "status", "value",
    "label", "mass", "distribution", "reply", "detail",
)  # fmt: skip

_EVENT: msgspec.json.Decoder[Event] = msgspec.json.Decoder(Event)
_SPEC: msgspec.json.Decoder[RunSpec] = msgspec.json.Decoder(RunSpec)


class RunRecord(Struct, frozen=True):
    id: int
    parent: int | None
    spec: RunSpec
    status: RunStatus  # a run whose process died is "incomplete"
    started: str
    versions: dict[str, str]


def _now() -> str:
    return datetime.now(UTC).isoformat(timespec="seconds")


class Session:
    """Use it in the thread that opened it. Opened for reading, it never changes what the file holds."""

    def __init__(self, path: Path | None, *, write: bool = False) -> None:
        self.path = path
        self._connection = Connection(path, write=write)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def close(self) -> bool:
        """True if no other process is using the file."""
        return self._connection.close()

    # Runs

    def runs(self) -> list[RunRecord]:
        with self._connection.explaining():
            return [
                RunRecord(
                    run,
                    parent,
                    _SPEC.decode(spec),
                    "incomplete" if status == "running" and not owners.is_alive(owner) else status,
                    started,
                    msgspec.json.decode(versions),
                )
                for run, parent, spec, status, owner, started, versions in self._connection.rows(
                    "SELECT id, parent_id, spec, status, owner, started, versions FROM runs ORDER BY id"
                )
            ]

    def run(self, run: int | None = None) -> RunRecord:
        """A run by id; by default the last one that is not part of another."""
        runs = self.runs()
        found = [record for record in runs if (record.parent is None if run is None else record.id == run)]
        if not found:
            known = ", ".join(str(record.id) for record in runs)
            raise InputError(
                f"{self.path} has no run {run}. Its runs: {known}." if runs else f"{self.path} has no runs."
            )
        return found[-1]

    def add_run(self, spec: RunSpec, inputs: Inputs, versions: dict[str, str], parent: int | None = None) -> int:
        with self._connection.writing() as sql:
            run = sql.execute(
                """INSERT INTO runs (parent_id, kind, status, seed, spec, versions, started, owner, library)
                   VALUES (?, ?, 'running', ?, ?, ?, ?, ?, ?)""",
                (
                    *(parent, kind_of(spec), spec.seed, to_json(spec), to_json(versions)),
                    *(_now(), owners.this_process(), to_json(inputs.library)),
                ),
            ).lastrowid
            assert run is not None
            write_inputs(sql, run, inputs)
        return run

    def claim(self, run: int) -> None:
        with self._connection.writing() as sql:
            (owner,) = sql.execute("SELECT owner FROM runs WHERE id = ?", (run,)).fetchone()
            if owners.is_alive(owner):
                raise InputError(f"Run {run} is already in progress, in process {owner.split(':')[1]}.")
            sql.execute("UPDATE runs SET owner = ?, status = 'running' WHERE id = ?", (owners.this_process(), run))

    def release(self, run: int, status: RunStatus) -> None:
        with self._connection.writing() as sql:
            sql.execute("UPDATE runs SET owner = NULL, status = ?, finished = ? WHERE id = ?", (status, _now(), run))

    def discard_if_idle(self, run: int) -> None:
        """Remove a run that was refused before it had a single verdict."""
        with self._connection.writing() as sql:
            family = "(SELECT id FROM runs WHERE ? IN (id, parent_id))"
            if not sql.execute(f"SELECT 1 FROM verdicts WHERE run_id IN {family} LIMIT 1", (run,)).fetchone():
                for table in ("events", "notes", "reuses", "run_datasets", "phrases"):
                    sql.execute(f"DELETE FROM {table} WHERE run_id IN {family}", (run,))
                sql.execute(f"DELETE FROM runs WHERE id IN {family}", (run,))

    def inputs(self, run: int) -> Inputs:
        return read_inputs(self._connection, run)

    def journal(self, run: int | None) -> SessionJournal:
        return SessionJournal(self._connection, run)

    # Events

    def length(self, run: int) -> int:
        """Events are numbered from 1."""
        return self._connection.value("SELECT max(seq) FROM events WHERE run_id = ?", run) or 0

    def frames(self, run: int, first: int, last: int) -> list[Frame]:
        return self._frames(run, "seq BETWEEN ? AND ?", first, last)

    def latest_frames(self, run: int, last: int | None = None) -> list[Frame]:
        """The few frames that fold to the same state as all those up to `last`."""
        newest = (
            "seq IN (SELECT max(seq) FROM events INDEXED BY events_by_slot WHERE run_id = ? AND seq <= ? GROUP BY slot)"
        )
        return self._frames(run, newest, run, self.length(run) if last is None else last)

    def state(self, run: int, last: int | None = None) -> RunState:
        """What the screen showed after event `last`; by default, where the run now stands."""
        record = self.run(run)
        state = reduce(fold, self.latest_frames(run, last), RunState(run, record.parent, record.spec))
        if last is None and state.status == "running" and record.status != "running":
            return replace(state, status=record.status, message="The run was interrupted.")
        return state

    def event_digests(self, run: int) -> set[str]:
        return {digest(event) for (event,) in self._connection.rows("SELECT event FROM events WHERE run_id = ?", run)}

    def _frames(self, run: int, condition: str, *parameters: int) -> list[Frame]:
        query = f"SELECT event, seconds, usage, seconds_left FROM events WHERE run_id = ? AND {condition} ORDER BY seq"
        with self._connection.explaining():
            return [
                Frame(run, _EVENT.decode(event), seconds, msgspec.json.decode(usage, type=Usage), left)
                for event, seconds, usage, left in self._connection.rows(query, run, *parameters)
            ]

    # Phrases and verdicts

    def phrases(self) -> list[tuple[int | None, Phrase]]:
        """Each phrase with the search that found it, or None if it was saved by hand."""
        with self._connection.explaining():
            rows = self._connection.rows("SELECT run_id, about FROM phrases ORDER BY id")
            return [(run, msgspec.json.decode(about, type=Phrase)) for run, about in rows]

    def save_phrase(self, phrase: Phrase) -> None:
        with self._connection.writing() as sql:
            if not sql.execute("SELECT 1 FROM phrases WHERE phrase = ?", (phrase.text,)).fetchone():
                sql.execute("INSERT INTO phrases VALUES (NULL, NULL, ?, ?)", (phrase.text, to_json(phrase)))

    def verdicts(self, run: int | None = None) -> Iterator[tuple[Any, ...]]:
        """Rows of VERDICT_COLUMNS, streamed. A run's are those that it or its parts made or reused."""
        query = f"SELECT {', '.join(VERDICT_COLUMNS)} FROM judged"
        if run is None:
            return self._connection.rows(f"{query} ORDER BY id")
        family = "(SELECT id FROM runs WHERE ?1 IN (id, parent_id))"
        reused = f"EXISTS (SELECT 1 FROM reuses WHERE reuses.run_id IN {family} AND verdict_id = judged.id)"
        return self._connection.rows(f"{query} WHERE run_id IN {family} OR {reused} ORDER BY id", run)
