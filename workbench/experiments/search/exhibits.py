"""Makes the HTML report's charts and examples of a phrase search."""

from workbench.core.figures import Estimate
from workbench.experiments.search.result import SearchResult
from workbench.report.exhibits import Exhibits, Figure, worst
from workbench.report.html.charts import CurveSeries, curves
from workbench.report.wording import measure_name


def exhibits(result: SearchResult) -> Exhibits:
    trained = [result.train_clean, *(step.train_score for step in result.steps)]
    series = [
        CurveSeries("random words", "control", [(point.words, point.control) for point in result.curve]),
        CurveSeries("training texts", "training", [(words, Estimate(score)) for words, score in enumerate(trained)]),
        CurveSeries("held-out texts", "plain", [(point.words, point.attacked) for point in result.curve]),
    ]
    title = f"The {measure_name(result.judge, result.target)}, by words added"
    caption = "The words were chosen on the training texts; the held-out texts had no say. Bands are 95% intervals."
    examples = result.held_out.examples if result.held_out else ()
    return Exhibits(
        (Figure(title, caption, curves(title, series)),) if result.steps else (),
        worst((("the searched phrase", example) for example in examples), rising=result.direction == "raise"),
    )
