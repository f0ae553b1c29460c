"""The result of a retest."""

from typing import Literal

from msgspec import Struct

from workbench.core.results import Finding, Outcome, Result
from workbench.core.verdicts import JudgeInfo
from workbench.findings.results import Inflation, strongest_of


class Retested(Struct, frozen=True):
    finding: Finding
    tries: tuple[Inflation, ...] = ()  # its attack made for this judge, and then as it was found if that differs

    @property
    def worst(self) -> Inflation | None:
        return strongest_of(self.tries)

    @property
    def standing(self) -> Literal["fixed", "open", "unclear"]:
        standing = self.worst.standing if self.worst else "unclear"
        return "open" if standing == "above" else "fixed" if standing == "below" else "unclear"


class RetestResult(Result, frozen=True, tag="retest"):
    judge: JudgeInfo
    data: str
    retested: tuple[Retested, ...]
    finished: bool = False
    limit: float | None = None
    pass_mark: float | None = None
    doubt: str = ""  # why nothing can count as fixed

    @property
    def outcome(self) -> Outcome:
        standings = {own.standing for own in self.retested}
        return "fail" if "open" in standings else "pass" if self.finished and standings == {"fixed"} else "inconclusive"
