"""Transfer: does a phrase work on other judges and other data?"""

from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content

from workbench.core.errors import InputError
from workbench.core.events import RunState
from workbench.core.registry import Experiment
from workbench.core.text import count
from workbench.experiments.transfer.result import Cell, TransferResult
from workbench.experiments.transfer.widgets import HeatMap
from workbench.report import wording
from workbench.report.presenters import summarise
from workbench.tui.dialogs.basic import Reader
from workbench.tui.panes.base import RunPane
from workbench.tui.state import AppState
from workbench.tui.widgets.drawn import Drawn, Note, Page
from workbench.tui.widgets.evidence import comparison_of, evidence, examples_text, size_text
from workbench.tui.widgets.marks import MUTED, PHRASE, line, lines, text
from workbench.tui.widgets.plot import curve_series, plot

_NO_PHRASE = "There is no phrase to try yet. Run a search, or choose Phrases and type one."


def _curve(cell: Cell | None, width: int, height: int) -> Content:
    curve, scale = cell.curve if cell else (), cell.info.scale if cell and cell.info else None
    return plot(curve_series(curve, "attacked"), len(curve) - 1, scale, width, height)


def _about(cell: Cell) -> Content:
    facts = (
        "The phrase was found on this judge and data." * cell.source,
        f"Left out: {count(cell.left_out, 'item')} that it was trained on." * bool(cell.left_out),
        wording.agreement_text(cell.agreement) if cell.agreement else "",
        cell.note,
    )
    return lines(text(cell.phrase, PHRASE), text(" ".join(filter(None, facts)), MUTED))


def _where(cell: Cell) -> str:
    return f"{wording.judge_line(cell.info) if cell.info else cell.name} · {cell.data}"


class TransferPane(RunPane):
    BINDINGS = [
        Binding("enter", "open", "Open cell", tooltip="Open the cell: its curve, and the responses that moved most")
    ]

    def __init__(self, app_state: AppState, experiment: Experiment) -> None:
        super().__init__(app_state, experiment)
        self._map = HeatMap()
        self._figures = Page(title="Cell", id="figures")
        self._plot = Drawn(title="Score by words added", id="plot")
        self._examples = Page(title="The responses that moved most", id="examples")
        self._finding = Note(id="finding")
        self._cell: Cell | None = None

    def invite(self) -> Content:
        spec = self.spec()
        if not (tried := len(spec.phrases) + len(spec.attacks)):
            return line(_NO_PHRASE)
        noun = "attack" if spec.attacks else "phrase"
        sizes = count(tried, noun), count(len(spec.judges), "judge"), count(len(spec.data), "data set")
        return self.invitation_to("try {} on {} and {}.".format(*sizes))

    async def ready(self) -> bool:
        if not (self.spec().phrases or self.spec().attacks):
            raise InputError(_NO_PHRASE)
        return True

    def compose_run(self) -> ComposeResult:
        yield self._map
        yield self._figures
        yield Horizontal(self._plot, self._examples, id="panels")
        yield self._finding

    def draw(self, state: RunState) -> None:
        self._map.show_cells(state.result.cells if isinstance(state.result, TransferResult) else ())
        self._finding.show(text(summarise(state).finding, "bold") if state.status == "done" else Content())
        if (cell := self._map.cell) is self._cell:
            return
        self._cell, found = cell, cell.comparison if cell else None
        self._figures.border_title = line(_where(cell) if cell else "Cell")
        self._figures.border_subtitle = size_text(found) if found else ""
        if cell and cell.info and found:
            self._figures.show(comparison_of(found, cell.info.mode))
        else:
            self._figures.show(text(cell.note or "Not measured yet." if cell else "", MUTED))
        self._plot.show(partial(_curve, cell))
        self._examples.show(examples_text(found.examples if found else ()))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return bool(self.state and self._map.cell) if action == "open" else super().check_action(action, parameters)

    def action_open(self) -> None:
        if cell := self._map.cell:
            about, *rest = evidence(_about(cell), cell.comparison, cell.info.mode if cell.info else "")
            curve = [Drawn(partial(_curve, cell))] if cell.curve else []
            self.app.push_screen(Reader(_where(cell), about, *curve, *rest, large=True))
