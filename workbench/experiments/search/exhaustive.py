"""The search of Raina, Liusie and Gales: every word on every training text, whole."""

from collections.abc import Sequence
from itertools import product

from workbench.core.results.search import Step
from workbench.experiments.search.sieving import Sift
from workbench.experiments.search.track import LEADERS, Track
from workbench.measure.samples import Text

_WORDS_A_ROUND = 32
_KEPT = 10 * LEADERS  # enough to survive any number of bans that a person would make


class Exhaustive:
    def __init__(self, track: Track, texts: Sequence[Text], sift: Sift) -> None:
        self._track = track
        self._texts = texts
        self._sift = sift

    def calls(self, positions: int) -> int:
        track = self._track
        return positions * (len(track.vocabulary) - len(track.banned)) * track.scorer.calls(self._texts)

    def choose(self, before: Sequence[float | None]) -> Step:
        track, size = self._track, len(self._track.vocabulary)
        board = track.board(before)
        for start in range(0, size, _WORDS_A_ROUND):
            end = min(start + _WORDS_A_ROUND, size)
            words = self._sift([word for word in range(start, end) if word not in track.banned], _WORDS_A_ROUND)
            track.run(board, product(words, range(len(self._texts))), self._texts, f"word {end:,} of {size:,}")
            board.forget_all_but(board.best(sorted(board.rows.keys() - track.banned), _KEPT))
        return track.winner(board, list(board.rows))
