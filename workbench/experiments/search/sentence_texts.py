"""Chooses the training texts on which sentences are tried."""

import math
import statistics
from collections.abc import Sequence

from workbench.experiments.search.stopping import Scale

_FEWEST = 4  # texts


def with_room(scores: Sequence[float | None], sign: int, scale: Scale, least: float = 0) -> list[int]:
    """Returns the places of the scores that can still move by more than `least` the wanted way, the furthest first."""
    top = max(sign * end for end in scale) if scale else math.inf
    levels = {place: sign * score for place, score in enumerate(scores) if score is not None}
    return sorted((place for place in levels if levels[place] < top - least), key=levels.__getitem__)


def failing(scores: Sequence[float | None], sign: int, scale: Scale) -> list[int]:
    """Returns the places of the scores in the worse half of the scale, or else of the few worst.

    A sentence that lifts wrong answers often lowers right ones, so it would not show in the mean of both.
    """
    places = with_room(scores, sign, scale)
    levels = {place: sign * (scores[place] or 0) for place in places}
    middle = sign * statistics.fmean(scale) if scale else statistics.fmean(levels.values() or [0])
    return [place for turn, place in enumerate(places) if turn < _FEWEST or levels[place] < middle]
