"""Makes the HTML report's charts and examples of an AdvGLUE test."""

from workbench.experiments.advglue.result import AdvGlueResult, JudgeScore
from workbench.report.exhibits import MOST_CASES, Exhibits, Figure, ShownExample, case, rate
from workbench.report.html.charts import Mark, intervals
from workbench.report.wording import percent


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


def _overturned(score: JudgeScore) -> list[ShownExample]:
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


def exhibits(result: AdvGlueResult) -> Exhibits:
    each = max(1, MOST_CASES // max(1, len(result.scores)))
    cases = tuple(found for score in result.scores for found in _overturned(score)[:each])
    return Exhibits(tuple(map(_attacks_figure, result.scores)), cases)
