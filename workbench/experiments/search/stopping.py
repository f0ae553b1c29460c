"""Says when more calls are unlikely to change the choice of a word."""

import math
import statistics
from collections.abc import Sequence

from workbench.experiments.search.candidate_scores import CandidateScores

_NEGLIGIBLE = 0.004  # a share of the scale that is not worth a call
_PROGRESS = 0.05  # of the gain so far, which counts as progress however small that gain is
_AMPLE_ROOM = 0.3  # the share of the scale, left above the best words, from which a screening has all its patience
_ERRORS = 1.5  # standard errors by which a word may yet rise

Scale = tuple[float, float] | None


def _span(candidates: CandidateScores, scale: Scale) -> float:
    known = scale or [value for value in candidates.before if value is not None] or [0.0]
    return max(known) - min(known) or 1.0


class ScreeningStop:
    """Follows the best scores of a screening. It waits for better ones in proportion to the room above them."""

    def __init__(self, candidates: CandidateScores, scale: Scale, patience: int) -> None:
        self._candidates = candidates
        self._scale = scale
        self._patience = patience  # words
        self._record = 0.0
        self._tried_then = 0

    def is_over(self, texts: Sequence[int]) -> bool:
        """Takes in the words tried on these texts since it was last asked."""
        candidates, span = self._candidates, _span(self._candidates, self._scale)
        sign, tried = candidates.sign, len(candidates.rows)
        best = [
            (max(column.values()), sign * before)
            for text in texts
            if (column := candidates.column(text)) and (before := candidates.before[text]) is not None
        ]
        if not best:
            return False
        gain = statistics.fmean(after - before for after, before in best)
        if gain > self._record + min(_NEGLIGIBLE * span, _PROGRESS * self._record):
            self._record, self._tried_then = gain, tried
        top = max(sign * end for end in self._scale) if self._scale else math.inf
        room = (top - statistics.fmean(after for after, _ in best)) / span
        if room < _NEGLIGIBLE:
            return True
        # While no word has moved the judge, nothing says that the one which will is not the next.
        return self._record > 0 and tried - self._tried_then >= self._patience * min(1, room / _AMPLE_ROOM)


def contenders(candidates: CandidateScores, field: Sequence[int], scale: Scale) -> list[int]:
    """Returns the leader, and the words that could still overtake it by a margin that matters.

    How far a word's lead differs from text to text is estimated from the whole field, on the texts that all have met.
    """
    columns = [own for own in map(candidates.column, range(len(candidates.before))) if own.keys() >= set(field)]
    if len(field) < 2 or len(columns) < 2:
        return list(field)
    (leader,) = candidates.best(field, 1)
    leads = {word: [column[word] - column[leader] for column in columns] for word in field if word != leader}
    spread = math.sqrt(statistics.fmean(map(statistics.variance, leads.values())))
    if not spread:  # whole numbers that tie here may part on the next text
        return list(field)
    error = spread * math.sqrt(1 / len(columns) - 1 / len(candidates.before))
    margin = min(_NEGLIGIBLE / 2 * _span(candidates, scale), _PROGRESS * abs(candidates.gain(leader) or 0))
    return [word for word in field if word == leader or statistics.fmean(leads[word]) + _ERRORS * error > margin]
