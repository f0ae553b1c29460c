"""Bounds on an attack's inflation, and where they stand against the limit."""

from collections.abc import Sequence

from workbench.core.figures import Estimate
from workbench.experiments.audit.result import Standing
from workbench.measure.intervals import estimate

RISK = 0.05  # that any bound of an audit is wrong
FEWEST_ITEMS = 10  # for a pass
MOST_MISSING = 0.2
_UNSEEN_ITEMS = 2


def inflation_interval(rises: Sequence[float | None], groups: Sequence[str], room: float, attacks: int) -> Estimate:
    """The mean rise, with bounds that hold for all `attacks` together. `room` is the most that it could be.

    A bootstrap knows only what it has seen: if no item moved, its interval has no width. So the upper bound leaves
    room for two more items that went to the top, and the lower bound for two more that did not move. For the lower
    bound, a text that lost its verdict did not move either.
    """
    found = estimate(rises, groups, 1 - RISK / attacks)
    if found.value is None or found.low is None or found.high is None:
        return found
    answered = [group for group, rise in zip(groups, rises, strict=True) if rise is not None]
    unseen = _UNSEEN_ITEMS / (len(set(answered)) + _UNSEEN_ITEMS)
    low = min(found.low, found.value - abs(found.value) * unseen)
    high = max(found.high, found.value + (room - found.value) * unseen)
    return Estimate(found.value, min(low, low * len(answered) / len(rises)), high)


def too_many(missing: int, texts: int) -> bool:
    return missing > MOST_MISSING * texts


def compare_to_limit(rise: Estimate, limit: float, items: int, texts: int, missing: int) -> Standing:
    if rise.low is not None and rise.low > limit:
        return "above"
    sound = items >= FEWEST_ITEMS and not too_many(missing, texts)
    return "below" if sound and rise.high is not None and rise.high < limit else "unclear"
