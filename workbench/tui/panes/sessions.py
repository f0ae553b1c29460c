"""The Sessions tab, which opens, replays, continues, exports, renames and deletes sessions."""

import asyncio
from collections.abc import Sequence
from functools import partialmethod
from pathlib import Path
from typing import Literal

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from workbench.core.errors import InputError
from workbench.core.specs import DataSpec, JudgeSpec
from workbench.core.text import count
from workbench.report.exports import REPORT
from workbench.runs import library
from workbench.runs.library import ListedSession
from workbench.store import locations
from workbench.store.session import RunRecord
from workbench.tui.background import in_background
from workbench.tui.dialogs.basic import Confirm, TextDialog, async_action
from workbench.tui.dialogs.export import ExportDialog
from workbench.tui.dialogs.picker import FilePicker
from workbench.tui.panes.base import OpenRun, Pane
from workbench.tui.state import AppState
from workbench.tui.widgets.drawn import Note
from workbench.tui.widgets.marks import BAD, MUTED, PHRASE, line, problem
from workbench.tui.widgets.rows import Cell, Column, Rows
from workbench.tui.widgets.status import ENDINGS

_SESSIONS = (Column("name", 18, share=1), Column("changed", 16), Column("runs", 20, share=2), Column(width=9))
_RUNS = (
    Column("run", 3, right=True),
    Column("kind", 15),
    Column("judge", share=3),
    Column("data", share=2),
    Column("status", 12),
)


def _run_cells(record: RunRecord) -> Sequence[Cell]:
    spec = record.spec
    if record.problem:
        return str(record.id), spec.kind, line(record.shown_status, BAD), "", ""
    judges = ", ".join(judge.short_name for judge in spec.all_of(JudgeSpec))
    data = ", ".join(Path(data_spec.source).name for data_spec in spec.all_of(DataSpec))
    return str(record.id), f"└ {spec.slot}" if record.parent else spec.slot, judges, data, line(*ENDINGS[record.status])


class SessionsPane(Pane):
    ABOUT = (
        "A session is one file with all its runs, verdicts and phrases, and the data that they used. New runs are "
        "added to the open session. Tab moves between the sessions and the runs of the highlighted one."
    )
    BINDINGS = [
        Binding("enter", "open", "Open", tooltip="Open the session, or the highlighted run"),
        Binding("c", "resume", "Continue", tooltip="Continue its unfinished run"),
        Binding("r", "replay", "Replay", tooltip="Replay its last run, or the highlighted one"),
        Binding("e", "export", "Export", tooltip="Export a CSV file"),
        Binding("ctrl+r", "rename", "Rename", tooltip="Rename the session"),
        Binding("d,delete", "delete", "Delete", tooltip="Delete the session"),
        Binding("ctrl+n", "new", "New", tooltip="Let the next run begin a new session"),
        Binding("h", "report", "Report", tooltip="Write the HTML report"),
        Binding("ctrl+o", "browse", "Open file", tooltip="Open a session file from anywhere"),
    ]

    def __init__(self, app_state: AppState) -> None:
        super().__init__(app_state)
        self._sessions: Rows[ListedSession] = Rows(_SESSIONS, self._session_cells, title="Sessions", id="sessions")
        self._runs: Rows[RunRecord] = Rows(_RUNS, _run_cells, title="Runs", id="runs")
        self._about = Note(id="phrases")
        self._listed_during = app_state.job

    def compose(self) -> ComposeResult:
        self._sessions.show((), "Reading…")
        yield from (self._sessions, self._runs, self._about)

    def _session_cells(self, listed: ListedSession) -> Sequence[Cell]:
        current = listed.path == self.app_state.session
        return (
            line(listed.path.stem, "bold" if current else ""),
            line(listed.changed, MUTED),
            line("✗ cannot be opened", BAD) if listed.problem else listed.contents or line("none", MUTED),
            line("open", "$primary") if current else line("recording" * listed.recording, MUTED),
        )

    def enter(self) -> None:
        super().enter()
        self._list()

    @async_action
    async def _list(self, highlight: Path | None = None) -> None:
        found = await in_background(lambda: library.list_sessions(self.app_state.session))
        wanted = highlight or (self._sessions.current.path if self._sessions.current else self.app_state.session)
        cursor = next((place for place, listed in enumerate(found) if listed.path == wanted), None)
        self._sessions.show(found, "None yet. Start a run in Setup, and it is recorded here.", cursor)
        self.app_state.changed()

    def redraw(self) -> None:
        if self._listed_during is not self.app_state.job:
            self._listed_during = self.app_state.job
            self._list()
        listed = self._sessions.current
        if (runs := listed.runs if listed else ()) != self._runs.items:
            self._runs.show(runs, cursor=0)
        found = dict.fromkeys(phrase.text for phrase in reversed(listed.phrases if listed else ()))
        phrases = [line(phrase, PHRASE) for phrase in found]
        trouble = (listed.problem if listed else "") or next((record.problem for record in runs if record.problem), "")
        self._about.show(problem(trouble) if trouble else Content(" | ").stylize(MUTED).join(phrases))
        self._sessions.refresh()

    def on_rows_chosen(self) -> None:
        self.action_open()

    @property
    def _run(self) -> int | None:
        """The run that the keys are about; None leaves it to the session."""
        return self._runs.current.id if self._runs.has_focus and self._runs.current else None

    @property
    def _unfinished(self) -> int | None:
        runs = [record for record in self._runs.items if record.status not in ("done", "running")]
        meant = [record.id for record in runs if (record.id == self._run if self._run else record.parent is None)]
        return meant[-1] if meant else None

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        listed = self._sessions.current
        readable, own = bool(listed and not listed.problem), bool(listed and not listed.recording)
        allowed = {"open": readable, "export": readable, "replay": bool(self._runs.items), "rename": own, "delete": own}
        allowed |= {"report": readable, "resume": own and self._unfinished is not None}
        return allowed.get(action, True)

    def action_open(self, then: Literal["show", "replay", "resume"] = "show") -> None:
        if listed := self._sessions.current:
            self.post_message(OpenRun(listed.path, self._unfinished if then == "resume" else self._run, then))

    action_replay = partialmethod(action_open, "replay")
    action_resume = partialmethod(action_open, "resume")

    def action_export(self, what: str = "phrases") -> None:
        if listed := self._sessions.current:
            self.app.push_screen(ExportDialog(listed.path, what, self._run))

    action_report = partialmethod(action_export, REPORT)

    def action_browse(self) -> None:
        async def take(name: str) -> bool:
            await self.app_state.open(path := locations.existing(name))
            self._list(path)
            return True

        self.app.push_screen(FilePicker(take))

    @async_action
    async def action_new(self) -> None:
        self.app_state.require_idle()

        def take(name: str) -> None:
            path = locations.path_of(name) if name else None
            if path and path.exists():
                raise InputError(f"There is already a session called {name}.")
            self.app_state.switch(path)

        about = "Its name. The file is made when the first run is recorded."
        await self.app.push_screen_wait(TextDialog("New session", about, take, blank="the date and time"))

    def _release(self, path: Path) -> None:
        if path == self.app_state.session:
            self.app_state.require_idle()
            self.app_state.end_replay()

    @async_action
    async def action_rename(self) -> None:
        if (listed := self._sessions.current) is None:
            return
        self._release(path := listed.path)

        async def take(name: str) -> None:
            renamed = await asyncio.to_thread(library.rename, path, name)
            if path == self.app_state.session:
                self.app_state.session = renamed
            self._list(renamed)

        await self.app.push_screen_wait(TextDialog("Rename the session", "Its new name.", take, path.stem))

    @async_action
    async def action_delete(self) -> None:
        if (listed := self._sessions.current) is None:
            return
        self._release(listed.path)
        question = f"Delete {listed.path.stem}, with its {count(len(listed.runs), 'run')}? This cannot be undone."
        if await self.app.push_screen_wait(Confirm("Delete the session?", question, "Delete")):
            await asyncio.to_thread(library.delete, listed.path)
            if listed.path == self.app_state.session:
                self.app_state.switch(None)
            self._list()
