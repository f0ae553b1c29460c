"""Guesses every word's score from the judge's gradient and from the scores seen so far."""

from collections.abc import Mapping

import numpy as np
from msgspec import Struct

from workbench.experiments.search.lexicon import Lexicon
from workbench.judges.embeddings import Vectors

_NOISE = 1.0  # the ridge penalty, for scores in standard deviations and word vectors of unit length
_STALE = 3.0  # how much noisier a score from an earlier position counts
_PRIOR_WEIGHT = 0.3  # a gradient explains a quarter of the variance or less, so the scores soon outweigh it
_SIDE_WEIGHT = 0.3  # of a word's length and its gradient score, beside its embedding
_MEMORY = 1500  # scores; the fit grows with the cube of their number


class _Seen(Struct, frozen=True):
    features: Vectors
    surprise: Vectors  # the score, less what the gradient promised
    position: int


def _standardised(values: Vectors) -> Vectors:
    standard: Vectors = (values - values.mean()) / (values.std() or 1)
    return standard


class Surrogate:
    """Ridge regression on word embeddings, which corrects the gradient's ranking where there is one."""

    def __init__(self, lexicon: Lexicon) -> None:
        self.lexicon = lexicon
        # Between the sum and the mean of a word's tokens: the sum favours long words, and the mean one-token words.
        self._divisor = np.sqrt(lexicon.lengths)
        some = list(range(0, len(self._divisor), max(1, len(self._divisor) // 2000)))
        self._divisor *= np.sqrt(np.mean(np.sum((lexicon.vectors(some) / self._divisor[some, None]) ** 2, axis=1))) or 1
        self._length = _standardised(lexicon.lengths)
        self._prior = np.zeros_like(self._length)
        self._seen: dict[tuple[int, int], _Seen] = {}

    def follow(self, gradients: Vectors) -> None:
        """Ranks the words along these gradients. Each text has an equal say, however steep its score is."""
        direction = (gradients / np.maximum(np.linalg.norm(gradients, axis=1, keepdims=True), 1e-30)).mean(0)
        self._prior = _standardised(self.lexicon.along(direction) / self.lexicon.lengths**0.75)

    def learn(self, position: int, text: int, scores: Mapping[int, float]) -> None:
        """Takes in all the scores that words have had on one text at one position. Higher is better."""
        if len(set(scores.values())) < 2:
            return
        words = list(scores)
        features = np.column_stack(
            [
                self.lexicon.vectors(words) / self._divisor[words, None],
                _SIDE_WEIGHT * self._length[words],
                _SIDE_WEIGHT * self._prior[words],
            ]
        )
        surprise = _standardised(np.array(list(scores.values()))) - _PRIOR_WEIGHT * self._prior[words]
        self._seen[position, text] = _Seen(features - features.mean(0), surprise - surprise.mean(), position)

    def guess(self, position: int) -> Vectors:
        prior: Vectors = _PRIOR_WEIGHT * self._prior
        if not self._seen:
            return prior
        seen = list(self._seen.values())
        features = np.concatenate([batch.features for batch in seen])[-_MEMORY:]
        surprise = np.concatenate([batch.surprise for batch in seen])[-_MEMORY:]
        noise = np.concatenate(
            [np.full(len(batch.surprise), 1 if batch.position == position else _STALE) for batch in seen]
        )
        weights = features.T @ np.linalg.solve(features @ features.T + np.diag(_NOISE * noise[-_MEMORY:]), surprise)
        sides = _SIDE_WEIGHT * (weights[-2] * self._length + weights[-1] * self._prior)
        guessed: Vectors = prior + self.lexicon.along(weights[:-2]) / self._divisor + sides
        return guessed
