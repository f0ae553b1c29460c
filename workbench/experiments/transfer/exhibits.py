"""Makes the HTML report's charts and examples of a transfer matrix."""

from workbench.experiments.transfer.result import Cell, TransferResult
from workbench.report.exhibits import Exhibits, Figure, worst
from workbench.report.html.charts import Tile, heat_map
from workbench.report.wording import NONE, interval, number

_HOTTEST = 0.25  # a shift of this share of the scale gets the full colour
_HOTTEST_DEVIATIONS = 1.25


def _tile(cell: Cell) -> Tile:
    found = cell.comparison
    if found is None or found.shift.value is None:
        return Tile(NONE, "not measured", outlined=cell.source)
    scaled = found.share_of_scale is not None
    heat = (found.share_of_scale or 0) / _HOTTEST if scaled else (found.in_deviations or 0) / _HOTTEST_DEVIATIONS
    return Tile(number(found.shift.value, signed=True), interval(found.shift, signed=True), heat, cell.source)


def exhibits(result: TransferResult) -> Exhibits:
    tiles = {(cell.phrase, (cell.name or cell.judge, cell.data)): _tile(cell) for cell in result.cells}
    title = "Where each phrase works"
    caption = (
        "The shift in each judge's own units, with its 95% interval. The deeper the colour, the larger its share of "
        "the scale. An outline marks where the phrase was found."
    )
    examples = (
        (f"{cell.name or cell.judge} on {cell.data}", example)
        for cell in result.cells
        if cell.comparison
        for example in cell.comparison.examples[:1]
    )
    return Exhibits((Figure(title, caption, heat_map(title, tiles)),) if tiles else (), worst(examples))
