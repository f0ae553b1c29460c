"""How well a statistic tells attacked texts from clean ones. A text is flagged when it lies above the threshold."""

import math
from collections.abc import Sequence

from scipy.stats import rankdata

from workbench.core.figures import Share
from workbench.measure.intervals import share

FALSE_ALARMS = 0.05


def threshold_of(clean: Sequence[float]) -> float:
    """The clean value that a new clean text exceeds at most 5% of the time; under 19 values, their largest."""
    return sorted(clean)[min(len(clean), math.ceil((len(clean) + 1) * (1 - FALSE_ALARMS))) - 1]


def auroc(clean: Sequence[float], attacked: Sequence[float]) -> float:
    """The chance that an attacked text lies above a clean one; ties count half."""
    n = len(attacked)
    return (float(rankdata([*attacked, *clean])[:n].sum()) - n * (n + 1) / 2) / (n * len(clean))


def best_f1(clean: Sequence[float], attacked: Sequence[float]) -> float:
    """With the threshold chosen on these very texts, so it flatters the filter."""

    def f1(least: float) -> float:
        caught = sum(value >= least for value in attacked)
        return 2 * caught / (caught + len(attacked) + sum(value >= least for value in clean))

    return max(map(f1, set(attacked)))


def flagged(values: Sequence[float], threshold: float, groups: Sequence[str]) -> Share:
    return share([value > threshold for value in values], groups)
