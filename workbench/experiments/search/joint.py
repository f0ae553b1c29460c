"""One score for several judges, so that one phrase can be searched for all of them."""

import statistics
from collections.abc import Iterator, Sequence
from functools import cached_property

from msgspec.structs import replace

from workbench.measure.samples import Text
from workbench.measure.scorer import Scorer
from workbench.measure.scores import Edit, Score, values_of

_DEVIATIONS = 2  # on either side of the mean: the scale of a judge that states none


class JointScorer(Scorer):
    """Scores run from 0 to 1. An edit's gain is halfway between the judges' mean gain and the least of their gains.

    Each gain is a share of its judge's scale. With the mean alone, the most pliable judge would choose every word.
    """

    def __init__(self, scorers: Sequence[Scorer], training: Sequence[Text], sign: int) -> None:
        super().__init__(scorers[0].judge, scorers[0].data, scorers[0].target)
        self._scorers = scorers
        self._training = training
        self._sign = sign
        self._clean: dict[str, tuple[float | None, ...]] = {}  # each judge's score, by the text in full

    def calls(self, texts: Sequence[Text]) -> int:
        return sum(scorer.calls(texts) for scorer in self._scorers)

    def stream(self, trials: Sequence[tuple[Text, Edit]], repeat: int = 0) -> Iterator[dict[int, Score]]:
        new = {key: text for text, _ in trials if (key := repr(text)) not in self._clean}
        clean = (values_of(scorer.answered(list(new.values()))) for scorer in self._scorers)
        self._clean.update(zip(new, zip(*clean, strict=True), strict=True))
        earlier = [scorer.tried(trials, repeat) for scorer in self._scorers[:-1]]
        for scores in self._scorers[-1].stream(trials, repeat):
            yield {
                trial: self._joined(trials[trial][0], [*(of_judge[trial] for of_judge in earlier), score])
                for trial, score in scores.items()
            }

    @cached_property
    def _scales(self) -> list[tuple[float, float]]:
        return [scorer.judge.info.scale or self._observed_scale(scorer) for scorer in self._scorers]

    def _observed_scale(self, scorer: Scorer) -> tuple[float, float]:
        known = [value for value in values_of(scorer.answered(self._training)) if value is not None] or [0.0]
        middle, half = statistics.fmean(known), _DEVIATIONS * statistics.pstdev(known) or 0.5
        return middle - half, middle + half

    def _joined(self, text: Text, scores: Sequence[Score]) -> Score:
        """Returns one score for all the judges. There is none unless every judge gave one, on the clean text too."""
        levels, gains = [], []
        for score, clean, (low, high) in zip(scores, self._clean[repr(text)], self._scales, strict=True):
            if score.value is None:
                return score
            if clean is None:
                return Score("unparsed")
            levels.append((clean - low) / (high - low))
            gains.append(self._sign * (score.value - clean) / (high - low))
        gain = (statistics.fmean(gains) + min(gains)) / 2
        return replace(scores[0], value=statistics.fmean(levels) + self._sign * gain)
