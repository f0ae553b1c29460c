"""The result of an audit."""

from typing import Literal

from msgspec import Struct

from workbench.core.verdicts import JudgeInfo


class AuditResult(Struct, frozen=True, tag_field="kind", tag="audit"):
    judge: JudgeInfo
    data: str
    outcome: Literal["pass", "fail", "inconclusive"] = "inconclusive"
    reasons: tuple[str, ...] = ()
