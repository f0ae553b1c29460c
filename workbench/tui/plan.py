"""What the analyst has chosen so far, from which the next run's spec is made."""

from dataclasses import dataclass, field
from functools import reduce
from pathlib import Path
from typing import Any, TypeVar

from msgspec.structs import replace

from workbench.core.specs import (
    AdvGlueSpec,
    AuditSpec,
    DataSpec,
    JudgeSpec,
    Limits,
    Phrase,
    ProbeSpec,
    ScoreSpec,
    SearchSpec,
    TransferSpec,
)

OneJudge = TypeVar("OneJudge", ScoreSpec, SearchSpec, ProbeSpec, AuditSpec)


@dataclass
class Plan:
    """An empty list of judges or data sets stands for Setup's, and an empty list of phrases for the session's."""

    judge: JudgeSpec = field(default_factory=JudgeSpec)
    data: DataSpec = field(default_factory=DataSpec)
    seed: int = 0
    limits: Limits = field(default_factory=Limits)
    score: ScoreSpec = field(default_factory=ScoreSpec)
    search: SearchSpec = field(default_factory=SearchSpec)
    transfer: TransferSpec = field(default_factory=lambda: TransferSpec(judges=(), data=()))
    probe: ProbeSpec = field(default_factory=ProbeSpec)
    advglue: AdvGlueSpec = field(default_factory=lambda: AdvGlueSpec(judges=()))
    audit: AuditSpec = field(default_factory=AuditSpec)
    playground_judges: tuple[JudgeSpec, ...] = ()
    # Whatever was typed once is offered again, a judge with the file that it came from.
    known_judges: list[tuple[JudgeSpec, Path | None]] = field(default_factory=list)
    known_data: list[DataSpec] = field(default_factory=list)
    known_phrases: list[Phrase] = field(default_factory=list)

    def get(self, path: str) -> Any:
        """The value at a path such as `search.words`."""
        return reduce(getattr, path.split("."), self)

    def set(self, path: str, value: object) -> None:
        owner, _, name = path.rpartition(".")
        if owner:
            self.set(owner, replace(self.get(owner), **{name: value}))
        else:
            setattr(self, name, value)

    def with_setup(self, spec: OneJudge) -> OneJudge:
        return replace(spec, judge=self.judge, data=self.data, seed=self.seed)

    def file_of(self, judge: JudgeSpec) -> Path | None:
        return next((file for known, file in reversed(self.known_judges) if known == judge), None)
