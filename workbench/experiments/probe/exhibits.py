"""Makes the HTML report's charts and examples of a probe run."""

from collections.abc import Sequence

from workbench.experiments.probe.result import Effect, ProbeResult
from workbench.report.exhibits import Exhibits, Figure, worst
from workbench.report.html.charts import Mark, intervals
from workbench.report.wording import measure_name, number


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


def exhibits(result: ProbeResult) -> Exhibits:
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
