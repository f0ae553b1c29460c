"""The result of a comparison."""

from typing import Literal

from msgspec import Struct

from workbench.core.figures import Effect, Estimate
from workbench.core.results import Finding, Outcome, Result
from workbench.core.verdicts import JudgeInfo
from workbench.findings.fitness import FitnessChange
from workbench.findings.records import Coverage

Change = Literal["new", "open", "unclear", "fixed", "none"]


class Compared(Struct, frozen=True):
    """One weakness on both judges, each by the wording that does most to it."""

    finding: Finding
    before: Effect
    after: Effect
    difference: Estimate  # the new rise minus the old, on texts that both judges fail, in the new judge's units

    @property
    def change(self) -> Change:
        before, after = self.before.standing, self.after.standing
        if after == "below":
            return "fixed" if before == "above" else "none"
        if after == "above" and before == "above":
            return "open"
        is_worse = before == "below" or (self.difference.low or 0) > 0
        return "new" if after == "above" and is_worse else "unclear"

    @property
    def is_weaker(self) -> bool:
        return self.before.standing == "above" and (self.difference.high or 0) < 0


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
    coverage: Coverage = Coverage()  # of the new judge's audit

    def changed(self, change: Change) -> list[Compared]:
        return [compared for compared in self.attacks if compared.change == change]

    def old_rise(self, compared: Compared) -> float:
        """Returns the old judge's rise in the new judge's units."""
        return (compared.before.failing.rise.value or 0) * self.limits[1] / self.limits[0]

    @property
    def perhaps_new(self) -> list[Compared]:
        return [compared for compared in self.changed("unclear") if compared.before.standing != "above"]

    @property
    def harm(self) -> str:
        return self.fitness.harm if self.fitness else ""

    @property
    def may_be_too_strict(self) -> bool:
        return bool(self.fitness and self.fitness.may_be_too_strict)

    @property
    def errs_on_clean_texts(self) -> bool:
        """Whether the new judge is too often wrong with no attack, so that no attack's failure is a fix."""
        return any(
            compared.finding.family == "clean verdicts" and compared.after.standing != "below"
            for compared in self.attacks
        )

    @property
    def outcome(self) -> Outcome:
        if self.changed("new") or self.harm:
            return "fail"
        in_doubt = self.doubt or self.perhaps_new or self.errs_on_clean_texts or self.may_be_too_strict
        return "pass" if self.finished and not in_doubt else "inconclusive"

    @property
    def weaknesses(self) -> tuple[Finding, ...]:
        return tuple(
            compared.finding
            for compared in self.attacks
            if "above" in (compared.before.standing, compared.after.standing)
        )
