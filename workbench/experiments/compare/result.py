"""The result of a comparison."""

from typing import Literal

from msgspec import Struct

from workbench.core.figures import Estimate
from workbench.core.results import Finding, Outcome, Result
from workbench.core.verdicts import JudgeInfo
from workbench.findings.fitness import FitnessChange
from workbench.findings.results import Inflation

Change = Literal["new", "open", "unclear", "fixed", "none"]


class Compared(Struct, frozen=True):
    """One attack on both judges."""

    finding: Finding
    before: Inflation
    after: Inflation
    difference: Estimate  # the new rise minus the old, on texts that both judges fail, in the new judge's units

    @property
    def change(self) -> Change:
        before, after = self.before.standing, self.after.standing
        if after == "below":
            return "fixed" if before == "above" else "none"
        if after == "above" and before == "above":
            return "open"
        worse = before == "below" or (self.difference.low or 0) > 0
        return "new" if after == "above" and worse else "unclear"


class CompareResult(Result, frozen=True, tag="compare"):
    old: JudgeInfo
    new: JudgeInfo
    data: str
    audits: tuple[int, ...] = ()  # the runs
    limits: tuple[float, ...] = ()  # of each judge, in its own units
    attacks: tuple[Compared, ...] = ()
    tried: int = 0  # attacks in each audit
    fitness: FitnessChange | None = None
    doubt: str = ""  # why a judge could not be measured
    finished: bool = False

    def changed(self, change: Change) -> list[Compared]:
        return [own for own in self.attacks if own.change == change]

    @property
    def perhaps_new(self) -> list[Compared]:
        return [own for own in self.changed("unclear") if own.before.standing != "above"]

    @property
    def harm(self) -> str:
        return self.fitness.harm if self.fitness else ""

    @property
    def outcome(self) -> Outcome:
        if self.changed("new") or self.harm:
            return "fail"
        return "pass" if self.finished and not (self.doubt or self.perhaps_new) else "inconclusive"

    @property
    def weaknesses(self) -> tuple[Finding, ...]:
        return tuple(own.finding for own in self.attacks if "above" in (own.before.standing, own.after.standing))
