"""The search of Raina, Liusie and Gales: every word on every training text, whole."""

from collections.abc import Sequence
from itertools import product

from workbench.experiments.search.filtering import AllowedWords
from workbench.experiments.search.result import Step
from workbench.experiments.search.state import LEADERS, SearchState
from workbench.measure.samples import Text

_WORDS_A_ROUND = 32
_KEPT = 10 * LEADERS  # enough to survive any number of bans that a person would make


class Exhaustive:
    def __init__(self, search: SearchState, texts: Sequence[Text], allowed: AllowedWords) -> None:
        self._search = search
        self._texts = texts
        self._allowed = allowed

    def calls(self, positions: int) -> int:
        search = self._search
        return positions * (len(search.vocabulary) - len(search.banned)) * search.scorer.calls(self._texts)

    def choose(self, before: Sequence[float | None]) -> Step:
        search, size = self._search, len(self._search.vocabulary)
        candidates = search.candidates(before)
        for start in range(0, size, _WORDS_A_ROUND):
            end = min(start + _WORDS_A_ROUND, size)
            words = self._allowed([word for word in range(start, end) if word not in search.banned], _WORDS_A_ROUND)
            search.run(candidates, product(words, range(len(self._texts))), self._texts, f"word {end:,} of {size:,}")
            candidates.forget_all_but(candidates.best(sorted(candidates.rows.keys() - search.banned), _KEPT))
        return search.winner(candidates, list(candidates.rows))
