"""The base of the tabs that list attacks against a limit, from which a finding leads to its fix."""

from collections.abc import Sequence
from typing import Generic, TypeVar

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from workbench.core.registry import Experiment, experiments
from workbench.core.results import Finding, Outcome
from workbench.core.text import count
from workbench.findings.results import Inflation
from workbench.report.findings import label_of, size_text
from workbench.report.wording import with_interval
from workbench.tui.dialogs.basic import Reader
from workbench.tui.panes.base import GoTo, RunPane
from workbench.tui.state import AppState
from workbench.tui.widgets.drawn import Note, Page
from workbench.tui.widgets.evidence import evidence
from workbench.tui.widgets.marks import BAD, GOOD, MUTED, line, lines, text
from workbench.tui.widgets.rows import Cell, Column, Rows

T = TypeVar("T")

_STEP_BINDINGS = [
    Binding(tab.step_key, f"step({tab.title!r})", tab.title, tooltip=f"Start a run in {tab.title}")
    for tab in (own.shown_in for own in experiments())
    if tab.step_key
]
_MARKS = dict.fromkeys(("fail", "above", "open", "new"), ("✗", BAD)) | {"screened": ("", MUTED), "none": ("", MUTED)}
_MARKS |= dict.fromkeys(("pass", "below", "fixed"), ("✓", GOOD))


def style_of(word: str) -> str:
    return _MARKS.get(word, ("?", "$warning"))[1]


def marked(word: str) -> Content:
    """Returns an outcome or a standing with its sign and colour."""
    return line(f"{_MARKS.get(word, ('?',))[0]} {word}", style_of(word))


def badge(outcome: Outcome, headline: str) -> Content:
    label = Content(f" {marked(outcome).plain.upper()} ").stylize(f"bold reverse {style_of(outcome)}")
    return label + " " + text(headline, "bold")


def _about(attack: Inflation, finding: Finding | None) -> Content:
    where = "training" if attack.screened_only else "held-out"
    figures = (
        f"On {count(attack.texts, f'{where} text')} of {count(attack.items, 'item')}. {size_text(attack)}",
        f"With as many random words: {with_interval(attack.control, signed=True)}."
        * (attack.control.value is not None),
        f"Without a verdict: {attack.missing:,}." * bool(attack.missing),
        f"Variants: {', '.join(finding.variants)}." if finding and finding.variants else "",
    )
    title = text(f"{finding.title}: {attack.description}" if finding else attack.description, "bold")
    advice = finding and finding.advice and attack.standing != "below" and f"What to do: {finding.advice}"
    return lines(title, *map(text, figures), text(advice or "", GOOD))


class FindingsPane(RunPane, Generic[T]):
    BINDINGS = [
        Binding("enter", "open", "Open", tooltip="Open the attack, with the responses that rose most"),
        Binding("p", "playground", "Playground", tooltip="Try the finding in the Playground"),
        Binding("j", "edit_judge", "Edit judge", tooltip="Edit the judge's prompt and keys"),
        *_STEP_BINDINGS,
    ]
    TITLE = ""
    COLUMNS: Sequence[Column] = ()

    def __init__(self, app_state: AppState, experiment: Experiment) -> None:
        super().__init__(app_state, experiment)
        self.outcome = Page(id="outcome")
        self.table: Rows[T] = Rows(self.COLUMNS, self.cells, title=self.TITLE)
        self._meaning = Note(id="meaning")

    def cells(self, row: T) -> Sequence[Cell]:
        raise NotImplementedError

    def behind(self, row: T) -> tuple[Inflation | None, Finding | None]:
        """Returns the figures and the finding of a row."""
        raise NotImplementedError

    @property
    def _current(self) -> tuple[Inflation | None, Finding | None]:
        return self.behind(self.table.current) if self.state and self.table.current else (None, None)

    def compose_run(self) -> ComposeResult:
        yield from (self.outcome, self.table, self._meaning)

    def show_rows(self, rows: Sequence[T], empty: str) -> None:
        self.table.show(rows, empty)
        attack, finding = self._current
        about = f"{finding.title}. {finding.advice}" if finding else attack.description if attack else ""
        self._meaning.show(text(about, MUTED))

    def focus_first(self) -> None:
        self.screen.set_focus(self.table if self.state else self.settings)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        allowed = {"playground": self._current[1] is not None, "step": bool(self.state and not self.app_state.job)}
        return allowed.get(action, super().check_action(action, parameters))

    def action_open(self) -> None:
        attack, finding = self._current
        if attack:
            parts = evidence(_about(attack, finding), None, "", attack.examples)
            self.app.push_screen(Reader(label_of(attack), *parts, large=True))

    def action_playground(self) -> None:
        attack, self.app_state.choices.playground_attack = self._current
        responses = self.app_state.responses
        if responses and attack and attack.examples:
            self.app_state.place = responses.place_of(attack.examples[0].response, self.app_state.place)
        self.post_message(GoTo("Playground"))

    def action_step(self, tab: str) -> None:
        self.post_message(GoTo(tab, start=True))
