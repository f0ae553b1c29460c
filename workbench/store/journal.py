"""One run's pen: its verdicts, notes and events, each committed as it is written."""

from collections.abc import Sequence

import msgspec
from msgspec.structs import replace

from workbench.core.events import Frame, Measured, slot
from workbench.core.journal import Entry
from workbench.core.results.search import SearchResult
from workbench.core.specs import JudgeSpec
from workbench.core.verdicts import JudgeInfo, Verdict
from workbench.store.connection import Connection
from workbench.store.texts import TextIds, to_json

_SESSION = 0  # the run id of notes that belong to the whole session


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
                sql.execute("INSERT OR IGNORE INTO notes VALUES (?, ?, ?)", (owner, key, value))

    def add_judge(self, info: JudgeInfo, spec: JudgeSpec) -> int:
        with self._connection.writing() as sql:
            sql.execute(
                "INSERT OR IGNORE INTO judges VALUES (NULL, ?, ?, ?, ?, ?, ?)",
                (info.fingerprint, info.name, info.model, info.revision, info.mode, to_json(spec)),
            )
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
                sql.executemany("INSERT OR IGNORE INTO reuses VALUES (?, ?)", reused)
        return found

    def add_verdicts(self, judge: int, entries: Sequence[Entry]) -> list[Verdict]:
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
                new = sql.execute(f"INSERT INTO verdicts VALUES (NULL{', ?' * len(row)})", row).lastrowid
                stored.append(replace(verdict, id=new))
        self._last_verdict = stored[-1].id if stored else self._last_verdict
        return stored

    def add_frame(self, frame: Frame) -> None:
        event = frame.event
        with self._connection.writing() as sql:
            (last,) = sql.execute("SELECT max(seq) FROM events WHERE run_id = ?", (self._run,)).fetchone()
            clock = (frame.seconds, frame.left, to_json(frame.usage))
            sql.execute(
                "INSERT INTO events VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (self._run, (last or 0) + 1, slot(event), *clock, self._last_verdict, to_json(event)),
            )
            if isinstance(event, Measured) and isinstance(event.result, SearchResult) and event.result.steps:
                sql.execute(
                    """INSERT INTO phrases VALUES (NULL, ?, ?, ?)
                       ON CONFLICT (run_id) DO UPDATE SET phrase = excluded.phrase, about = excluded.about""",
                    (self._run, event.result.phrase.text, to_json(event.result.phrase)),
                )
