"""A transfer matrix: a row for each judge and data set, a column for each phrase."""

from collections.abc import Sequence
from functools import partial

from textual.binding import Binding
from textual.content import Content

from workbench.experiments.transfer.result import Cell as TransferCell
from workbench.report.wording import number, percent
from workbench.tui.widgets.marks import MUTED, fit, line
from workbench.tui.widgets.rows import Cell, Column, Rows

Row = tuple[TransferCell, ...]

_NARROWEST, _WIDEST = 16, 34  # a phrase's column
_FULL_HEAT = 0.3  # the share of the scale that gets the strongest colour
_DEVIATIONS_IN_A_SCALE = 5


def _figure(cell: TransferCell) -> Content:
    found = cell.comparison
    if found is None:
        return line("no figure" if cell.note else "·", MUTED)
    scaled = found.share_of_scale is not None
    size = percent(found.share_of_scale) if scaled else f"{number(found.in_deviations)}sd"
    low, high = found.shift.low, found.shift.high
    clear = low is not None and high is not None and not low <= 0 <= high
    shift = line(number(found.shift.value, signed=True), "bold" if clear else "")
    return Content.assemble(shift, " " if clear else "?", size.rjust(5), "*" if cell.source else " ")


def _heat(cell: TransferCell) -> str:
    found = cell.comparison
    if found is None:
        return "on $surface"
    size = found.share_of_scale or (found.in_deviations or 0) / _DEVIATIONS_IN_A_SCALE
    return f"on {'$accent' if size > 0 else '$primary'} {round(6 + 44 * min(abs(size) / _FULL_HEAT, 1))}%"


class HeatMap(Rows[Row]):
    BINDINGS = [Binding("left", "across(-1)", show=False), Binding("right", "across(1)", show=False)]

    def __init__(self) -> None:
        super().__init__((), self._row_cells, title="Shift, and its share of the scale")
        self.border_subtitle = "* found here · ? not clear of zero"
        self._column = 0
        self._visible = range(0)

    @property
    def shows_cursor(self) -> bool:
        return False  # a cell is marked instead

    @property
    def cell(self) -> TransferCell | None:
        return self.current[self._column] if self.current else None

    def show_cells(self, cells: Sequence[TransferCell]) -> None:
        rows: dict[tuple[str, str], list[TransferCell]] = {}
        for cell in cells:
            rows.setdefault((cell.name or cell.judge, cell.data), []).append(cell)
        self.items = [tuple(row) for row in rows.values()]
        self._arrange()

    def _arrange(self) -> None:
        """As many phrases as fit, with the highlighted one among them."""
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

    def _row_cells(self, row: Row) -> Sequence[Cell]:
        return row[0].name or row[0].judge, row[0].data, *(partial(self._drawn, row[p]) for p in self._visible)

    def _drawn(self, cell: TransferCell, width: int) -> Content:
        figure = _figure(cell)
        inner = fit(figure.pad_left(max(0, width - 2 - figure.cell_length) // 2), width - 2)
        ends = ("▸", "◂") if cell is self.cell else "  "
        return Content.assemble(ends[0], inner, ends[1]).stylize_before(_heat(cell))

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
