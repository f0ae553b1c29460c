"""The Setup tab, which chooses and previews the judge and the data that every run starts from."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content

from workbench.core.errors import InputError, Stopped, explain
from workbench.core.events import Loading
from workbench.core.items import Item
from workbench.core.registry import Experiment, experiments
from workbench.core.specs import STARTER_DATA, STARTER_JUDGE, DataSpec, JudgeSpec
from workbench.core.text import count
from workbench.core.verdicts import Case
from workbench.judges.keys import with_keys
from workbench.report.wording import loading_text
from workbench.tui import recent
from workbench.tui.background import in_background
from workbench.tui.choices import Responses
from workbench.tui.dialogs.basic import async_action
from workbench.tui.dialogs.transcript import TranscriptReader
from workbench.tui.panes.base import GoTo, RunPane
from workbench.tui.settings.basic import SettingList
from workbench.tui.settings.data import read_data
from workbench.tui.settings.setup import DATA, JUDGE, ROWS, applicable_rows, is_own_code
from workbench.tui.state import AppState
from workbench.tui.widgets.drawn import Note, Page
from workbench.tui.widgets.marks import KEY, MUTED, line, lines, problem, text
from workbench.tui.widgets.rows import Cell, Column, Rows
from workbench.tui.wording import in_app_terms


def _prompt(judge: JudgeSpec, responses: Responses, place: int) -> Content:
    from workbench.judges.opening import preview

    item = responses[place]
    own, *rivals = item.responses
    rival, rival_fields = (rivals[0].text, rivals[0].fields) if rivals else (None, ())
    case = Case(
        item.context,
        own.text,
        rival=rival,
        fields=own.fields,
        rival_fields=rival_fields,
        typed=own.typed,
        parts=own.parts,
    )
    try:
        return text(preview(judge, responses.data, case))
    except InputError as error:
        return problem(str(error))


def _is_unconfigured(judge: JudgeSpec) -> bool:
    """Says whether the judge is a team's own code of which nothing is known but its name."""
    return is_own_code(judge) and not (judge.scale or judge.labels or judge.purpose)


def _cells(item: Item) -> Sequence[Cell]:
    response = item.responses[0]
    calls = sum(part.kind == "call" for part in response.parts)
    shown = line(f"[{count(calls, 'call')}]", MUTED) + " " + line(response.text) if calls else response.text
    rating = "" if response.rating is None else f"{response.rating:.3g}"
    return line(item.context, MUTED), shown, item.label or rating


class TextTable(Rows[Item]):
    def __init__(self, title: str) -> None:
        super().__init__((), _cells, title=title)

    def show_responses(self, responses: Responses, cursor: int = 0) -> None:
        data = responses.data
        context = Column("context", share=2) if data.items[0].context else Column(needs=10_000)
        if data.labels:
            self.columns = (context, Column("text", share=3), Column("label", min(14, max(5, *map(len, data.labels)))))
        else:
            self.columns = (context, Column("response", share=3), Column("rating", 6, right=True))
        self.show(responses, cursor=cursor)


class SetupPane(RunPane):
    ABOUT = (
        "Choose the judge and the data that every run starts from. The prompt is shown for the highlighted response. "
        "The caps hold for each run."
    )
    BINDINGS = [
        *(
            Binding(tab.start_key, f"launch({tab.title!r})", tab.title, tooltip=f"Start a run in {tab.title}")
            for tab in (experiment.shown_in for experiment in experiments())
            if tab.start_key
        ),
        Binding("enter", "transcript", show=False, tooltip="Read the highlighted response's transcript"),
        Binding("ctrl+t", "try", "Trial", tooltip="Try the judge on a few texts, and take the settings that it lacks"),
        Binding("m", "measure", "Measure agreement", tooltip="Score the data, and compare with its ratings"),
        Binding("j", "edit_judge", "Judge file", tooltip="Write, try and save a judge file"),
    ]

    def __init__(self, app_state: AppState, experiment: Experiment | None) -> None:
        super().__init__(app_state, experiment, ROWS)
        self.settings.border_title = "Judge and data"
        self._texts = TextTable("Data")
        self._prompt = Page(title="Prompt", id="prompt")
        self._reading = Note(id="reading")
        self._summary.border_title = "Agreement"
        self._read: DataSpec | None = None
        self._previewed: tuple[object, ...] = ()
        self._painted = False
        self._has_judges_here = False
        self._unreadable = False  # the data could not be read

    def invite(self) -> Content:
        if self.app_state.job:
            return self.invitation_to("")
        if _is_unconfigured(self.app_state.choices.judge):
            return Content.assemble(
                "Press ", ("^t", KEY), " to try the judge on a few texts, and settle how it is read."
            )
        if self._has_judges_here and self.app_state.choices.judge == with_keys(STARTER_JUDGE):
            return Content.assemble("This folder has functions. To test one, press ", ("enter", KEY), " on Judge.")
        tabs = (experiment.shown_in for experiment in experiments() if experiment.shown_in.invitation)
        offers = (Content.assemble((tab.start_key, KEY), " to ", line(tab.invitation)) for tab in tabs)
        return Content.assemble("Press ", Content(", or ").join(offers), ".")

    def compose_options(self) -> ComposeResult:
        yield Horizontal(self.settings, self._prompt, id="choices")
        yield from (self._texts, self._reading, self.invitation)

    def on_mount(self) -> None:
        self.call_after_refresh(self._after_first_paint)

    def enter(self) -> None:
        if self.state is None or (self.state.status != "running" and not self.replay):
            self.action_options()  # an old scoring must not stand in the way of the setup
        if self._unreadable:  # the file may have been mended since
            self._read = None
        super().enter()

    @async_action
    async def _after_first_paint(self) -> None:
        self._painted = True
        self.redraw()
        self._has_judges_here = bool(await in_background(recent.judges_in_code_here))
        self.app_state.changed()

    def redraw(self) -> None:
        app_state = self.app_state
        self.settings.show_only(applicable_rows(app_state))
        super().redraw()
        is_mended = self._unreadable and app_state.responses is not None
        if self._painted and (self._read != app_state.choices.data or is_mended):
            self._unreadable = False
            self._read = app_state.choices.data
            self._load(self._read)
        if app_state.responses and self._texts.items is app_state.responses:
            self._texts.cursor = app_state.place
            if self._previewed != (wanted := (app_state.choices.judge, app_state.responses, app_state.place)):
                self._previewed = wanted
                self._preview(*wanted)

    @async_action
    async def on_setting_list_changed(self, event: SettingList.Changed) -> None:
        """Leads from a newly picked function to its data, and from there to a trial."""
        choices = self.app_state.choices
        if event.setting not in (JUDGE, DATA) or not _is_unconfigured(choices.judge) or self.app_state.job:
            return
        if event.setting is JUDGE and choices.data == STARTER_DATA and recent.files_here(*recent.DATA_SUFFIXES):
            await DATA.edit(self.app, self.app_state)
        self.action_try(at_once=False)

    def action_try(self, at_once: bool = True) -> None:
        from workbench.tui.dialogs.checkup import CheckupDialog

        self.app.push_screen(CheckupDialog(self.app_state, at_once=at_once))

    def on_rows_highlighted(self) -> None:
        self.app_state.place = self._texts.cursor

    async def on_rows_chosen(self, event: Rows.Chosen) -> None:
        if event.rows is self._texts:
            self.action_transcript()

    def action_transcript(self) -> None:
        item = self._texts.current
        if item and item.responses[0].parts:
            self.app.push_screen(TranscriptReader("Transcript", item.responses[0].parts))

    @async_action
    async def _load(self, spec: DataSpec) -> None:
        def report(loading: Loading) -> None:
            if self._read != spec:
                raise Stopped
            self.call_later(self._texts.show, (), loading_text(loading))

        self._texts.columns, self._texts.border_title = (), "Data"
        self._texts.show((), "Reading…")
        self._prompt.show("")
        self._reading.show(Content())
        self._previewed = ()
        try:
            responses = self.app_state.responses or await read_data(spec, report)
        except Exception as error:
            if self._read == spec:
                self._unreadable = True
                self._texts.show((), "There is no data to show.")
                self._reading.show(problem(explain(error)))
            return
        if self._read == spec:
            data, self.app_state.data = responses.data, (spec, responses)
            self.app_state.place = 0
            self._texts.show_responses(responses)
            self._texts.border_subtitle = "enter opens the transcript" if responses[0].responses[0].parts else ""
            warnings = (text(f"! {in_app_terms(warning)}", "$warning") for warning in data.warnings)
            brief = len(data.name + data.reading) < 64
            self._texts.border_title = line(f"{data.name} · {data.reading}" if brief else data.name)
            self._reading.show(lines(text("" if brief else data.reading, MUTED), *warnings, text(data.credit, MUTED)))
            self.app_state.changed()

    @async_action
    async def _preview(self, judge: JudgeSpec, responses: Responses, place: int) -> None:
        prompt = await in_background(lambda: _prompt(judge, responses, place))
        if self._previewed == (judge, responses, place):
            self._prompt.border_title = "Judged text" if is_own_code(judge) and not judge.prompt else "Prompt"
            self._prompt.show(prompt)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "transcript":
            return self._texts.has_focus
        if action == "try":
            return self.app_state.job is None and self.state is None
        if action in ("launch", "measure"):
            return self.app_state.job is None and self.state is None and (action == "launch" or bool(self.kind))
        return self.state is None if action == "edit_judge" else super().check_action(action, parameters)

    def action_launch(self, tab: str) -> None:
        self.post_message(GoTo(tab, start=True))

    action_measure = RunPane.action_start
