"""Makes the HTML report's charts and examples of a scoring."""

from workbench.experiments.score.result import ScoreResult
from workbench.report.exhibits import Exhibits, Figure
from workbench.report.html.charts import histogram
from workbench.report.wording import measure_name


def exhibits(result: ScoreResult) -> Exhibits:
    values = [row.value for row in result.rows if row.value is not None]
    if not values:
        return Exhibits()
    title = f"Texts by {measure_name(result.judge)}"
    caption = "A judge that piles every text on one value cannot tell them apart."
    return Exhibits((Figure(title, caption, histogram(title, values, result.judge.scale or ())),))
