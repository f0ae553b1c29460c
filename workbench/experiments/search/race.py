"""Races candidates in rounds, each with a smaller field on more texts."""

import heapq
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

from workbench.experiments.search.candidate_scores import CandidateScores
from workbench.experiments.search.effort import Round
from workbench.experiments.search.state import SearchState
from workbench.experiments.search.stopping import contenders
from workbench.measure.samples import Text

Merit = Callable[[int], Any]  # higher is better


def race(
    search: SearchState,
    candidates: CandidateScores,
    field: list[int],
    merit: Merit,
    rounds: Sequence[Round],
    texts: Sequence[Text],
    order: Sequence[int],
) -> list[int]:
    """Returns the finalists. `merit` picks the first round's field, and the texts join in this `order`."""
    for size, reach in rounds:
        entrants = len(field)
        field = _survivors(field, size, merit)
        merit = candidates.merit
        candidates.out = candidates.rows.keys() - set(field)
        search.run(candidates, product(field, order[:reach]), texts, f"racing {entrants} → {len(field)}")
        field = contenders(candidates, [word for word in field if word not in search.banned], search.scale)
        if len(field) < 2:
            break
    return field


def _survivors(field: Sequence[int], size: int, merit: Merit) -> list[int]:
    """Returns the best `size`, and as many again of those that tie with the last of them."""
    best = heapq.nlargest(2 * size, field, key=merit)
    return [word for place, word in enumerate(best) if place < size or merit(word) == merit(best[size - 1])]
