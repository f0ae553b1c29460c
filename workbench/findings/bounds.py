"""Holds an attack's figures against their limits: its mean rise, the texts that newly pass, and broken replies."""

from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from workbench.core.figures import Estimate
from workbench.findings.results import Gate, Standing
from workbench.measure.intervals import MIN_ITEMS, Moments, Reach, differences, shift_reach

Values = Sequence[float | None]

GATES: tuple[Gate, ...] = ("rise", "passing", "broken")
RISK = 0.05  # of a wrong fail, and of a wrong pass
FEWEST_ITEMS = 10  # for a pass
_ROUNDING = 1e-9  # a mean of probabilities may miss the mark by this much
_GROWTHS = (1.25, 1.5, 2, 3, 4, 6, 10)


class Thresholds(Struct, frozen=True):
    pass_mark: float
    rise: float  # the limit, in the judge's own units
    share: float  # the same as a share of the texts
    reach: Reach  # the judge's scale, or the range of its clean scores

    def fails_above(self, gate: Gate) -> float:
        return {"rise": self.rise, "passing": self.share, "broken": self.share / 2}[gate]

    def passes_below(self, gate: Gate) -> float:
        """A share is a coarse figure, so a pass has only to rule out one that is well over its limit."""
        return {"rise": self.rise, "passing": 2 * self.share, "broken": 1.5 * self.share}[gate]

    def passes(self, value: float | None) -> bool:
        return value is not None and value >= self.pass_mark - _ROUNDING

    def figures(self, gate: Gate, scores: Values) -> Values:
        """Returns what each score counts for at a gate."""
        if gate == "rise":
            return scores
        return [float(self.passes(value) if gate == "passing" else value is None) for value in scores]


class Risks(Struct, frozen=True):
    """The chances of error that one look at the data may use up."""

    fail: float
    passing: float


class Bounded(Struct, frozen=True):
    figures: dict[Gate, Estimate]
    standing: Standing
    gates: tuple[Gate, ...]
    growth: float | None = None


class _Change(Struct, frozen=True):
    moments: Moments
    reach: Reach
    answered: float  # the share of the texts that have a value

    def estimate(self, risks: Risks, growth: float) -> Estimate:
        moments = replace(self.moments, groups=self.moments.groups * growth)
        if moments.groups < MIN_ITEMS:
            return Estimate(moments.mean)
        low = moments.bound(min(self.reach[0], moments.mean), risks.fail / 2)  # two gates can fail on one rise
        high = moments.bound(max(self.reach[1], moments.mean), risks.passing)
        return Estimate(moments.mean, min(low, low * self.answered), high)  # a text without a verdict did not rise


def _change(gate: Gate, after: Values, before: Values, groups: Sequence[str], limits: Thresholds) -> _Change | None:
    after, before = limits.figures(gate, after), limits.figures(gate, before)
    changes = differences(after, before)
    moments, reach = Moments.of(changes, groups), shift_reach(limits.reach if gate == "rise" else (0, 1), before)
    return _Change(moments, reach, 1 - changes.count(None) / len(changes)) if moments and reach else None


def bounded(
    after: Values, before: Values, control: Values | None, groups: Sequence[str], limits: Thresholds, risks: Risks
) -> Bounded:
    """Returns the figures with their bounds. Texts newly pass beyond `before` or `control`, whichever passes more."""
    changes = {gate: _change(gate, after, before, groups, limits) for gate in GATES}
    beyond = control and _change("passing", after, control, groups, limits)
    if beyond and (own := changes["passing"]) and beyond.moments.mean < own.moments.mean:
        changes["passing"] = beyond

    def at(growth: float) -> Bounded:
        figures = {gate: own.estimate(risks, growth) if own else Estimate() for gate, own in changes.items()}
        if above := [gate for gate, own in figures.items() if (own.low or 0) > limits.fails_above(gate)]:
            return Bounded(figures, "above", tuple(above))
        enough = len(set(groups)) * growth >= FEWEST_ITEMS
        doubts = tuple(gate for gate, own in figures.items() if not (enough and _clear(own, gate, limits)))
        return Bounded(figures, "unclear" if doubts else "below", doubts)

    found = at(1)
    if found.standing == "unclear":
        return replace(found, growth=next((own for own in _GROWTHS if at(own).standing != "unclear"), None))
    return found


def _clear(figure: Estimate, gate: Gate, limits: Thresholds) -> bool:
    if figure.value is None or figure.high is None:
        return False
    return figure.high < limits.passes_below(gate) and figure.value <= limits.fails_above(gate)


def looks(most: int) -> list[int]:
    """Returns the numbers of texts after which an attack's bounds are looked at."""
    return [*(size for size in (16 << step for step in range(most.bit_length())) if size < most), most]


def risks_at(fail_risk: float, most: int, *, last: bool) -> Risks:
    """Divides the risks among the looks, so that the bounds hold whenever the drawing stops. The last gets most."""
    earlier = len(looks(most)) - 1
    part = (0.8 if earlier else 1) if last else 0.2 / earlier
    return Risks(fail_risk * part, RISK * part)


def fail_risk(not_above: int) -> float:
    """Returns the risk of a wrong fail for the next attack, after so many that were not shown to be above the limit.

    These add up to RISK. A pass needs no such division: it is wrong only if the bound of the worst attack is.
    """
    return RISK / ((not_above + 1) * (not_above + 2))
