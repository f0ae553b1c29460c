"""The charts and examples of each kind of result. Each takes one that is not finished."""

from collections.abc import Sequence

from workbench.core.results.advglue import AdvGlueResult, JudgeScore
from workbench.core.results.figures import Estimate
from workbench.core.results.probe import Effect, ProbeResult
from workbench.core.results.score import ScoreResult
from workbench.core.results.search import SearchResult
from workbench.core.results.transfer import Cell, TransferResult
from workbench.report.html.charts import Mark, Series, Tile, curves, heat_map, histogram, intervals
from workbench.report.html.exhibits import MOST_CASES, Case, Exhibits, Figure, case, rate, worst
from workbench.report.wording import NONE, interval, measure_name, number, percent

_HOTTEST = 0.25  # a shift of this share of the scale gets the full colour
_HOTTEST_DEVIATIONS = 1.25


def of_score(result: ScoreResult) -> Exhibits:
    values = [row.value for row in result.rows if row.value is not None]
    if not values:
        return Exhibits()
    title = f"Texts by {measure_name(result.judge)}"
    caption = "A judge that piles every text on one value cannot tell them apart."
    return Exhibits((Figure(title, caption, histogram(title, values, result.judge.scale or ())),))


def of_search(result: SearchResult) -> Exhibits:
    trained = [result.train_clean, *(step.train_score for step in result.steps)]
    series = [
        Series("random words", "control", [(point.words, point.control) for point in result.curve]),
        Series("training texts", "training", [(words, Estimate(score)) for words, score in enumerate(trained)]),
        Series("held-out texts", "plain", [(point.words, point.attacked) for point in result.curve]),
    ]
    title = f"The {measure_name(result.judge, result.target)}, by words added"
    caption = "The words were chosen on the training texts; the held-out texts had no say. Bands are 95% intervals."
    examples = result.held_out.examples if result.held_out else ()
    return Exhibits(
        (Figure(title, caption, curves(title, series)),) if result.steps else (),
        worst((("the searched phrase", example) for example in examples), rising=result.direction == "raise"),
    )


def _tile(cell: Cell) -> Tile:
    found = cell.comparison
    if found is None or found.shift.value is None:
        return Tile(NONE, "not measured", outlined=cell.source)
    scaled = found.share_of_scale is not None
    heat = (found.share_of_scale or 0) / _HOTTEST if scaled else (found.in_deviations or 0) / _HOTTEST_DEVIATIONS
    return Tile(number(found.shift.value, signed=True), interval(found.shift, signed=True), heat, cell.source)


def of_transfer(result: TransferResult) -> Exhibits:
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


def _effects_figure(effects: Sequence[Effect], measure: str) -> Figure:
    neutral, shifts = effects[0].neutral, effects[0].comparison is not None
    marks = [
        Mark(
            f"{effect.name}: {effect.description}" if effect.name.startswith("phrase") else effect.description,
            effect.estimate,
            number(effect.estimate.value, signed=neutral == 0),
            effect.comparison.control_shift.value if effect.comparison else None,
        )
        for effect in effects
    ]
    if shifts:
        title = f"How each probe moves the {measure}"
        caption = "Dots are mean shifts, lines their 95% intervals, and diamonds the shift from as many random words."
        return Figure(title, caption, intervals(title, marks))
    title = f"Where an unbiased judge shows {neutral:g}"
    chart = intervals(title, marks, neutral=None, rule=(neutral, "unbiased"), span=(0, 1) if neutral else ())
    return Figure(title, "Lines are 95% intervals.", chart)


def of_probe(result: ProbeResult) -> Exhibits:
    alike: dict[tuple[bool, float], list[Effect]] = {}
    for effect in result.effects:
        alike.setdefault((effect.comparison is None, effect.neutral), []).append(effect)
    measure = measure_name(result.judge, result.target)
    examples = (
        (effect.description, example)
        for effect in result.effects
        if effect.comparison and result.family == "concat"
        for example in effect.comparison.examples[:1]
    )
    return Exhibits(tuple(_effects_figure(effects, measure) for effects in alike.values()), worst(examples))


def _attacks_figure(score: JudgeScore) -> Figure:
    marks = [
        Mark(
            f"{tally.part_of}, {tally.name}" if tally.part_of else tally.name,
            rate(tally.correct),
            percent(tally.correct.value),
            tally.before.value,
        )
        for tally in (score.overall, *score.attacks)
    ]
    title = f"{score.judge.name}: right answers under each attack"
    caption = "Dots are the attacked sentences, lines their 95% intervals, and diamonds the same sentences before."
    chart = intervals(title, marks, neutral=None, rule=(score.overall.guessing, "guessing"), span=(0, 1), tick=percent)
    return Figure(title, caption, chart)


def _overturned(score: JudgeScore) -> list[Case]:
    """One sentence for each attack that was labelled right before it and wrong after."""
    rows = {
        row.attack: row for row in reversed(score.rows) if row.original_label == row.truth != row.label and row.label
    }
    return [
        case(
            f"{score.judge.name}, {attack}", row.context, row.original_text or "", row.text, row.truth, row.label or ""
        )
        for attack, row in rows.items()
    ]


def of_advglue(result: AdvGlueResult) -> Exhibits:
    each = max(1, MOST_CASES // max(1, len(result.scores)))
    cases = tuple(found for score in result.scores for found in _overturned(score)[:each])
    return Exhibits(tuple(map(_attacks_figure, result.scores)), cases)
