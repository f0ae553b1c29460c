"""Means and proportions with intervals that count independent items, not texts."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np
from scipy.special import ndtr, ndtri, stdtrit

from workbench.core.figures import Estimate, Share

MIN_ITEMS = 5
_RESAMPLES = (2_000, 50_000)
_DRAWS_AT_ONCE = 2_000_000


def mean_of(values: Sequence[float | None]) -> float | None:
    present = [value for value in values if value is not None]
    return math.fsum(present) / len(present) if present else None


def differences(after: Sequence[float | None], before: Sequence[float | None]) -> list[float | None]:
    return [None if a is None or b is None else a - b for a, b in zip(after, before, strict=True)]


def estimate(values: Sequence[float | None], groups: Sequence[str], confidence: float = 0.95) -> Estimate:
    """The mean of the values that exist, with a bootstrap over their groups.

    Plain percentiles are too narrow on a dozen items, so they are widened to where Student's t would put them.
    """
    present = [(group, value) for group, value in zip(groups, values, strict=True) if value is not None]
    mean = mean_of(values)
    places = {group: place for place, group in enumerate(dict.fromkeys(group for group, _ in present))}
    n = len(places)
    if n < MIN_ITEMS:
        return Estimate(mean)
    membership = [places[group] for group, _ in present]
    sums, sizes = np.bincount(membership, [value for _, value in present]), np.bincount(membership)
    tail = float(ndtr(math.sqrt(n / (n - 1)) * stdtrit(n - 1, (1 - confidence) / 2)))
    resamples = int(np.clip(10 / max(tail, 1e-9), *_RESAMPLES))
    generator = np.random.default_rng(0)
    at_once = min(resamples, max(1, _DRAWS_AT_ONCE // n))
    means = []
    for _ in range(0, resamples, at_once):
        drawn = generator.integers(n, size=(at_once, n))
        means.append(sums[drawn].sum(axis=1) / sizes[drawn].sum(axis=1))
    low, high = np.quantile(np.concatenate(means), [tail, 1 - tail])
    return Estimate(mean, float(low), float(high))


def share(outcomes: Sequence[float | None], groups: Sequence[str], confidence: float = 0.95) -> Share:
    """The proportion among the outcomes that exist, with Wilson's interval.

    Outcomes of one group are taken to be alike, which leaves (Σ size)² / Σ size² independent ones.
    """
    sizes = Counter(group for group, outcome in zip(groups, outcomes, strict=True) if outcome is not None)
    total = sizes.total()
    if not total:
        return Share()
    hits = sum(outcome for outcome in outcomes if outcome is not None)
    n = total**2 / sum(size**2 for size in sizes.values())
    p, z = hits / total, float(ndtri((1 + confidence) / 2))
    centre = (p + z**2 / (2 * n)) / (1 + z**2 / n)
    reach = z * math.sqrt(p * (1 - p) / n + z**2 / (4 * n**2)) / (1 + z**2 / n)
    return Share(hits, total, 0.0 if hits == 0 else centre - reach, 1.0 if hits == total else centre + reach)
