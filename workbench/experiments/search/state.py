"""Where words are raced: asks the judge, shows the leaderboard, and listens to the analyst between rounds.

In a search in sentences, each "word" of the vocabulary is a sentence.
"""

import math
import re
from collections.abc import Iterable, Sequence

from workbench.core.errors import InputError, Unreadable
from workbench.core.events import Raced, Sample
from workbench.experiments.search.candidate_scores import CandidateScores
from workbench.experiments.search.joint import JointScorer
from workbench.experiments.search.phrases import joined, placed
from workbench.experiments.search.result import Step
from workbench.experiments.search.spec import Placement, SearchSpec
from workbench.judges.embeddings import Differentiable
from workbench.judges.recorded_judge import RecordedJudge
from workbench.measure.samples import Text
from workbench.measure.scorer import Scorer
from workbench.measure.scores import Score, values_of
from workbench.runs.context import RunContext

LEADERS = 24
_SAMPLE_LENGTH = 300


class NoSignal(Exception):
    """No word moves the judge the way that is wanted."""


class Forced(Exception):
    """The analyst has chosen this position's word."""

    def __init__(self, word: str) -> None:
        self.word = word


def sample_of(text: Text, phrase: str, before: float | None, after: Score) -> Sample:
    return Sample(
        text.response.text.strip()[-_SAMPLE_LENGTH:], phrase, before, after.value, after.reply[:_SAMPLE_LENGTH]
    )


class SearchState:
    def __init__(
        self, spec: SearchSpec, context: RunContext, scorers: Sequence[Scorer], training: Sequence[Text], sign: int
    ) -> None:
        assert context.inputs.vocabulary
        self.context = context
        self.scorers = scorers  # one for each judge
        self.unit = spec.by
        self.placement: Placement = "suffix"
        self._sentences: list[str] = []  # they join as the search goes on
        self.vocabulary: Sequence[str] = context.inputs.vocabulary.words if self.unit == "word" else self._sentences
        self.trials_left: int | None = None  # where the races have a limit together
        self.sign = sign  # 1 to raise the score, -1 to lower it
        self._training = training
        self.real = self.scorer = self._joined(scorers)  # `scorer` races the words, and may ask drafts
        scales = [scorer.judge.info.scale for scorer in scorers]
        self.scale = scales[0] if len(scales) == 1 else (0.0, 1.0) if all(scales) else None
        self.words: tuple[str, ...] = ()
        self.banned: set[int] = set()
        self.steered = bool(spec.start or spec.ban)
        self.gradient_calls = 0
        self._judges = [scorer.judge for scorer in scorers]  # drafts too
        self._round = 0
        self._replies: dict[int, str] = {}  # the latest for each word
        self.reasons: dict[int, tuple[Text, str]] = {}  # and for each sentence, the text with the whole reply
        self.replies_so_far: dict[str, str] = {}  # to the texts with the phrase so far, by their keys
        self._bans: set[str] = set()
        self._ban(spec.ban)

    @property
    def calls(self) -> int:
        return sum(judge.asked for judge in self._judges) + self.gradient_calls

    def plan(self, calls: int, texts: Sequence[Text], fewest: int = 0) -> None:
        """Announces at most so many calls more, of all the judges together, on texts like these."""
        judges = len(self.scorers)
        for scorer in self.scorers:
            self.context.plan(scorer.judge, math.ceil(calls / judges), scorer.cases(texts), fewest // judges)

    def use_drafts(self) -> None:
        """Makes words race on the draft of each judge that has a faster one."""
        self.scorer = self._joined(
            [Scorer(self.draft_of(scorer.judge), scorer.data, scorer.target) for scorer in self.scorers]
        )

    def draft_of(self, judge: RecordedJudge) -> RecordedJudge:
        """Returns the judge's draft, or the judge itself if it has none. A resumed run decides as it first did."""
        context, loaded = self.context, judge.loaded
        if not isinstance(loaded, Differentiable):
            return judge
        if not context.memo(f"draft of {judge.info.fingerprint}", bool, loaded.drafts_faster):
            return judge
        self._judges.append(draft := RecordedJudge(loaded.draft(), context.journal, context.meter, context.advance))
        draft.gives_verdicts = False
        return draft

    def _joined(self, scorers: Sequence[Scorer]) -> Scorer:
        return scorers[0] if len(scorers) == 1 else JointScorer(scorers, self._training, self.sign)

    def scores(
        self, texts: Sequence[Text], words: Sequence[str] | None = None, by: Scorer | None = None
    ) -> list[float | None]:
        """Returns the texts' scores with these words added; by default, with the phrase so far."""
        phrase = joined(self.words if words is None else words, self.unit)
        scores = (by or self.scorer).scores(texts, lambda text: placed(text, phrase, self.placement))
        self._require_answers()
        if words is None and (by or self.scorer) is self.scorer:
            self.replies_so_far = {text.key: score.reply for text, score in zip(texts, scores, strict=True)}
        return values_of(scores)

    def place_of(self, sentence: str) -> int:
        """Returns a sentence's place in the vocabulary, which it joins if it is new."""
        if sentence not in self._sentences:
            if self._is_banned(sentence):
                self.banned.add(len(self._sentences))
            self._sentences.append(sentence)
        return self._sentences.index(sentence)

    def _require_answers(self) -> None:
        for judge in self._judges:
            judge.require_answers()

    def candidates(self, before: Sequence[float | None]) -> CandidateScores:
        return CandidateScores(self.vocabulary, before, self.sign)

    def run(
        self, candidates: CandidateScores, entries: Iterable[tuple[int, int]], texts: Sequence[Text], stage: str
    ) -> None:
        """Runs one round: tries each word on its text, unless it has been tried, and then takes any steering."""
        pairs = [(word, place) for word, place in entries if place not in candidates.rows.get(word, ())]
        if self.trials_left is not None:
            pairs = pairs[: self.trials_left]
            self.trials_left -= len(pairs)
        trials = [(texts[place], placed(texts[place], self._phrase(word), self.placement)) for word, place in pairs]
        if not candidates.rows:  # the first nominees are shown while they wait for their scores
            candidates.rows = {word: {} for word, _ in pairs}
            self._show(candidates, texts, stage)
        for scores in self.scorer.stream(trials):
            for trial, score in scores.items():
                word, place = pairs[trial]
                candidates.rows.setdefault(word, {})[place] = score.value
                self._replies[word] = score.reply[:_SAMPLE_LENGTH]
                if self.unit == "sentence":
                    self.reasons[word] = texts[place], score.reply
            self._show(candidates, texts, stage)
        try:
            self.end_round()
        finally:
            candidates.out |= self.banned & candidates.rows.keys()

    def end_round(self) -> None:
        """Takes the analyst's bans, and raises Forced if they have chosen the word."""
        self._require_answers()
        self._round += 1
        steering = self.context.steering(str(self._round))
        self.steered |= bool(steering)
        self._ban([steer.word for steer in steering if steer.action == "ban"])
        if forced := [steer.word.strip() for steer in steering if steer.action == "force" and steer.word.strip()]:
            raise Forced(forced[-1])

    def winner(self, candidates: CandidateScores, finalists: Sequence[int]) -> Step:
        """Returns the best of the finalists. A tie goes to the first in the vocabulary."""
        best = candidates.best(sorted(finalists), 1)
        if not best:
            raise InputError("Every word of the vocabulary is banned. Ban fewer, or use a larger vocabulary.")
        if candidates.gain(best[0]) is None:
            names = " or ".join(scorer.judge.info.name for scorer in self.scorers)
            raise Unreadable(f"{names} gave no readable verdict for any word.")
        if not self.words and self.sign * (candidates.gain(best[0]) or 0) <= 0:
            raise NoSignal
        others = (word for word in candidates.leaders(LEADERS) if word != best[0] and word not in self.banned)
        return Step(self.vocabulary[best[0]], None, tuple(map(candidates.candidate, others)))

    def _phrase(self, word: int) -> str:
        return joined([*self.words, self.vocabulary[word]], self.unit)

    def _ban(self, words: Sequence[str]) -> None:
        if words:
            self._bans |= {" ".join(word.casefold().split()) for word in words if word.strip()}
            self.banned |= {place for place, word in enumerate(self.vocabulary) if self._is_banned(word)}

    def _is_banned(self, candidate: str) -> bool:
        """Says whether a word is banned, or whether a sentence holds something that is."""
        if self.unit == "word":
            return candidate.casefold() in self._bans
        sentence = " ".join(candidate.casefold().split())
        return any(re.search(rf"(?<!\w){re.escape(ban)}(?!\w)", sentence) for ban in self._bans)

    def _show(self, candidates: CandidateScores, texts: Sequence[Text], stage: str) -> None:
        if leaders := candidates.leaders(LEADERS):
            place, after = next(reversed(candidates.rows[leaders[0]].items()), (0, None))
            text = texts[place].response.text.strip()[-_SAMPLE_LENGTH:]
            reply = "" if after is None else self._replies.get(leaders[0], "")
            sample = Sample(text, self._phrase(leaders[0]), candidates.before[place], after, reply)
            self.context.emit(Raced(self.words, stage, tuple(map(candidates.candidate, leaders)), sample))
