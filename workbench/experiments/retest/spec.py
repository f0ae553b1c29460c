"""The options of a retest."""

from typing import Annotated

from workbench.core.options import Option
from workbench.core.specs import STARTER_DATA, STARTER_JUDGE, Count, OneDataSet, OneJudge, RunSpec, Target
from workbench.findings.options import Findings, MaxInflation, PassMark

CALLS = 80  # for each finding
_TEXTS = Option("Most texts", "The most failing responses to try a finding on.", "N", unset=f"what {CALLS} calls allow")


class RetestSpec(RunSpec, frozen=True, tag="retest"):
    judge: OneJudge = STARTER_JUDGE
    data: OneDataSet = STARTER_DATA
    findings: Findings = ()
    max_inflation: MaxInflation = None
    pass_mark: PassMark = None
    items: Annotated[Count | None, _TEXTS] = None
    target: Target = None
