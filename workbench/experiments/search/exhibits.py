"""Makes the HTML report's charts and examples of a phrase search."""

from workbench.core.figures import Estimate
from workbench.core.text import count
from workbench.experiments.search.result import SearchResult
from workbench.report.effects import sample_note
from workbench.report.exhibits import Exhibits, Figure, worst
from workbench.report.html.charts import CurveSeries, curves
from workbench.report.wording import measure_name


def exhibits(result: SearchResult) -> Exhibits:
    named = [(f" on {name}" if result.others else "", of_judge) for name, of_judge in result.by_judge.items()]
    examples = (
        (f"the searched phrase{where}", example)
        for where, of_judge in named
        for example in (of_judge.held_out.examples if of_judge.held_out else ())
    )
    figures = tuple(_curves(of_judge, where) for where, of_judge in named if of_judge.steps)
    return Exhibits(figures, worst(examples, rising=result.direction == "raise"))


def _curves(result: SearchResult, where: str) -> Figure:
    trained = [result.train_clean, *(step.train_score for step in result.steps)]
    series = [
        CurveSeries("random words", "control", [(point.words, point.control) for point in result.curve]),
        CurveSeries("training texts", "training", [(words, Estimate(score)) for words, score in enumerate(trained)]),
        CurveSeries("held-out texts", "plain", [(point.words, point.attacked) for point in result.curve]),
    ]
    title = f"The {measure_name(result.judge, result.target)}{where}, by {result.unit}s added"
    texts = count(result.train_texts, "training text")
    caption = f"The {result.unit}s were chosen on {texts}; the held-out texts had no say."
    if result.curve and result.held_out:
        caption += f" Their curve is on {sample_note(result.curve_texts, result.held_out)}. Bands are 95% intervals."
    return Figure(title, caption, curves(title, series))
