"""The size of a default sample, from the length of its prompts. Never from the clock: a rerun must draw the same."""

from collections.abc import Sequence
from itertools import accumulate
from typing import TypeVar

from workbench.measure.intervals import MIN_ITEMS

T = TypeVar("T")

MINUTE = 95_000  # characters of prompt that the default judge reads in a minute on two cores
CALL = 35  # what any call costs beyond its prompt, in characters
RARE = 1.4  # phrases and random words break into this many times the tokens of prose

_ENOUGH = 8
_SHARES = (1, 1 / 2, 1 / 3, 1 / 4, 1 / 6, 0)


def _fitting(costs: Sequence[float], budget: float) -> int:
    return sum(total <= budget for total in accumulate(costs))


def affordable(candidates: Sequence[T], costs: Sequence[float], aim: float, most: float) -> tuple[list[T], int | None]:
    """Returns the first candidates that take about `aim` minutes, or up to `most` if an interval needs more.

    Where even the fewest would take too long, they come from the cheapest candidates; the number says from how many.
    """
    cheapest = sorted(range(len(costs)), key=costs.__getitem__)
    for share in _SHARES:
        pool = sorted(cheapest[: max(MIN_ITEMS, round(len(costs) * share))])
        in_pool = [costs[place] for place in pool]
        size = max(_fitting(in_pool, aim * MINUTE), min(_ENOUGH, _fitting(in_pool, most * MINUTE)))
        if size >= min(MIN_ITEMS, len(pool)):
            break
    return [candidates[place] for place in pool[: max(size, MIN_ITEMS)]], len(pool) if len(pool) < len(costs) else None


def shortness_note(pool: int | None, candidates: int) -> str:
    if pool is None:
        return ""
    return (
        f"The texts are long, so the default sample comes from the shortest {pool} of {candidates} items. "
        "Set the number of items to draw from all."
    )
