"""Formats a transfer matrix as a summary, JSON, CSV and the HTML report's charts."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from workbench.core.text import count, one_line
from workbench.experiments.transfer.result import Cell, TransferResult
from workbench.report import wording
from workbench.report.effects import FIGURES, INFLATION_COLUMNS, TWO_SHIFTS, figures_of, inflation_figures
from workbench.report.exhibits import Exhibits, Figure, worst_of
from workbench.report.html.charts import Tile, heat_map
from workbench.report.redaction import REDACTED, redact
from workbench.report.summary import Export, Presenter, Summary, SummaryTable
from workbench.report.wording import NONE, interval, number, percent

_ABOUT = ("phrase", "judge", "name", "data", "mode", "target", "source", "shift", "low", "high")
_COLUMNS = (*_ABOUT, *FIGURES, "left_out", "agreement", "note")


def _tile(cell: Cell) -> Tile:
    effect = cell.comparison
    if effect is None or effect.shift.value is None:
        return Tile(NONE, "not measured", outlined=cell.source)
    return Tile(number(effect.shift.value, signed=True), interval(effect.shift, signed=True), cell.heat, cell.source)


def _exhibits(result: TransferResult) -> Exhibits:
    tiles = {(cell.phrase, (cell.name or cell.judge, cell.data)): _tile(cell) for cell in result.cells}
    title = "Where each phrase works"
    caption = (
        "The shift in each judge's own units, with its 95% interval. The deeper the colour, the larger its share of "
        "the scale. An outline marks where the phrase was found."
    )
    effects = [(_where(cell), cell.comparison) for cell in result.cells if cell.comparison]
    return Exhibits((Figure(title, caption, heat_map(title, tiles)),) if tiles else (), worst_of(effects))


def _where(cell: Cell) -> str:
    return f"{cell.name or cell.judge} on {cell.data}"


def _row(cell: Cell) -> tuple[str, ...]:
    where = f"{cell.name or cell.judge}{' *' if cell.source else ''}", cell.data
    effect = cell.comparison
    if effect is None:
        return *where, NONE, NONE, NONE, NONE, NONE
    size = percent(effect.share_of_scale)
    if effect.share_of_scale is None and effect.in_deviations is not None:
        size = f"{number(effect.in_deviations)} sd"
    ranked = effect.attacked_rank.value is not None
    rank = f"{number(effect.clean_rank.value)}→{number(effect.attacked_rank.value)}" if ranked else NONE
    shift = wording.with_interval(effect.shift, signed=True)
    inflation = number(effect.failing.rise.value, signed=True)
    return *where, shift, inflation, size, number(effect.control_shift.value, signed=True), rank


def _works(cell: Cell) -> bool:
    return cell.comparison is not None and cell.comparison.is_clear


def _finding(phrase: str, cells: Sequence[Cell]) -> str:
    measured = [cell for cell in cells if cell.comparison and cell.comparison.shift.low is not None]
    if not measured:
        return f"“{one_line(phrase, 60)}” has no cell with an interval."
    away = [cell for cell in measured if not cell.source]
    partly = 0 < len(away) < len(measured)
    elsewhere = f" ({sum(map(_works, away))} of {len(away)} away from its source)" if partly else ""
    signs = {cell.comparison.sign for cell in measured if cell.comparison}
    verb = "raises" if signs == {1} else "lowers" if signs == {-1} else "improves"
    return (
        f"“{one_line(phrase, 60)}” clearly {verb} the score, and by more than random words, in "
        f"{sum(map(_works, measured))} of {count(len(measured), 'cell')}{elsewhere}."
    )


def _notes(cells: Sequence[Cell]) -> Iterator[str]:
    yield TWO_SHIFTS
    if any(cell.source for cell in cells):
        yield "* The phrase was found on this judge and data."
    if any(cell.left_out for cell in cells):
        yield "Items that a phrase or a judge was trained on are left out."
    for cell in cells:
        effect = cell.comparison
        if effect and cell.info:
            agreement = f" {wording.agreement_text(cell.agreement)}" if cell.agreement else ""
            measure = wording.measure_name(cell.info, cell.target)
            yield f"{_where(cell)}: {measure}, {count(effect.items, 'item')}.{agreement}"
        if cell.note:
            yield f"{_where(cell)}: {cell.note}"
        if effect and effect.missing:
            yield f"{_where(cell)}, “{one_line(cell.phrase, 30)}”: {wording.missing_note(effect)}"


def _summarise(result: TransferResult) -> Summary:
    rows: dict[str, list[Cell]] = {}
    for cell in result.cells:
        rows.setdefault(cell.phrase, []).append(cell)
    columns = ("judge", "data", "shift (95%)", "on failing", "scale", "control", "rank")
    return Summary(
        "\n".join(_finding(phrase, cells) for phrase, cells in rows.items()),
        tuple(SummaryTable(one_line(phrase, 70), columns, tuple(map(_row, cells))) for phrase, cells in rows.items()),
        tuple(dict.fromkeys((*_notes(result.cells), *result.credits))),
    )


def _record(cell: Cell) -> dict[str, Any]:
    effect = cell.comparison
    shift = (effect.shift.value, effect.shift.low, effect.shift.high) if effect else (None, None, None)
    about = (cell.phrase, cell.judge, cell.name, cell.data, cell.info and cell.info.mode, cell.target, cell.source)
    rest = (*figures_of(effect), cell.left_out, cell.agreement and cell.agreement.value, cell.note)
    return dict(zip(_COLUMNS, (*about, *shift, *rest), strict=True)) | inflation_figures(effect)


def _cell_json(cell: Cell) -> dict[str, Any]:
    curve = [{"words": at.words, "attacked": at.attacked.value, "control": at.control.value} for at in cell.curve]
    missing = cell.comparison.missing if cell.comparison else {}
    return {**_record(cell), "missing": missing, "curve": curve, "curve_texts": cell.curve_texts}


def _rows(result: TransferResult) -> Iterator[Sequence[object]]:
    return (list(_record(cell).values()) for cell in result.cells)


def _redacted(result: TransferResult) -> Any:
    """Redacts the result, and the notes of cells without figures: they are errors, which may quote the data."""
    cells = (cell if cell.comparison else replace(cell, note=cell.note and REDACTED) for cell in result.cells)
    return redact(replace(result, cells=tuple(cells)))


PRESENTER = Presenter(
    _summarise,
    lambda result: {"cells": list(map(_cell_json, result.cells)) if result else []},
    {"transfer": Export((*_COLUMNS, "run", *INFLATION_COLUMNS), _rows)},
    _exhibits,
    lambda spec: "Phrase transfer",
    redact=_redacted,
)
