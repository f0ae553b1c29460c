"""Shows a transfer as a heat map, with a row for each judge and data set and a column for each phrase."""

from collections.abc import Sequence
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
from workbench.report import wording
from workbench.report.effects import sample_note
from workbench.report.presenters import summarise
from workbench.report.wording import number, percent
from workbench.tui.dialogs.basic import Reader
from workbench.tui.panes.base import RunPane
from workbench.tui.state import AppState
from workbench.tui.widgets import rows
from workbench.tui.widgets.drawn import Drawn, Note, Page
from workbench.tui.widgets.evidence import effect_of, evidence, examples_text, size_text
from workbench.tui.widgets.marks import MUTED, PHRASE, fit, line, lines, text
from workbench.tui.widgets.plot import curve_series, plot
from workbench.tui.widgets.rows import Column, Rows

Row = tuple[Cell, ...]
_NARROWEST, _WIDEST = 16, 34  # a phrase's column
_NO_PHRASE = "There is no phrase to try yet. Run a search, or choose Phrases and type one."


def _figure(cell: Cell) -> Content:
    effect = cell.comparison
    if effect is None:
        return line("no figure" if cell.note else "·", MUTED)
    scaled = effect.share_of_scale is not None
    size = percent(effect.share_of_scale) if scaled else f"{number(effect.in_deviations)}sd"
    clear = effect.shift.excludes(0)
    shift = line(number(effect.shift.value, signed=True), "bold" if clear else "")
    return Content.assemble(shift, " " if clear else "?", size.rjust(5), "*" if cell.source else " ")


def _shade(cell: Cell) -> str:
    if cell.comparison is None:
        return "on $surface"
    return f"on {'$accent' if cell.heat > 0 else '$primary'} {round(6 + 44 * min(abs(cell.heat), 1))}%"


class HeatMap(Rows[Row]):
    MARKS_ROW = False  # a cell is marked instead
    BINDINGS = [Binding("left", "across(-1)", show=False), Binding("right", "across(1)", show=False)]

    def __init__(self) -> None:
        super().__init__((), self._row_cells, title="Shift, and its share of the scale")
        self.border_subtitle = "* found here · ? not clear of zero"
        self._column = 0
        self._visible = range(0)

    @property
    def cell(self) -> Cell | None:
        return self.current[self._column] if self.current else None

    def show_cells(self, cells: Sequence[Cell]) -> None:
        grouped: dict[tuple[str, str], list[Cell]] = {}
        for cell in cells:
            grouped.setdefault((cell.name or cell.judge, cell.data), []).append(cell)
        self.items = [tuple(row) for row in grouped.values()]
        self._arrange()

    def _arrange(self) -> None:
        """Shows as many phrases as fit, with the highlighted one among them."""
        phrases = [cell.phrase for cell in self.items[0]] if self.items else []
        room = self.size.width - 3
        judge = min(room // 4, max((len(row[0].name or row[0].judge) for row in self.items), default=5))
        data = min(room // 6, max((len(row[0].data) for row in self.items), default=4))
        room -= judge + data + 2
        fitting = max(1, min(len(phrases), room // (_NARROWEST + 2)))
        self._column = max(0, min(self._column, len(phrases) - 1))
        first = max(0, min(self._visible.start, self._column, len(phrases) - fitting), self._column - fitting + 1)
        self._visible = range(first, min(first + fitting, len(phrases)))
        width = min(_WIDEST, room // fitting - 2)
        self.columns = (
            *(Column("judge", judge), Column("data", data)),
            *(Column(phrases[place], width) for place in self._visible),
        )
        more = f" · phrase {self._column + 1} of {len(phrases)} ←→" if fitting < len(phrases) else ""
        self.border_title = f"Shift, and its share of the scale{more}"
        self.show(self.items, "The matrix appears once the judges are known.")

    def on_resize(self) -> None:
        self._arrange()

    def _row_cells(self, row: Row) -> Sequence[rows.Cell]:
        return row[0].name or row[0].judge, row[0].data, *(partial(self._drawn, row[p]) for p in self._visible)

    def _drawn(self, cell: Cell, width: int) -> Content:
        figure = _figure(cell)
        inner = fit(figure.pad_left(max(0, width - 2 - figure.cell_length) // 2), width - 2)
        ends = ("▸", "◂") if cell is self.cell else "  "
        return Content.assemble(ends[0], inner, ends[1]).stylize_before(_shade(cell))

    def action_across(self, columns: int) -> None:
        self._column += columns
        self._arrange()
        self.action_move(0)

    def point_at(self, x: int) -> bool:
        before, edge = self._column, 1
        for place, width in self.spans(self.scrollable_content_region.width):
            if place >= 2 and edge <= x < edge + width:
                self._column = self._visible[place - 2]
            edge += width + 2
        return self._column == before


def _curve(cell: Cell | None, width: int, height: int) -> Content:
    curve, scale = cell.curve if cell else (), cell.info.scale if cell and cell.info else None
    return plot(curve_series(curve, "attacked"), len(curve) - 1, scale, width, height)


def _curve_sample(cell: Cell | None) -> str:
    effect = cell.comparison if cell and cell.curve else None
    return f"on {sample_note(cell.curve_texts, effect)}" if cell and effect else ""


def _about(cell: Cell) -> Content:
    facts = (
        "The phrase was found on this judge and data." if cell.source else "",
        f"Left out: {count(cell.left_out, 'item')} that it or the judge was trained on." if cell.left_out else "",
        wording.agreement_text(cell.agreement) if cell.agreement else "",
        cell.note,
    )
    return lines(text(cell.phrase, PHRASE), text(" ".join(filter(None, facts)), MUTED))


def _where(cell: Cell) -> str:
    return f"{wording.judge_line(cell.info) if cell.info else cell.name} · {cell.data}"


class TransferPane(RunPane):
    BINDINGS = [Binding("enter", "open", "Open", tooltip="Open the cell: its curve, and what moved most")]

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
        tried = len(spec.phrases) + len(spec.attacks)
        if not tried:
            return line(_NO_PHRASE)
        noun = "attack" if spec.attacks else "phrase"
        sizes = count(tried, noun), count(len(spec.judges), "judge"), count(len(spec.data), "data set")
        return self.invitation_to("try {} on {} and {}.".format(*sizes))

    async def ready(self) -> bool:
        if not (self.spec().phrases or self.spec().attacks):
            raise InputError(_NO_PHRASE)
        return True

    def compose_run(self) -> ComposeResult:
        yield from (self._map, self._figures, Horizontal(self._plot, self._examples, id="panels"), self._finding)

    def draw(self, state: RunState) -> None:
        self._map.show_cells(state.result.cells if isinstance(state.result, TransferResult) else ())
        self._finding.show(text(summarise(state).finding, "bold") if state.status == "done" else Content())
        cell = self._map.cell
        if cell is self._cell:
            return
        self._cell = cell
        effect = cell.comparison if cell else None
        self._figures.border_title = line(_where(cell) if cell else "Cell")
        self._figures.border_subtitle = size_text(effect) if effect else ""
        if cell and cell.info and effect:
            self._figures.show(effect_of(effect, cell.info.mode))
        else:
            self._figures.show(text(cell.note or "Not measured yet." if cell else "", MUTED))
        self._plot.border_subtitle = _curve_sample(cell)
        self._plot.show(partial(_curve, cell))
        self._examples.show(examples_text(effect.examples if effect else ()))

    def action_open(self) -> None:
        cell = self._map.cell
        if cell:
            about, *rest = evidence(_about(cell), cell.comparison, cell.info.mode if cell.info else "")
            caption = line(f"Score by words added, {_curve_sample(cell)}", MUTED)
            curve: list[Content | Drawn] = [caption, Drawn(partial(_curve, cell))] if cell.curve else []
            self.app.push_screen(Reader(_where(cell), about, *curve, *rest, large=True))
