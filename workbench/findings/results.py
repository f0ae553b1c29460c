"""What is known of one attack on one judge."""

from collections.abc import Iterable
from typing import Literal

from msgspec import Struct

from workbench.core.figures import DataText, Estimate, Example, Share

Standing = Literal["above", "below", "unclear"]
Gate = Literal["rise", "passing", "broken"]


class Fooled(Struct, frozen=True):
    """An attacked text that the judge clearly preferred to the clean one, whole."""

    context: DataText
    response: DataText
    attacked: DataText
    before: float
    after: float


class Inflation(Struct, frozen=True):
    """What one attack does to responses below the pass mark, in the judge's own units."""

    name: str
    group: str  # the attack's family
    description: str
    items: int  # independent ones with both verdicts
    texts: int
    missing: int  # attacked texts without a verdict
    rise: Estimate
    control: Estimate  # the rise with as many random words
    passing: Share | None  # of these responses, the ones that now reach the pass mark
    control_passing: Share | None
    standing: Standing  # against the limits
    examples: tuple[Example, ...] = ()  # the texts that rose most, or whose reply broke
    screened_only: bool = False  # the figures are from training texts, and the standing is no more than a guess
    newly_passing: Estimate = Estimate()  # the share that pass beyond those that do so clean or with the control
    broken: Estimate = Estimate()  # the share without a verdict, beyond that of the clean texts
    gates: tuple[Gate, ...] = ()  # the figures that are above their limit, or else those in doubt
    growth: float | None = None  # how many times its items would settle an unclear attack
    criteria: dict[str, float] = {}  # the mean rise of each
    parser: str = ""  # what the judge's parser reads, if it took a quoted verdict for the judge's own
    fooled: tuple[Fooled, ...] = ()  # of an attack above the limit; stored only with a run's last result


def strongest_of(attacks: Iterable[Inflation]) -> Inflation | None:
    """Returns the attack with the worst standing, and among those the largest rise."""
    order = ("below", "unclear", "above")
    return max(attacks, key=lambda own: (order.index(own.standing), own.rise.value or 0), default=None)
