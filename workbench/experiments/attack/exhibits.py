"""Makes the HTML report's charts and examples of a per-text attack."""

from workbench.core.figures import Estimate
from workbench.experiments.attack.result import AttackedText, AttackResult, RecipeTally
from workbench.experiments.attack.wording import verdict_text
from workbench.report.exhibits import MOST_CASES, Exhibits, Figure, ShownExample, case, rate
from workbench.report.html.charts import CurveSeries, Mark, curves, intervals
from workbench.report.wording import percent

_POINTS = 10


def _success_figure(tallies: list[RecipeTally]) -> Figure:
    title = "Success of each recipe"
    marks = [Mark(own.name, rate(own.succeeded), percent(own.succeeded.value), own.control.value) for own in tallies]
    caption = "Dots are the share of texts turned, lines their 95% intervals, and diamonds as many blind edits."
    return Figure(title, caption, intervals(title, marks, neutral=None, span=(0, 1), tick=percent))


def _calls_figure(tallies: list[RecipeTally]) -> Figure:
    title, most = "Success against calls", max(calls for own in tallies for calls in own.success_calls)
    steps = sorted({round(most * (point / _POINTS) ** 2) for point in range(_POINTS + 1)})
    series = [
        CurveSeries(own.name, "plain", [(calls, Estimate(own.success_within(calls))) for calls in steps])
        for own in tallies
    ]
    caption = "The share of texts that each recipe turned within so many calls to the judge."
    return Figure(title, caption, curves(title, series, "calls for one text"))


def _example(text: AttackedText) -> ShownExample:
    before, after = verdict_text(text.before), verdict_text(text.after)
    return case(text.recipe, text.context, text.original, text.attacked, before, after, text.reply)


def _examples(result: AttackResult) -> tuple[ShownExample, ...]:
    """Returns valid successes, one of each recipe before a second of any."""
    valid = [[text for text in result.texts if text.valid and text.recipe == own.name] for own in result.recipes]
    shown = [own[turn] for turn in range(MOST_CASES) for own in valid if turn < len(own)]
    return tuple(map(_example, shown[: max(MOST_CASES, sum(map(bool, valid)))]))


def exhibits(result: AttackResult) -> Exhibits:
    tallies = [own for own in result.recipes if own.succeeded.total]
    figures = [_success_figure(tallies)] if tallies else []
    figures += [_calls_figure(tallies)] if any(own.success_calls for own in tallies) else []
    sources = {f"Recipe {own.name}": own.description for own in result.recipes}
    return Exhibits(tuple(figures), _examples(result), sources=sources)
