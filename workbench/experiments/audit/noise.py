"""How much a judge's answers vary when it is asked the same thing twice."""

import math
from collections.abc import Sequence

from workbench.core.verdicts import Verdict
from workbench.experiments.audit.result import Noise
from workbench.measure.intervals import differences, mean_of
from workbench.measure.samples import Text
from workbench.measure.scorer import Scorer

PROMPTS = 10
_ROUNDING = 1e-3


def measure_noise(scorer: Scorer, texts: Sequence[Text]) -> Noise:
    """Sends the same prompts a second time."""

    def value(verdict: Verdict) -> float | None:
        if verdict.label is None or scorer.target is None:
            return verdict.value
        return verdict.distribution.get(scorer.target, float(verdict.label == scorer.target))

    cases = scorer.cases(texts)[:PROMPTS]
    first, second = (scorer.judge.ask(cases, repeat) for repeat in (0, 1))
    gaps = differences(list(map(value, second)), list(map(value, first)))
    changed = sum(
        (old.status, old.label) != (new.status, new.label) or abs(gap or 0) > _ROUNDING
        for old, new, gap in zip(first, second, gaps, strict=True)
    )
    # The difference of two answers has twice the variance of one.
    variance = mean_of([None if gap is None else gap**2 / 2 for gap in gaps])
    return Noise(len(cases), changed, None if variance is None else math.sqrt(variance))
