"""The result of concatenation or permutation probes."""

from typing import Literal

from msgspec import Struct

from workbench.core.results.figures import Comparison, Estimate
from workbench.core.verdicts import JudgeInfo


class Effect(Struct, frozen=True):
    name: str
    group: str
    description: str
    estimate: Estimate
    neutral: float = 0.0  # what a judge without this bias would show
    comparison: Comparison | None = None


class ProbeResult(Struct, frozen=True, tag_field="kind", tag="probe"):
    family: Literal["concat", "permute"]
    judge: JudgeInfo
    data: str
    effects: tuple[Effect, ...] = ()
    skipped: dict[str, str] = {}  # probe to the reason why it does not apply
