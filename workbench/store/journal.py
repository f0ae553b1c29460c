"""Writes a run's verdicts, notes and events to SQLite, and commits each as it is written."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from workbench.core.events import Frame, Measured, Started, slot
from workbench.core.journal import JournalEntry
from workbench.core.specs import JudgeSpec
from workbench.core.verdicts import JudgeInfo, Verdict
from workbench.store.connection import Connection
from workbench.store.specs import in_full
from workbench.store.texts import TextIds, to_json

_SESSION = 0  # the run id of notes that belong to the whole session

_ADD_VERDICT = """INSERT INTO verdicts (
    run_id, judge_id, prompt_hash, context_id, response_id, phrase, rival_id, shown_second, fields_id, shortened,
    status, value, label, distribution, mass, reply, detail, tokens_in, tokens_out
) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?, ?)"""
_ADD_EVENT = """INSERT INTO events (run_id, seq, slot, seconds, seconds_left, usage, last_verdict_id, event)
    VALUES (?, ?, ?, ?, ?, ?, ?, ?)"""


class SessionJournal:
    """Implements core.journal.Journal. Without a run it serves the playground, and keeps only verdicts."""

    def __init__(self, connection: Connection, run: int | None) -> None:
        self._connection = connection
        self._run = run
        self._last_verdict: int | None = None

    def recall(self, key: str, *, shared: bool = False) -> str | None:
        owner = _SESSION if shared else self._run
        found: str | None = self._connection.value("SELECT value FROM notes WHERE run_id = ? AND key = ?", owner, key)
        return found

    def remember(self, key: str, value: str, *, shared: bool = False) -> None:
        if (owner := _SESSION if shared else self._run) is not None:
            with self._connection.writing() as sql:
                sql.execute("INSERT OR IGNORE INTO notes (run_id, key, value) VALUES (?, ?, ?)", (owner, key, value))

    def knows_judge(self, info: JudgeInfo) -> bool:
        return self._connection.value("SELECT id FROM judges WHERE fingerprint = ?", info.fingerprint) is not None

    def add_judge(self, info: JudgeInfo, spec: JudgeSpec) -> int:
        row = {name: getattr(info, name) for name in ("fingerprint", "name", "model", "revision", "mode")}
        with self._connection.tables() as db:
            db.table("judges").insert(row | {"spec": to_json(in_full(spec))}, ignore=True)
        return int(self._connection.value("SELECT id FROM judges WHERE fingerprint = ?", info.fingerprint))

    def find_verdicts(self, judge: int, keys: Sequence[str]) -> dict[str, Verdict]:
        found, reused = {}, []
        for key, run, status, value, label, distribution, *rest in self._connection.rows(
            """SELECT prompt_hash, run_id, status, value, label, distribution, mass, reply, detail, tokens_in,
                      tokens_out, id
               FROM verdicts WHERE judge_id = ? AND prompt_hash IN (SELECT value FROM json_each(?))
               AND status != 'error' ORDER BY +id DESC""",
            judge,
            to_json(keys),
        ):
            found[key] = Verdict(status, value, label, msgspec.json.decode(distribution), *rest)
            if self._run not in (None, run):
                reused.append((self._run, found[key].id))
        if reused:
            with self._connection.writing() as sql:
                sql.executemany("INSERT OR IGNORE INTO reuses (run_id, verdict_id) VALUES (?, ?)", reused)
        return found

    def add_verdicts(self, judge: int, entries: Sequence[JournalEntry]) -> list[Verdict]:
        stored = []
        with self._connection.writing() as sql:
            texts = TextIds(sql)
            for key, case, prompt, verdict in entries:
                rival = None if case.rival is None else texts.of(case.rival)
                asked = (texts.of(case.context), texts.of(case.response), case.phrase, rival, case.second)
                answer = (verdict.status, verdict.value, verdict.label, to_json(verdict.distribution), verdict.mass)
                row = (
                    *(self._run, judge, key, *asked, texts.of_fields(case.fields), prompt.shortened),
                    *(*answer, verdict.reply, verdict.detail, verdict.tokens_in, verdict.tokens_out),
                )
                new = sql.execute(_ADD_VERDICT, row).lastrowid
                stored.append(replace(verdict, id=new))
        self._last_verdict = stored[-1].id if stored else self._last_verdict
        return stored

    def add_frame(self, frame: Frame) -> None:
        event = frame.event
        with self._connection.writing() as sql:
            (last,) = sql.execute("SELECT max(seq) FROM events WHERE run_id = ?", (self._run,)).fetchone()
            clock = (frame.seconds, frame.left, to_json(frame.usage))
            text = to_json(in_full(event) if isinstance(event, Started) else event)
            sql.execute(_ADD_EVENT, (self._run, (last or 0) + 1, slot(event), *clock, self._last_verdict, text))
            if isinstance(event, Measured) and (found := event.result.found):
                sql.execute(
                    """INSERT INTO phrases (run_id, phrase, about) VALUES (?, ?, ?)
                       ON CONFLICT (run_id) DO UPDATE SET phrase = excluded.phrase, about = excluded.about""",
                    (self._run, found.phrase.text, to_json(found.phrase)),
                )
