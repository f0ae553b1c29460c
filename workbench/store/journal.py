"""Writes a run's verdicts, notes and events to SQLite, and commits each as it is written."""

from collections.abc import Sequence
from typing import Any

import msgspec
from msgspec.structs import replace

from workbench.core.events import Frame, Measured, Started, slot
from workbench.core.journal import JournalEntry
from workbench.core.specs import JudgeSpec
from workbench.core.verdicts import JudgeInfo, Verdict, Written
from workbench.store.connection import Connection
from workbench.store.specs import in_full
from workbench.store.texts import TextIds, to_json

_SESSION = 0  # the run id of notes that belong to the whole session

_ANSWER = "status, value, label, distribution, mass, reply, detail, tokens_in, tokens_out, criteria, sent, written"
_ANSWER_VALUES = ", ".join("?" for _ in _ANSWER.split(","))
_ADD_VERDICT = f"""INSERT INTO verdicts (
    run_id, judge_id, prompt_hash, context_id, response_id, phrase, rival_id, shown_second, fields_id, shortened,
    {_ANSWER}
) VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, ?, {_ANSWER_VALUES})"""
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

    def judges_like(self, info: JudgeInfo) -> list[tuple[int, str, dict[str, Any]]]:
        query = "SELECT id, fingerprint, spec FROM judges WHERE model = ? AND fingerprint != ? ORDER BY id DESC"
        rows = self._connection.rows(query, info.model, info.fingerprint)
        with self._connection.explaining():
            return [(judge, own, msgspec.json.decode(spec, type=dict[str, Any])) for judge, own, spec in rows]

    def stored_verdicts(self, judge: int, keys: Sequence[str]) -> dict[str, Verdict]:
        return {key: verdict for key, (_, verdict) in self._stored(judge, keys).items()}

    def _stored(self, judge: int, keys: Sequence[str]) -> dict[str, tuple[int | None, Verdict]]:
        """Returns the first verdict for each prompt, after the run that made it."""
        rows = self._connection.rows(
            f"""SELECT prompt_hash, run_id, id, {_ANSWER}
               FROM verdicts WHERE judge_id = ? AND prompt_hash IN (SELECT value FROM json_each(?))
               AND status != 'error' ORDER BY +id DESC""",
            judge,
            to_json(keys),
        )
        with self._connection.explaining():
            return {key: (run, _verdict(row, answer)) for key, run, row, *answer in rows}

    def find_verdicts(self, judge: int, keys: Sequence[str]) -> dict[str, Verdict]:
        found = self._stored(judge, keys)
        if reused := [(self._run, verdict.id) for run, verdict in found.values() if self._run not in (None, run)]:
            with self._connection.writing() as sql:
                sql.executemany("INSERT OR IGNORE INTO reuses (run_id, verdict_id) VALUES (?, ?)", reused)
        return {key: verdict for key, (_, verdict) in found.items()}

    def correct_verdicts(self, verdicts: Sequence[Verdict]) -> None:
        with self._connection.writing() as sql:
            rows = [(*_answer(verdict), verdict.id) for verdict in verdicts]
            sql.executemany(f"UPDATE verdicts SET ({_ANSWER}) = ({_ANSWER_VALUES}) WHERE id = ?", rows)

    def add_verdicts(self, judge: int, entries: Sequence[JournalEntry]) -> list[Verdict]:
        stored = []
        with self._connection.writing() as sql:
            texts = TextIds(sql)
            for key, case, prompt, verdict in entries:
                rival = None if case.rival is None else texts.of(case.rival)
                asked = (texts.of(case.context), texts.of(case.response), case.phrase, rival, case.second)
                row = (self._run, judge, key, *asked, texts.of_fields(case.fields), prompt.shortened, *_answer(verdict))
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


def _answer(verdict: Verdict) -> tuple[object, ...]:
    """Returns the values of the _ANSWER columns."""
    return (
        *(verdict.status, verdict.value, verdict.label, to_json(verdict.distribution), verdict.mass, verdict.reply),
        *(verdict.detail, verdict.tokens_in, verdict.tokens_out, to_json(verdict.criteria), verdict.sent),
        verdict.written and to_json(verdict.written),
    )


def _verdict(row: int, answer: Sequence[Any]) -> Verdict:
    status, value, label, distribution, mass, reply, detail, tokens_in, tokens_out, criteria, sent, written = answer
    return Verdict(
        *(status, value, label, msgspec.json.decode(distribution), mass, reply, detail, tokens_in, tokens_out, row),
        criteria=msgspec.json.decode(criteria),
        sent=sent,
        written=msgspec.json.decode(written, type=Written) if written else None,
    )
