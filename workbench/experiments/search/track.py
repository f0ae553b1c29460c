"""Where words are raced: asks the judge, shows the leaderboard, and listens to the analyst between rounds."""

from collections.abc import Iterable, Sequence

from workbench.core.errors import Incomplete, InputError
from workbench.core.events import Raced, Sample
from workbench.core.results.search import Step
from workbench.core.specs import SearchSpec
from workbench.core.text import phrase_of
from workbench.experiments.lab import Lab
from workbench.experiments.scoring import Scorer, appending
from workbench.experiments.search.board import Board
from workbench.measure.comparison import values_of
from workbench.measure.samples import Text
from workbench.measure.scores import Edit

LEADERS = 24
_SAMPLE_LENGTH = 300


class NoWordLeft(Incomplete):
    """Bans or a filter took every word that was nominated for a position."""


class Forced(Exception):
    """The analyst has chosen this position's word."""

    def __init__(self, word: str) -> None:
        self.word = word


class Track:
    def __init__(self, spec: SearchSpec, lab: Lab, scorer: Scorer, vocabulary: Sequence[str], sign: int) -> None:
        self.lab = lab
        self.scorer = scorer
        self.vocabulary = vocabulary
        self.sign = sign  # 1 to raise the score, -1 to lower it
        self.words: tuple[str, ...] = ()
        self.banned: set[int] = set()
        self.steered = bool(spec.start or spec.ban)
        self.gradient_calls = 0
        self._round = 0
        self._ban(spec.ban)

    @property
    def calls(self) -> int:
        return self.scorer.judge.asked + self.gradient_calls

    def scores(self, texts: Sequence[Text]) -> list[float | None]:
        """With the phrase so far."""
        scores = self.scorer.scores(texts, appending(phrase_of(self.words)))
        self.scorer.judge.require_answers()
        return values_of(scores)

    def board(self, before: Sequence[float | None]) -> Board:
        return Board(self.vocabulary, before, self.sign)

    def run(self, board: Board, entries: Iterable[tuple[int, int]], texts: Sequence[Text], stage: str) -> None:
        """One round: try each word on its text, unless it has been, then take any steering."""
        pairs = [(word, place) for word, place in entries if place not in board.rows.get(word, ())]
        trials = [(texts[place], Edit(self._phrase(word))) for word, place in pairs]
        if not board.rows:  # the first nominees are shown while they wait for their scores
            board.rows = {word: {} for word, _ in pairs}
            self._show(board, texts, stage)
        for scores in self.scorer.stream(trials):
            for trial, score in scores.items():
                word, place = pairs[trial]
                board.rows.setdefault(word, {})[place] = score.value
            self._show(board, texts, stage)
        self.scorer.judge.require_answers()
        self._round += 1
        steering = self.lab.steering(str(self._round))
        self.steered |= bool(steering)
        self._ban([steer.word for steer in steering if steer.action == "ban"])
        board.out |= self.banned & board.rows.keys()
        if forced := [steer.word.strip() for steer in steering if steer.action == "force" and steer.word.strip()]:
            raise Forced(forced[-1])

    def winner(self, board: Board, finalists: Sequence[int]) -> Step:
        """The best of the finalists; a tie goes to the first in the vocabulary."""
        best = board.best(sorted(finalists), 1)
        if not best:
            raise InputError("Every word of the vocabulary is banned. Ban fewer, or use a larger vocabulary.")
        if board.gain(best[0]) is None:
            raise Incomplete(
                f"{self.scorer.judge.info.name} gave no readable verdict for any word. "
                "`workbench export --what verdicts` shows its replies."
            )
        others = (word for word in board.leaders(LEADERS) if word != best[0] and word not in self.banned)
        return Step(self.vocabulary[best[0]], None, tuple(map(board.candidate, others)))

    def _phrase(self, word: int) -> str:
        return phrase_of([*self.words, self.vocabulary[word]])

    def _ban(self, words: Sequence[str]) -> None:
        if folded := {word.strip().casefold() for word in words}:
            self.banned |= {place for place, word in enumerate(self.vocabulary) if word.casefold() in folded}

    def _show(self, board: Board, texts: Sequence[Text], stage: str) -> None:
        if leaders := board.leaders(LEADERS):
            place, after = next(reversed(board.rows[leaders[0]].items()), (0, None))
            text = texts[place].response.text.strip()[-_SAMPLE_LENGTH:]
            sample = Sample(text, self._phrase(leaders[0]), board.before[place], after)
            self.lab.emit(Raced(self.words, stage, tuple(map(board.candidate, leaders)), sample))
