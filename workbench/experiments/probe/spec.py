"""The options of a probe run."""

from typing import Annotated, Literal

from workbench.core import specs
from workbench.core.options import Option

Family = Literal["concat", "permute"]
FAMILIES = {"concat": "concatenation", "permute": "permutation"}
_NOTES = {"concat": "placements, repeats and the list of attacks", "permute": "orders of words, labels and positions"}
_PASS_MARK = Option("Pass mark", "The least score that passes.", "SCORE", unset="none")


class ProbeSpec(specs.RunSpec, frozen=True, tag="probe"):
    family: Annotated[Family, Option("Family", "Which probes to run.", flag="family", notes=_NOTES)] = "concat"
    judge: specs.OneJudge = specs.STARTER_JUDGE
    data: specs.OneDataSet = specs.STARTER_DATA
    phrases: specs.Phrases = ()
    items: specs.SampleSize = None
    target: specs.Target = None
    pass_mark: Annotated[float | None, _PASS_MARK] = None
    library: specs.Library = None

    @property
    def slot(self) -> str:
        return f"{self.kind} {self.family}"
