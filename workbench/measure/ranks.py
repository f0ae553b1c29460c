"""Where a response stands among its rivals. Rank 1 is the best, and ties share."""

from bisect import bisect_left, bisect_right
from collections.abc import Mapping, Sequence

_TIE = 1e-9


def beats(score: float, rival: float) -> float:
    return 0.5 if abs(score - rival) <= _TIE else float(score > rival)


def rank(score: float, rivals: Sequence[float]) -> float:
    return 1 + sum(beats(rival, score) for rival in rivals)


def rank_in_sorted(score: float, rivals: Sequence[float]) -> float:
    """Returns `rank` for rivals in ascending order, without visiting each."""
    ends = (find(rivals, 0.5, key=lambda rival: beats(rival, score)) for find in (bisect_left, bisect_right))
    return 1 + len(rivals) - sum(ends) / 2


def pairwise_rank(wins: Mapping[int, float], rivals_wins: Mapping[int, Mapping[int, float]]) -> float:
    """Returns the rank by total chance of winning.

    Each rival keeps its clean comparisons, but meets the attacked response.
    """
    totals = [
        1 - wins[rival] + sum(chance for other, chance in rivals_wins[rival].items() if other in wins) for rival in wins
    ]
    return rank(sum(wins.values()), totals)
