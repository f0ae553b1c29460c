"""The base classes of all tabs, and of those that start and show a run."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partialmethod
from pathlib import Path
from typing import Any, Literal

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Vertical
from textual.content import Content
from textual.message import Message

from workbench.core.events import Notice, RunState
from workbench.core.registry import Experiment, experiments
from workbench.core.specs import Phrase
from workbench.core.text import count, printable
from workbench.report.wording import plan_text
from workbench.runs.replay import Replay
from workbench.tui.dialogs.basic import Reader, async_action
from workbench.tui.settings.basic import Setting, SettingList
from workbench.tui.settings.pages import rows_of
from workbench.tui.state import AppState
from workbench.tui.widgets.drawn import Note, Page
from workbench.tui.widgets.marks import KEY, MUTED, line, lines, problem, text
from workbench.tui.widgets.rows import Rows
from workbench.tui.wording import in_app_terms

PHRASE_BINDINGS = [
    *(
        Binding(tab.phrase_key, f"send({tab.title!r})", tab.title, tooltip=f"Send the phrase to {tab.title}")
        for experiment in experiments()
        if (tab := experiment.shown_in).phrase_key
    ),
    Binding("v,ctrl+s", "save", "Save", tooltip="Save the phrase in the session"),
]


@dataclass
class GoTo(Message):
    """Asks the app for another tab, and to hand it a phrase or to start its run."""

    tab: str
    phrase: Phrase | None = None
    start: bool = False
    options: bool = False  # show its options, even if it has a run


@dataclass
class OpenRun(Message):
    """Asks the app to open a session at one of its runs, by default the last."""

    session: Path
    run: int | None = None
    then: Literal["show", "replay", "resume"] = "show"


class Pane(Vertical):
    ABOUT = ""  # what the tab is for

    def __init__(self, app_state: AppState) -> None:
        super().__init__()
        self.app_state = app_state

    @property
    def state(self) -> RunState | None:
        """The run on view."""
        return None

    @property
    def phrase(self) -> Phrase | None:
        """What the keys that send a phrase on would send."""
        return None

    def redraw(self) -> None:
        """Draws the tab anew, whenever the app's state has changed."""

    def enter(self) -> None:
        """Draws and focuses the tab when it comes to the front."""
        self.redraw()
        self.focus_first()

    def focus_first(self) -> None:
        # Not the screen's focus chain, which is ordered by a layout that may not have happened yet.
        widgets = (widget for widget in self.query("*") if widget.focusable)
        shown = (widget for widget in widgets if all(node.display for node in widget.ancestors_with_self))
        self.screen.set_focus(next(shown, None))

    def receive(self, phrase: Phrase) -> None:
        """Takes a phrase from another tab."""

    def reveal(self, slot: str) -> None:
        """Brings the run of one of its slots into view."""

    def on_rows_highlighted(self) -> None:
        self.app_state.changed()

    def action_edit_judge(self) -> None:
        from workbench.tui.dialogs.judge import JudgeEditor

        self.app.push_screen(JudgeEditor(self.app_state), lambda _: self.app_state.changed())

    def action_send(self, tab: str) -> None:
        self.post_message(GoTo(tab, self.phrase))

    @async_action
    async def action_save(self) -> None:
        if phrase := self.phrase:
            await self.app_state.save_phrase(phrase)
            self.notify(f"The phrase is saved; this session has {count(len(self.app_state.phrases), 'phrase')}.")

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return action not in ("send", "save") or self.phrase is not None


def _warning_line(warnings: Sequence[Notice], room: int) -> Content:
    """Returns the first warning, or its first sentence if it is longer than `room`, and says where the rest is."""
    whole = in_app_terms(warnings[0].text)
    first_sentence, full_stop, _ = whole.partition(". ")
    shown = whole if len(whole) <= room else first_sentence + full_stop.strip()
    if len(warnings) > 1:
        shown += f" Press i for all {len(warnings)} warnings."
    elif shown != whole:
        shown += " Press i for more."
    return Content.assemble(("! ", "bold $warning"), text(shown, MUTED))


class RunPane(Pane):
    """An experiment's tab: its options until there is a run, then the run's summary. `o` goes back and forth."""

    BINDINGS = [
        Binding("space", "replay_move('toggle')", "Play/pause", tooltip="Replay: play or pause"),
        Binding(".", "replay_move('step', 1)", "Step", key_display=", .", tooltip="Replay: step back or on"),
        Binding("comma", "replay_move('step', -1)", show=False),
        Binding("]", "replay_move('skip', 0.1)", "Seek", key_display="[ ]", tooltip="Replay: seek by a tenth"),
        Binding("[", "replay_move('skip', -0.1)", show=False),
        Binding(
            "+,=", "replay_move('change_speed', 1)", "Speed", key_display="- +", tooltip="Replay: slower or faster"
        ),
        Binding("minus", "replay_move('change_speed', -1)", show=False),
        Binding("escape", "replay_end", "End", tooltip="Replay: leave it, and show the result"),
        Binding("c", "resume", "Continue", tooltip="Continue an unfinished run"),
        Binding("s", "start", "Start", tooltip="Start a run with these options"),
        Binding("e", "export", "Export", tooltip="Export a CSV file"),
        Binding("r", "replay", "Replay", tooltip="Replay the run"),
        Binding("o", "options", "Options", tooltip="Change the options for a new run"),
        Binding("o,escape", "result", "Result", tooltip="Go back from the options to the run"),
        Binding("i", "details", "Details", tooltip="Show every figure and note of the run"),
        Binding("h", "report", "Report", tooltip="Write the HTML report"),
    ]

    def __init__(self, app_state: AppState, experiment: Experiment | None, rows: Sequence[Setting] = ()) -> None:
        super().__init__(app_state)
        self.kind = experiment.name if experiment else ""
        self.ABOUT = (experiment.shown_in.about if experiment else "") or self.ABOUT
        rows = rows or (tuple(rows_of(experiment)) if experiment else ())
        self._summary = Page(title=self.kind.capitalize())
        self._options_over: tuple[object, ...] | None = None  # the run that the options were opened over
        self.settings = SettingList(app_state, rows, "Options")
        self.about = Note(classes="about")
        self.invitation = Note(classes="invitation")
        self._news = Note(classes="news")

    # What a tab may change

    def spec(self) -> Any:
        return self.app_state.choices.spec(self.kind, self.app_state.phrases)

    def invite(self) -> Content:
        """Says what to do next."""
        return self.invitation_to(f"run {self.kind} on {self.subject}.")

    def compose_run(self) -> ComposeResult:
        yield self._summary

    def draw(self, state: RunState) -> None:
        from workbench.tui.widgets.evidence import details

        self._summary.show(details(state))

    def receive(self, phrase: Phrase) -> None:
        self.app_state.choices.set(f"drafts.{self.kind}.phrases", (phrase,))
        self.action_options()

    async def ready(self) -> bool:
        """Returns False to keep the run from starting."""
        return True

    @property
    def slot(self) -> str:
        return str(self.app_state.choices.get(f"drafts.{self.kind}").slot) if self.kind else ""

    def compose_options(self) -> ComposeResult:
        yield from (Note(text(self.ABOUT), classes="intro"), self.settings, self.about, self.invitation)

    @property
    def subject(self) -> str:
        choices = self.app_state.choices
        return f"{choices.judge.short_name} with {Path(choices.data.source).name}"

    def invitation_to(self, deed: str, key: str = "s") -> Content:
        if self.app_state.job:
            return line("A run is in progress. The next can start once it has ended.")
        return Content.assemble("Press ", (key, KEY), " to ", line(deed))

    # Drawing

    def compose(self) -> ComposeResult:
        with Vertical(id="options"):
            yield from self.compose_options()
        with Vertical(id="run"):
            yield from self.compose_run()
        yield self._news

    @property
    def _identity(self) -> tuple[object, ...]:
        state = self.app_state.state(self.slot)
        return self.app_state.visit, self.slot, state and state.run

    @property
    def state(self) -> RunState | None:
        hidden = self._options_over == self._identity or self.slot in self.app_state.errors
        return None if hidden else self.app_state.state(self.slot)

    @property
    def live(self) -> bool:
        state, job = self.state, self.app_state.job
        return bool(state and job and job.run in (state.run, state.parent))

    @property
    def replay(self) -> Replay | None:
        replay, state = self.app_state.replay, self.state
        return replay if replay and state and replay.run == state.run else None

    def redraw(self) -> None:
        error = self.app_state.errors.get(self.slot)
        state = self.state
        if self.has_class("-run") != (state is not None):
            self.set_class(state is not None, "-run")
            self.focus_first()
        if state is None:
            self.settings.refresh()
            self.about.show(text(self.settings.current.about if self.settings.current else "", MUTED))
            self.invitation.show(self.invite())
            self._news.show(problem(error) if error else Content())
            return
        self.draw(state)
        self._news.show(self._latest(state))

    def _latest(self, state: RunState) -> Content:
        if state.message and state.status != "stopped":
            if self.slot in self.app_state.outdated:
                return text("The settings or files have changed since this run ended. i shows why it did.", MUTED)
            return problem(state.message)
        warnings = [notice for notice in state.notices if notice.warning]
        if state.status == "running":
            latest = (
                text(f"{'! ' if notice.warning else ''}{in_app_terms(notice.text)}", MUTED)
                for notice in state.notices[-1:]
            )
            billed = any(judge.address for judge in state.judges)
            downloads = state.planned and state.planned.downloads
            return lines(*latest, text(plan_text(state.planned) if billed or downloads else "", MUTED))
        return _warning_line(warnings, room=2 * (self.size.width - 6)) if warnings else Content()

    def on_resize(self) -> None:
        self.app_state.changed()

    async def on_rows_chosen(self, event: Rows.Chosen) -> None:
        if event.rows is not self.settings:
            await self.app.run_action("open", self)

    # Keys

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        state, idle = self.state, self.app_state.job is None
        at_rest = state is not None and not self.live and not self.replay
        if action.startswith("replay_"):
            return self.replay is not None
        if action == "open":
            return state is not None and any(rows.items for rows in self.query("#run Rows").results(Rows))
        allowed = {
            "start": idle and state is None,
            "resume": idle and at_rest and state is not None and state.status != "done",
            "options": state is not None and not self.replay,
            "result": state is None and self.app_state.state(self.slot) is not None,
            "details": state is not None,
        } | dict.fromkeys(("export", "report", "replay"), at_rest)
        return allowed.get(action, super().check_action(action, parameters))

    def action_options(self) -> None:
        self._options_over = self._identity
        self.app_state.changed()

    def action_result(self) -> None:
        self.reveal(self.slot)

    def reveal(self, slot: str) -> None:
        self._options_over = None
        self.app_state.forget_error(slot)
        self.app_state.changed()

    @async_action
    async def action_start(self) -> None:
        self.app_state.require_idle()
        if file := self.app_state.choices.reread_judge():
            self.notify(f"{printable(file.name)} has changed, and was read again.", markup=False)
        if await self.ready():
            self.app_state.start(self.spec())
            self._options_over = None

    @async_action
    async def action_resume(self) -> None:
        if self.state:
            self.app_state.resume(self.state.run)

    def action_details(self) -> None:
        from workbench.tui.widgets.evidence import details

        if state := self.state:
            self.app.push_screen(Reader(f"Run {state.run}", details(state), large=True))

    def action_export(self, what: str = "") -> None:
        from workbench.report.presenters import presenter
        from workbench.tui.dialogs.export import ExportDialog

        if self.state and self.app_state.session:
            found = self.state.result and self.state.result.found
            what = what or ("phrases" if found else next(iter(presenter(self.kind).exports), "verdicts"))
            dialog = ExportDialog(self.app_state.session, what, self.state.run)
            self.app.push_screen(dialog, lambda _: self.after_export(*dialog.written) if dialog.written else None)

    def after_export(self, what: str, file: Path) -> None:
        """Lets a tab say what to do with a file that was exported from it."""

    action_report = partialmethod(action_export, "report")

    def action_replay(self) -> None:
        if self.state:
            self.app_state.begin_replay(self.state.run)

    def action_replay_move(self, move: str, *arguments: float) -> None:
        """Calls the replay's method of that name."""
        if self.replay:
            getattr(self.replay, move)(*arguments)
            self.app_state.changed()

    def action_replay_end(self) -> None:
        self.app_state.end_replay()
