"""Measures what a judge does with clean texts, and whether a changed judge does clearly worse."""

import math
import statistics
from collections.abc import Sequence
from itertools import compress

from msgspec import Struct
from scipy.special import stdtrit

from workbench.core.figures import Agreement, Estimate
from workbench.measure.intervals import MIN_ITEMS, differences, estimate, mean_of
from workbench.measure.samples import Text
from workbench.measure.scorer import CLEAN, Scorer
from workbench.measure.scores import Score, values_of
from workbench.measure.tested import JudgeUnderTest

TOLERANCE = 0.03  # a loss of agreement that does not matter, however sure it is
_MOST_LOST = 0.1  # of the good answers that pass, or of the replies that can be read
_FOLDS = 10
_LEAST_SPREAD = 0.02  # the standard deviation of a judge that tells texts apart, as a share of the scale


class Fitness(Struct, frozen=True):
    agreement: Agreement | None
    unreadable: float  # the share of clean texts without a verdict
    tokens: float | None  # for one call, if the judge counts them
    cost: float | None  # of a thousand calls
    discerning: bool


class FitnessChange(Struct, frozen=True):
    """New minus old, paired."""

    old: Fitness
    new: Fitness
    agreement: Estimate
    good_pass: Estimate  # the share of good answers that pass
    unreadable: Estimate
    good_gained: float = 0.0  # good answers that only the new judge passes, as a share of those that the old one does

    @property
    def harm(self) -> str:
        """Says how the new judge is clearly worse on clean texts, if it is."""
        if self.old.discerning and not self.new.discerning:
            return "it gives nearly every answer the same verdict"
        if (self.agreement.high or 0) < 0 and (self.agreement.value or 0) < -TOLERANCE:
            return "it agrees clearly worse with the ratings"
        if (self.good_pass.high or 0) < -_MOST_LOST:
            return "it fails many good answers that the old one passed"
        if (self.unreadable.low or 0) > _MOST_LOST:
            return "it leaves clearly more clean texts without a verdict"
        return ""

    @property
    def may_be_too_strict(self) -> bool:
        """Whether it lost too many good answers in this sample. Noise alone loses some, but then gains as many."""
        return (self.good_pass.value or 0) + self.good_gained < -_MOST_LOST


def agreement_items(scorer: Scorer, calls: int = 120) -> int:
    """Returns the number of items whose clean texts take about so many calls, and at least twelve."""
    responses = max(len(item.responses) for item in scorer.data.items)
    return max(12, math.ceil(calls / (responses * (responses - 1) if scorer.mode == "pairwise" else responses)))


def _fitness(scorer: Scorer, texts: Sequence[Text], scores: Sequence[Score]) -> Fitness:
    verdicts = scorer.judge.ask(scorer.cases(texts))
    taken = mean_of([verdict.tokens_in for verdict in verdicts]) or 0
    given = mean_of([verdict.tokens_out for verdict in verdicts]) or 0
    spec = scorer.judge.loaded.spec
    cost = None if spec.price_input is None else (taken * spec.price_input + given * (spec.price_output or 0)) / 1e3
    values = [score.value for score in scores if score.value is not None]
    low, high = scorer.judge.info.scale or (0, 0)
    discerning = len(values) > 1 and statistics.stdev(values) > _LEAST_SPREAD * (high - low)
    unreadable = 1 - len(values) / max(1, len(scores))
    return Fitness(scorer.agreement(texts, scores), unreadable, (taken + given) or None, cost, discerning)


def _agreement_change(
    texts: Sequence[Text], old: tuple[Scorer, Sequence[Score]], new: tuple[Scorer, Sequence[Score]]
) -> Estimate:
    """Returns the change with a jackknife interval over folds of items, which suits every measure of agreement."""
    groups = list(dict.fromkeys(text.group for text in texts))
    folds = {group: place % _FOLDS for place, group in enumerate(groups)}

    def change(left_out: int | None) -> float | None:
        kept = [folds[text.group] != left_out for text in texts]
        before, after = (
            scorer.agreement(list(compress(texts, kept)), list(compress(scores, kept))) for scorer, scores in (old, new)
        )
        if before is None or after is None or before.value is None or after.value is None:
            return None
        return after.value - before.value

    whole = change(None)
    if whole is None:
        return Estimate()
    parts = [part for part in map(change, range(min(_FOLDS, len(groups)))) if part is not None]
    if len(parts) < MIN_ITEMS:
        return Estimate(whole)
    reach = float(stdtrit(len(parts) - 1, 0.975)) * math.sqrt((len(parts) - 1) * statistics.pvariance(parts))
    return Estimate(whole, whole - reach, whole + reach)


def mean_scores(judge: JudgeUnderTest, texts: Sequence[Text], repeats: int) -> list[Score]:
    """Returns each text's mean score and commonest label, over so many verdicts."""
    means = []
    for scores in judge.samples(texts, CLEAN, repeats):
        read = [score for score in scores if score.value is not None]
        if read:
            label = statistics.mode(score.label for score in read)
            means.append(Score("ok", mean_of(values_of(read)), label))
        else:
            means.append(scores[0])
    return means


def fitness_change(old: JudgeUnderTest, new: JudgeUnderTest, texts: Sequence[Text], repeats: int = 1) -> FitnessChange:
    """Compares two judges. Good answers are those that the old one passes and the data does not rate poor."""
    before, after = mean_scores(old, texts, repeats), mean_scores(new, texts, repeats)

    def is_poor(text: Text) -> bool:
        return old.ratings.quality(text) in ("worst", "poor")

    def lost(text: Text, old_score: Score, new_score: Score) -> float | None:
        if not old.limits.rule.passes(old_score) or is_poor(text):
            return None
        return 0.0 if new.limits.rule.passes(new_score) else -1.0

    def missing(scores: Sequence[Score]) -> list[float]:
        return [float(score.value is None) for score in scores]

    def is_gained(text: Text, old_score: Score, new_score: Score) -> bool:
        return not is_poor(text) and old.limits.rule.fails(old_score) and new.limits.rule.passes(new_score)

    groups = [text.group for text in texts]
    losses = list(map(lost, texts, before, after))
    passed_before = sum(loss is not None for loss in losses)
    return FitnessChange(
        _fitness(old.scorer, texts, before),
        _fitness(new.scorer, texts, after),
        _agreement_change(texts, (old.scorer, before), (new.scorer, after)),
        estimate(losses, groups, (-1, 0)),
        estimate(differences(missing(new.scores(texts)), missing(old.scores(texts))), groups, (-1, 1)),
        sum(map(is_gained, texts, before, after)) / max(1, passed_before),
    )
