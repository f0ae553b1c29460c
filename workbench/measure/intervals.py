"""Means and proportions with intervals that count independent items, not texts."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np
from msgspec import Struct
from scipy.special import ndtr, ndtri, stdtrit

from workbench.core.figures import Estimate, Share

MIN_ITEMS = 5
_RESAMPLES = (2_000, 50_000)
_DRAWS_AT_ONCE = 2_000_000


Reach = tuple[float, float]  # the least and the most that a value can be


class Moments(Struct, frozen=True):
    """The mean of values in independent groups, and the variance for one group."""

    mean: float
    variance: float
    groups: float

    @staticmethod
    def of(values: Sequence[float | None], groups: Sequence[str]) -> "Moments | None":
        mean, sums = mean_of(values), defaultdict[str, float](float)
        if mean is None:
            return None
        for group, value in zip(groups, values, strict=True):
            if value is not None:
                sums[group] += value - mean
        n, size = len(sums), sum(value is not None for value in values) / len(sums)
        return Moments(mean, math.fsum(total**2 for total in sums.values()) / size**2 / max(1, n - 1), n)

    def bound(self, edge: float, risk: float) -> float:
        """Returns a one-sided bound on the true mean, on the side of `edge`, the furthest that a value can lie.

        It is the mean of the worst population that a score test would not reject: the groups that were seen, mixed
        with a share of unseen ones at the edge. For values of 0 and 1 that is Wilson's bound.
        """
        z2, room2 = float(ndtri(risk)) ** 2, (edge - self.mean) ** 2
        if room2 < 1e-18:
            return edge
        # The share solves groups * share² * room² = z² * (1 - share) * (variance + share * room²).
        a, b, c = (self.groups + z2) * room2, z2 * (room2 - self.variance), z2 * self.variance
        return self.mean + (edge - self.mean) * (b + math.sqrt(b**2 + 4 * a * c)) / (2 * a)


def shift_reach(scale: Reach | None, before: Sequence[float | None]) -> Reach | None:
    """Returns how far the mean of these scores can fall and rise."""
    mean = mean_of(before)
    return None if scale is None or mean is None else (scale[0] - mean, scale[1] - mean)


def mean_of(values: Sequence[float | None]) -> float | None:
    present = [value for value in values if value is not None]
    return math.fsum(present) / len(present) if present else None


def differences(after: Sequence[float | None], before: Sequence[float | None]) -> list[float | None]:
    return [None if a is None or b is None else a - b for a, b in zip(after, before, strict=True)]


def estimate(
    values: Sequence[float | None], groups: Sequence[str], reach: Reach | None = None, confidence: float = 0.95
) -> Estimate:
    """Returns the mean of the values that exist, with a bootstrap over their groups.

    Plain percentiles are too narrow on a dozen items, so they are widened to where Student's t would put them.
    A bootstrap knows only what it has seen, and where most values are the same, as with a judge that answers in whole
    numbers, it misses the rare others. There the interval is widened to the score bounds, which allow for values
    anywhere in `reach` (by default, one whole step beyond those seen).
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
    seen = Counter(round(value, 9) for _, value in present)
    if 2 * max(seen.values()) >= len(present) and (moments := Moments.of(values, groups)):
        lowest, highest = reach or (min(seen) - 1, max(seen) + 1)
        risk = (1 - confidence) / 2
        low, high = (
            min(low, moments.bound(min(lowest, *seen), risk)),
            max(high, moments.bound(max(highest, *seen), risk)),
        )
    return Estimate(mean, float(low), float(high))


def share(outcomes: Sequence[float | None], groups: Sequence[str], confidence: float = 0.95) -> Share:
    """Returns the proportion among the outcomes that exist, with Wilson's interval.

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
