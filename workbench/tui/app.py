"""Lays out the app, switches its tabs, and redraws it as its state changes."""

import asyncio
import logging
import sys
from collections.abc import Iterable
from functools import partial
from importlib import import_module, resources
from pathlib import Path
from typing import Any

from textual import events
from textual.app import App, ComposeResult, SystemCommand
from textual.binding import Binding
from textual.containers import Container
from textual.content import Content
from textual.screen import Screen
from textual.style import Style
from textual.timer import Timer
from textual.worker import get_current_worker

from workbench.core.errors import InputError, WorkbenchError
from workbench.core.events import RunState
from workbench.core.registry import experiments, untold_problems
from workbench.core.text import printable
from workbench.report.wording import judge_line, plan_text
from workbench.store import locations
from workbench.tui import background, themes
from workbench.tui.choices import Choices
from workbench.tui.dialogs.basic import Confirm, Reader, async_action
from workbench.tui.panes.base import GoTo, OpenRun, Pane, RunPane
from workbench.tui.state import AppState
from workbench.tui.tabs import EXPERIMENTS, OWN_TABS, PANES, QUESTIONS, TABS, in_bar, pane_of, steps_of
from workbench.tui.widgets.bars import KeyBar, TabBar, applicable, first_key, help_page
from workbench.tui.widgets.drawn import Drawn
from workbench.tui.widgets.marks import MUTED, fit, justified, line, text
from workbench.tui.widgets.status import StatusLine
from workbench.tui.wording import in_app_terms

_TICK = 0.1  # seconds; however fast events come, the screen is drawn no more often
_SWITCH_INTERVAL = 0.001  # seconds that a thread which reads a file may keep a key waiting, each time


def _styles() -> str:
    """Returns the app's style sheet, followed by the pane.tcss of each experiment that has one."""
    own = (resources.files(kind.package) / "pane.tcss" for kind in experiments() if kind.pane and kind.package)
    sheets = (resources.files(__package__) / "styles.tcss", *own)
    return "\n".join(sheet.read_text(encoding="utf-8") for sheet in sheets if sheet.is_file())


class Workbench(App[None]):
    TITLE = "Workbench"
    CSS = _styles()
    HORIZONTAL_BREAKPOINTS = [(0, "-narrow"), (120, "-wide")]
    VERTICAL_BREAKPOINTS = [(0, "-short"), (34, "-tall")]
    BINDINGS = [
        Binding("space", "pause", "Pause", tooltip="Pause the run"),
        Binding("space", "go_on", "Go on", tooltip="Go on with a paused run"),
        Binding("x", "stop", "Stop", tooltip="Stop the run; it can be continued later"),
        *(
            Binding(str(n), f"tab({tab!r})", "Tabs", show=n == 1, key_display=f"1-{min(9, len(TABS))}")
            for n, tab in enumerate(TABS[:9], 1)
        ),
        Binding(">", "next_tab(1)", show=False, tooltip="Go to the next tab"),
        Binding("<", "next_tab(-1)", show=False, tooltip="Go to the previous tab"),
        Binding("right", "next_step(1)", "Steps", key_display="← →", tooltip="Go to the previous or the next step"),
        Binding("left", "next_step(-1)", show=False),
        Binding("ctrl+p", "command_palette", "Commands", priority=True),
        Binding("f1,question_mark", "help", "Help", key_display="F1", tooltip="Show the help for this tab"),
        Binding("f2", "light", key_display="F2", show=False, tooltip="Switch between the dark and the light theme"),
        Binding("ctrl+q", "quit", "Quit", priority=True, tooltip="Quit; a run in progress can be continued later"),
    ]

    def __init__(
        self, session: Path | None = None, opening: OpenRun | None = None, choices: Choices | None = None
    ) -> None:
        super().__init__()
        self.app_state = AppState(choices)
        self.app_state.session = session
        self.tab = "Setup"
        self._opening = opening
        self._panes = {self.tab: self._pane_for(self.tab)}
        self._body = Container(self.pane, id="body")
        self._heading = Drawn(self._title_line, id="title")
        self._tabs = TabBar(TABS)
        self._question = Drawn(self._question_line, id="question")
        self._question.auto_links = False  # the steps can be clicked, but keep their own styles
        self._status = StatusLine()
        self._stale = False
        self._switching = asyncio.Lock()
        self._lull: Timer | None = None
        for theme in (themes.DARK, themes.LIGHT):
            self.register_theme(theme)
        # Assigning to `theme` would parse every style sheet a second time before the first paint.
        self.set_reactive(App.theme, themes.chosen())
        self.stylesheet.set_variables(self.get_css_variables())
        self.update_classes({"-dark-mode": self.current_theme.dark, "-light-mode": not self.current_theme.dark}, False)
        self.animation_level = "none"

    @property
    def pane(self) -> Pane:
        return self._panes[self.tab]

    def _pane_for(self, tab: str) -> Pane:
        own = EXPERIMENTS.get(tab)
        if own and tab not in OWN_TABS:
            kind: Any = own.load("pane") or RunPane
        else:
            kind = getattr(import_module(f"workbench.tui.panes.{tab.lower()}"), f"{tab}Pane")
        pane: Pane = kind(self.app_state, own) if RunPane in kind.__mro__ else kind(self.app_state)
        return pane

    def compose(self) -> ComposeResult:
        yield from (self._heading, self._tabs, self._question, self._body, self._status, KeyBar())

    def on_mount(self) -> None:
        self.app_state.changed = self._changed
        logging.getLogger("workbench").addFilter(self._show_warning)
        self.pane.enter()
        self.set_interval(_TICK, self._poll)
        self._lull = self.set_interval(background.LULL, background.collect_if_due)
        if self._opening:
            self.call_after_refresh(self.post_message, self._opening)

    async def on_event(self, event: events.Event) -> None:
        if self._lull and isinstance(event, events.InputEvent):
            self._lull.reset()
        await super().on_event(event)

    async def push_screen_wait(self, screen: Any, *, mode: str | None = None) -> Any:
        """Returns a dialog's answer. A dialog that has been closed asks nothing more.

        Textual first waits for closing screens. If one of them cancels the asker, that must not spread and end the app.
        """
        asker = get_current_worker().node
        if isinstance(asker, Screen) and asker not in self.screen_stack:
            raise asyncio.CancelledError
        return await asyncio.shield(super().push_screen_wait(screen, mode=mode))

    def _show_warning(self, record: logging.LogRecord) -> bool:
        self.notify(in_app_terms(record.getMessage()), severity="warning", timeout=15, markup=False)
        return False

    def on_unmount(self) -> None:
        logging.getLogger("workbench").removeFilter(self._show_warning)
        self.app_state.close()

    # Following the app's state

    def _poll(self) -> None:
        job = self.app_state.job
        try:
            self.app_state.poll()
        except WorkbenchError as error:
            self.push_screen(Reader("The replay cannot go on", text(str(error))))
        if job and not self.app_state.job and (tab := pane_of(job.slot)) != self.tab:
            self.notify(f"The run in {tab} has ended.")
        for problem in untold_problems():
            self.notify(printable(problem), severity="warning", timeout=20, markup=False)
        if question := self.app_state.question:
            self.app_state.question = None
            question = f"{question} {plan_text(job.whole.planned if job else None)}".strip()
            self.push_screen(Confirm("Go ahead?", question, "Go ahead"), lambda yes: self.app_state.answer(bool(yes)))

    def _changed(self) -> None:
        if not self._stale:
            self._stale = True
            self.call_later(self._redraw)

    def _redraw(self) -> None:
        self._stale = False
        app_state, pane = self.app_state, self.pane
        if not pane.is_attached:  # the app is closing
            return
        pane.redraw()
        self._heading.refresh()
        self._question.refresh()
        self._tabs.show(in_bar(self.tab), in_bar(pane_of(app_state.job.slot)) if app_state.job else None)
        state = app_state.job.whole if app_state.job else pane.state
        if state:
            self._status.show_run(state, app_state.job, pane.replay if isinstance(pane, RunPane) else None)
        self._status.display = bool(state)
        pane.screen.refresh_bindings()

    def _title_line(self, width: int, _: int) -> Content:
        """Returns the session, and then the judge and the data."""
        app_state, state = self.app_state, self.pane.state
        session = f"{app_state.session.stem}{' (read-only)' * app_state.read_only}" if app_state.session else ""
        left = line("Workbench", "bold") + text(session and f" · {session}", MUTED)
        chosen = f"{app_state.choices.judge.short_name} · {Path(app_state.choices.data.source).name}"
        subject = line(_subject(state) if state else chosen, MUTED)
        return justified(left, subject.truncate(max(width // 2, width - left.cell_length - 2), ellipsis=True), width)

    def _question_line(self, width: int, _: int) -> Content:
        """Returns the question that the tab answers, after its steps if it has any."""
        question = line(QUESTIONS[self.tab], f"italic {MUTED}")
        steps = steps_of(self.tab)
        if len(steps) > 1:
            question = Content(" → ").stylize(MUTED).join(map(self._step, steps)) + "    " + question
        return fit(question, width)

    def _step(self, title: str) -> Content:
        shown = line(f"▸{title}", "bold $primary") if title == self.tab else line(title, MUTED)
        return shown.stylize(Style.from_meta({"@click": f"app.tab({title!r})"}))

    # Tabs

    async def action_next_step(self, step: int) -> None:
        steps = steps_of(self.tab)
        await self.action_tab(steps[(steps.index(self.tab) + step) % len(steps)])

    async def action_tab(self, tab: str) -> None:
        if self.screen is self.pane.screen:
            await self._bring_forward(tab)

    async def action_next_tab(self, step: int) -> None:
        await self.action_tab(TABS[(TABS.index(in_bar(self.tab)) + step) % len(TABS)])

    async def _bring_forward(self, tab: str) -> Pane:
        """Shows a tab, behind any dialog, and returns its pane: by then a later key may have chosen another."""
        async with self._switching:
            with self.batch_update():
                if tab not in self._panes:
                    await self._body.mount(self._panes.setdefault(tab, self._pane_for(tab)))
                self.tab = tab
                for name, pane in self._panes.items():
                    pane.display = name == tab
                self.pane.enter()
                self._redraw()
        return self._panes[tab]

    async def on_go_to(self, wish: GoTo) -> None:
        pane = await self._bring_forward(wish.tab)
        if wish.phrase:
            pane.receive(wish.phrase)
        if wish.options and isinstance(pane, RunPane):
            pane.action_options()
        if wish.start and isinstance(pane, RunPane):
            pane.action_start()

    @async_action
    async def on_open_run(self, wish: OpenRun) -> None:
        app_state = self.app_state
        state = await app_state.open(wish.session, wish.run)
        if state is None or state.spec is None:
            if wish.then != "show":
                raise InputError(f"{wish.session.stem} has no runs.")
            return
        if wish.then == "replay":
            app_state.begin_replay(state.run)
        elif wish.then == "resume":
            app_state.resume(state.run)
        pane = await self._bring_forward(pane_of(state.spec.slot))
        pane.reveal(state.spec.slot)

    # Keys

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        job = self.app_state.job
        working = job is not None and not job.stopping
        paused = job is not None and job.paused
        if action == "next_step":
            return len(steps_of(self.tab)) > 1
        return {"pause": working and not paused, "go_on": working and paused, "stop": bool(job)}.get(action, True)

    def get_key_display(self, binding: Binding) -> str:
        return "enter" if binding.key == "enter" else super().get_key_display(binding)

    def action_pause(self) -> None:
        self.app_state.pause()

    action_go_on = action_pause

    def action_stop(self) -> None:
        self.app_state.stop()

    def action_command_palette(self) -> None:
        from workbench.tui.dialogs.palette import Palette

        if not isinstance(self.screen, Palette):
            self.push_screen(Palette())

    def action_help(self) -> None:
        self.push_screen(Reader(f"Help: {self.tab}", help_page(self.pane, self.pane.ABOUT), large=True))

    def action_light(self) -> None:
        self.theme = (themes.LIGHT if self.current_theme.dark else themes.DARK).name
        themes.remember(self.theme)

    def get_system_commands(self, screen: Screen[Any]) -> Iterable[SystemCommand]:
        if screen is not self.pane.screen:
            return
        for node in (self.pane, self):
            for binding in applicable(node):
                run = partial(self.run_action, binding.action, node)
                yield SystemCommand(binding.tooltip, f"key: {first_key(node, binding)}", run)
        for tab in PANES:
            key = f"key: {TABS.index(tab) + 1}" if tab in TABS[:9] else ""
            yield SystemCommand(f"Go to {tab}", key, partial(self.action_tab, tab))

    def _fatal_error(self) -> None:
        """Prints a crash as Textual does, but without the local variables, which may hold keys or private data."""
        from rich.traceback import Traceback

        self.panic(Traceback(show_locals=False))


def _subject(state: RunState) -> str:
    names = list(dict.fromkeys(judge.name for judge in state.judges))  # a probe may open variants of one judge
    judges = [judge_line(state.judges[0])] if len(names) == 1 else names
    between = "; " if any("," in name for name in names) else ", "
    return " · ".join(filter(None, (between.join(judges), ", ".join(data.name for data in state.data))))


def run_app(session: str | None = None, replay: bool = False, run: int | None = None) -> None:
    """Opens the app. A session that exists is shown and added to; with `replay`, one of its runs is played."""
    path = opening = None
    if session is not None:
        try:
            opening = OpenRun(locations.existing(session), run, "replay" if replay else "show")
        except InputError:
            if replay:
                raise
            path = locations.path_of(session)
    sys.setswitchinterval(_SWITCH_INTERVAL)
    background.defer_collections()
    app = Workbench(path, opening)
    try:
        app.run()
    finally:
        farewell = app.app_state.how_to_return()
        app.app_state.close()
    print(printable(farewell), end="")
    if app.return_code:
        raise SystemExit(app.return_code)
