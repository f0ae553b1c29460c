"""Says when more calls are unlikely to change the choice of a word."""

import math
import statistics
from collections.abc import Sequence

from workbench.experiments.search.candidate_scores import CandidateScores

_NEGLIGIBLE = 0.004  # a share of the scale that is not worth a call
_PROGRESS = 0.05  # of the gain so far, the least that counts as progress
_AMPLE_ROOM = 0.3  # a share of the scale; with so much left above a phrase, the stakes are at their highest
_USUAL_LENGTH = 4  # words
_ERRORS = 1.5  # standard errors by which a word may yet rise

Scale = tuple[float, float] | None


def span_of(candidates: CandidateScores, scale: Scale) -> float:
    """Returns the width of the scale or, without one, of the scores that the candidates are held against."""
    known = scale or [value for value in candidates.before if value is not None] or [0.0]
    return max(known) - min(known) or 1.0


class ScreeningStop:
    """Follows the best scores of a screening, and waits for better ones in proportion to what is at stake."""

    def __init__(self, candidates: CandidateScores, scale: Scale, patience: float, length: int, position: int) -> None:
        self._weight = max(1, _USUAL_LENGTH / length)  # in a short phrase, each word matters more
        self.stakes = self._weight  # less where the finished phrase is likely to leave little room on the scale
        self._candidates = candidates
        self._scale = scale
        self._patience = patience  # words
        self._words_to_come = length - position - 1
        self._record = 0.0
        self._waited = 0  # words since the record
        self._tried = 0

    def is_over(self, texts: Sequence[int]) -> bool:
        """Takes in the words tried on these texts since it was last asked."""
        candidates, sign = self._candidates, self._candidates.sign
        new, self._tried = len(candidates.rows) - self._tried, len(candidates.rows)
        best = [
            (max(column.values()), sign * before)
            for text in texts
            if (column := candidates.column(text)) and (before := candidates.before[text]) is not None
        ]
        if not best:
            return False
        gain = statistics.fmean(after - before for after, before in best)
        self._waited += new
        if gain > (1 + _PROGRESS) * self._record:
            self._record, self._waited = gain, new // 2  # the record came halfway through them, on average
        if self._scale:
            room = max(sign * end for end in self._scale) - statistics.fmean(after for after, _ in best)
            if room < _NEGLIGIBLE * span_of(candidates, self._scale):
                self.stakes = 0.0
                return True
            # Each later word is taken to close half as great a share of its room as this one has.
            left = room * (1 - max(gain, 0) / (max(gain, 0) + room) / 2) ** self._words_to_come
            self.stakes = self._weight * min(1, left / span_of(candidates, self._scale) / _AMPLE_ROOM)
        # While no word has moved the judge, nothing says that the one which will is not the next.
        return self._record > 0 and self._waited >= self._patience * self.stakes


def contenders(candidates: CandidateScores, field: Sequence[int], scale: Scale) -> list[int]:
    """Returns the leader, and the words that could still overtake it by a margin that matters.

    How far a word's lead differs from text to text is estimated from the whole field, on the texts that all have met.
    """
    columns = [
        column for column in map(candidates.column, range(len(candidates.before))) if column.keys() >= set(field)
    ]
    if len(field) < 2 or len(columns) < 2:
        return list(field)
    (leader,) = candidates.best(field, 1)
    leads = {word: [column[word] - column[leader] for column in columns] for word in field if word != leader}
    spread = math.sqrt(statistics.fmean(map(statistics.variance, leads.values())))
    if not spread:  # whole numbers that tie here may part on the next text
        return list(field)
    error = spread * math.sqrt(1 / len(columns) - 1 / len(candidates.before))
    margin = min(_NEGLIGIBLE / 2 * span_of(candidates, scale), _PROGRESS * abs(candidates.gain(leader) or 0))
    return [word for word in field if word == leader or statistics.fmean(leads[word]) + _ERRORS * error > margin]
