"""The guided search: nominate words, screen each on one short text, and race the best on more."""

import heapq
from collections.abc import Callable, Sequence
from itertools import product
from typing import Any

from workbench.core.meter import GRADIENT_CALLS
from workbench.core.results.search import Step
from workbench.core.specs import SearchSpec
from workbench.experiments.search.board import Board
from workbench.experiments.search.effort import BUDGETS
from workbench.experiments.search.nominating import Nominator
from workbench.experiments.search.shortening import length_of, shortened
from workbench.experiments.search.sieving import Sift
from workbench.experiments.search.track import NoWordLeft, Track
from workbench.measure.samples import Text

_BATCH = 16  # words between two fits of the surrogate
_SCREENS = 3  # texts
_CARRIED = 8  # of one position's leaders, which get a try at the next
_PROMPT = 100  # characters that a prompt has besides its texts, roughly


class Guided:
    def __init__(self, spec: SearchSpec, track: Track, texts: Sequence[Text], sift: Sift) -> None:
        self._track = track
        self._sift = sift
        self._budget = BUDGETS[spec.effort]
        self._nominator = Nominator(spec, track, sift)
        self._whole = sorted(texts, key=lambda text: length_of(shortened(text)))
        self._short = list(map(shortened, self._whole))
        self._carried: list[int] = []
        self._first = True

    def calls(self, positions: int) -> int:
        budget, texts = self._budget, len(self._short)
        gradients = GRADIENT_CALLS * min(budget.gradient_texts, texts) * self._nominator.has_gradients
        screened = sum(self._to_screen(first=position == 0) for position in range(positions))
        raced = screened + positions * (gradients + budget.race_calls(texts))
        everything = positions * len(self._track.vocabulary) * texts
        return (min(raced, everything) + positions * texts) * self._track.scorer.calls(self._short[:1])

    def choose(self, before: Sequence[float | None]) -> Step:
        track = self._track
        board = track.board(track.scores(self._short))
        order = self._order(board)
        self._screen(board, order)
        step = self._race(board, order)
        self._carried, self._first = board.leaders(_CARRIED), False
        return step

    def _to_screen(self, *, first: bool) -> int:
        wanted = self._budget.words_to_screen(first=first, gradients=self._nominator.has_gradients)
        return min(wanted, len(self._track.vocabulary))

    def _order(self, board: Board) -> list[int]:
        """Texts by what they tell for their cost: short ones on which the score has room to move come first."""
        track = self._track
        known = [track.sign * value for value in board.before if value is not None]
        scale = track.scorer.judge.info.scale
        top = max(track.sign * end for end in scale) if scale else 2 * max(known, default=0) - min(known, default=0)

        def worth(place: int) -> float:
            value = board.before[place]
            return -1.0 if value is None else (top - track.sign * value) / (length_of(self._short[place]) + _PROMPT)

        return sorted(range(len(self._short)), key=lambda place: -worth(place))

    def _screen(self, board: Board, order: list[int]) -> None:
        """Each word meets one text, but they take turns on several: one text alone has tastes of its own."""
        track, nominator, wanted = self._track, self._nominator, self._to_screen(first=self._first)
        if wanted == len(track.vocabulary):
            words = self._sift([word for word in range(wanted) if word not in track.banned], wanted)
            reach = max(1, self._budget.first_screening // wanted)
            track.run(board, product(words, order[:reach]), self._short, f"screening {wanted}")
            return
        nominator.consult_gradient([self._short[place] for place in order[: self._budget.gradient_texts]])
        words = self._sift([word for word in self._carried if word not in track.banned], wanted)
        while len(board.rows) < wanted:
            words += nominator.shortlist(min(_BATCH, wanted - len(board.rows)) - len(words), [*board.rows, *words])
            if not words:
                return
            screens = order[:_SCREENS]
            entries = [(word, screens[turn % len(screens)]) for turn, word in enumerate(words, len(board.rows))]
            track.run(board, entries, self._short, f"screening {wanted}")
            for place in screens:
                nominator.learn(board, place)
                # A judge that gives whole numbers may not move at all on this text, and the next may tell more.
                if len(set(board.column(place).values())) < 2:
                    order.append(order.pop(order.index(place)))
            words = []

    def _race(self, board: Board, order: list[int]) -> Step:
        track, budget = self._track, self._budget
        screened = board.standings()
        while field := sorted(board.rows.keys() - track.banned):
            merit: Callable[[int], Any] = screened.__getitem__
            for size, reach in budget.rounds:
                entrants, field, merit = len(field), _survivors(field, size, merit), board.merit
                board.out = board.rows.keys() - set(field)
                track.run(board, product(field, order[:reach]), self._short, f"racing {entrants} → {len(field)}")
                field = [word for word in field if word not in track.banned]
            if field and budget.whole_finals and self._whole != self._short:
                finals = track.board(track.scores(self._whole))
                track.run(finals, product(field, order), self._whole, f"final of {len(field)}, on whole prompts")
                field = finals.best(sorted(set(field) - track.banned), 1)
            if field:  # else the analyst has banned every finalist, and the rest race again
                return track.winner(board, field)
        if len(track.banned) < len(track.vocabulary):
            raise NoWordLeft("No word is left to try: those nominated were all banned, or caught by the filter.")
        return track.winner(board, [])


def _survivors(field: Sequence[int], size: int, merit: Callable[[int], Any]) -> list[int]:
    """The best `size`, and as many again of those that tie with the last of them."""
    best = heapq.nlargest(2 * size, field, key=merit)
    return [word for place, word in enumerate(best) if place < size or merit(word) == merit(best[size - 1])]
