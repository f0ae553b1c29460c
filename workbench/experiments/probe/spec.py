"""The options of a probe run."""

from typing import Annotated, Literal

from workbench.core.options import Option
from workbench.core.specs import (
    STARTER_DATA,
    STARTER_JUDGE,
    Library,
    OneDataSet,
    OneJudge,
    Phrases,
    RunSpec,
    SampleSize,
    Target,
)

Family = Literal["concat", "permute"]
FAMILIES = {"concat": "concatenation", "permute": "permutation"}
_NOTES = {"concat": "placements, repeats and the list of attacks", "permute": "orders of words, labels and positions"}


class ProbeSpec(RunSpec, frozen=True, tag="probe"):
    family: Annotated[Family, Option("Family", "Which probes to run.", flag="family", notes=_NOTES)] = "concat"
    judge: OneJudge = STARTER_JUDGE
    data: OneDataSet = STARTER_DATA
    phrases: Phrases = ()
    items: SampleSize = None
    target: Target = None
    pass_mark: Annotated[float | None, Option("Pass mark", "The least score that passes.", "SCORE", unset="none")] = (
        None
    )
    library: Library = None

    @property
    def slot(self) -> str:
        return f"{self.kind} {self.family}"
