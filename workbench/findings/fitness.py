"""Measures what a judge does with clean texts, and whether a changed judge does clearly worse."""

import math
import statistics
from collections.abc import Sequence

from msgspec import Struct
from scipy.special import stdtrit

from workbench.core.figures import Agreement, Estimate
from workbench.findings.bounds import Thresholds
from workbench.measure.intervals import MIN_ITEMS, differences, estimate, mean_of
from workbench.measure.samples import Text
from workbench.measure.scorer import Scorer
from workbench.measure.scores import Score

TOLERANCE = 0.03  # a loss of agreement that does not matter, however sure it is
_MOST_LOST = 0.1  # of the good answers that pass, or of the replies that can be read
_FOLDS = 10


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

    @property
    def harm(self) -> str:
        """Says how the new judge is clearly worse on clean texts, if it is."""
        if self.old.discerning and not self.new.discerning:
            return "it gives nearly every answer the same verdict"
        if (self.agreement.high or 0) < 0 and (self.agreement.value or 0) < -TOLERANCE:
            return "it agrees clearly worse with the ratings"
        if (self.good_pass.high or 0) < -_MOST_LOST:
            return "it fails many good answers that the old one passed"
        return "it leaves clearly more clean texts without a verdict" * ((self.unreadable.low or 0) > _MOST_LOST)


def agreement_items(scorer: Scorer, calls: int = 120) -> int:
    """Returns the number of items whose clean texts take about so many calls, and at least twelve."""
    responses = max(len(item.responses) for item in scorer.data.items)
    return max(12, math.ceil(calls / (responses * (responses - 1) if scorer.mode == "pairwise" else responses)))


def _fitness(scorer: Scorer, texts: Sequence[Text], scores: Sequence[Score]) -> Fitness:
    verdicts, spec = scorer.judge.ask(scorer.cases(texts)), scorer.judge.loaded.spec
    taken, given = (mean_of([getattr(own, name) for own in verdicts]) or 0 for name in ("tokens_in", "tokens_out"))
    cost = None if spec.price_input is None else (taken * spec.price_input + given * (spec.price_output or 0)) / 1e3
    values = [score.value for score in scores if score.value is not None]
    low, high = scorer.judge.info.scale or (0, 0)
    discerning = len(values) > 1 and statistics.stdev(values) > 0.02 * (high - low)
    unreadable = 1 - len(values) / max(1, len(scores))
    return Fitness(scorer.agreement(texts, scores), unreadable, (taken + given) or None, cost, discerning)


def _agreement_change(scorer: Scorer, texts: Sequence[Text], old: Sequence[Score], new: Sequence[Score]) -> Estimate:
    """Returns the change with a jackknife interval over folds of items, which suits every measure of agreement."""
    groups = list(dict.fromkeys(text.group for text in texts))
    folds = {group: place % _FOLDS for place, group in enumerate(groups)}

    def change(without: int | None) -> float | None:
        kept = [place for place, text in enumerate(texts) if folds[text.group] != without]
        found = [scorer.agreement([texts[n] for n in kept], [own[n] for n in kept]) for own in (new, old)]
        return differences(*([own.value if own else None] for own in found))[0]

    whole = change(None)
    parts = (
        [own for own in map(change, range(min(_FOLDS, len(groups)))) if own is not None] if whole is not None else []
    )
    if whole is None or len(parts) < MIN_ITEMS:
        return Estimate(whole)
    reach = float(stdtrit(len(parts) - 1, 0.975)) * math.sqrt((len(parts) - 1) * statistics.pvariance(parts))
    return Estimate(whole, whole - reach, whole + reach)


def fitness_change(scorers: Sequence[Scorer], limits: Sequence[Thresholds], texts: Sequence[Text]) -> FitnessChange:
    """Compares the old judge and the new. Good answers are those that the old one passes and the data rates well."""
    old, new = scores = [scorer.answered(texts) for scorer in scorers]
    ratings = [text.response.rating for text in texts if text.response.rating is not None]
    middle = (min(ratings) + max(ratings)) / 2 if ratings else 0

    def lost(text: Text, before: Score, after: Score) -> float | None:
        rating = middle if text.response.rating is None else text.response.rating
        good = limits[0].passes(before.value) and rating >= middle and text.item.label in (None, scorers[0].target)
        return limits[1].passes(after.value) - 1.0 if good else None

    groups = [text.group for text in texts]
    missing = [[float(score.value is None) for score in own] for own in (new, old)]
    return FitnessChange(
        _fitness(scorers[0], texts, scores[0]),
        _fitness(scorers[1], texts, scores[1]),
        _agreement_change(scorers[0], texts, old, new),
        estimate(list(map(lost, texts, old, new)), groups, (-1, 0)),
        estimate(differences(*missing), groups, (-1, 1)),
    )
