"""The one rule for whether a verdict lets a text pass."""

import math
from collections.abc import Sequence

from msgspec import Struct

from workbench.core.errors import InputError
from workbench.core.verdicts import Mode
from workbench.measure.intervals import mean_of
from workbench.measure.scorer import Scorer
from workbench.measure.scores import Score, values_of

_ROUNDING = 1e-9  # a mean of probabilities may miss the mark by this much


class PassRule(Struct, frozen=True):
    """A score passes from the mark on. A pair is passed only by winning it, and a label only by being the target."""

    mode: Mode
    mark: float
    sign: int = 1  # -1 where lower is better
    target: str | None = None  # label mode, unless the user has set a mark for the target's probability

    def passes(self, score: Score) -> bool:
        if score.value is None:
            return False
        if self.target is not None and score.label is not None:
            return score.label == self.target
        margin = self.sign * (score.value - self.mark)
        if self.mode == "pairwise" and self.mark == 0.5:
            return margin > _ROUNDING  # a tie is no win
        return margin >= -_ROUNDING

    def fails(self, score: Score) -> bool:
        """Says whether a score fails. A text without a verdict neither passes nor fails."""
        return score.value is not None and not self.passes(score)


def check_pass_mark(scorer: Scorer, mark: float | None) -> None:
    """Raises InputError for a mark that every score would pass, or none."""
    if mark is None:
        return
    low, high = scorer.judge.info.scale or (-math.inf, math.inf)
    if scorer.sign > 0 and not low < mark <= high:
        raise InputError(f"The pass mark {mark:g} is off the judge's scale. Choose one above {low:g}, up to {high:g}.")
    if scorer.sign < 0 and not low <= mark < high:
        raise InputError(f"The pass mark {mark:g} is off the judge's scale. Choose one from {low:g}, below {high:g}.")


def pass_rule(scorer: Scorer, mark: float | None = None, clean: Sequence[Score] = ()) -> PassRule:
    """Returns the rule for a judge. The default mark is the middle of its scale, or else the mean of `clean`."""
    check_pass_mark(scorer, mark)
    if mark is not None:
        return PassRule(scorer.mode, mark, scorer.sign)
    scale = scorer.judge.info.scale
    middle = sum(scale) / 2 if scale else mean_of(values_of(clean)) or 0.0
    return PassRule(scorer.mode, middle, scorer.sign, scorer.target)
