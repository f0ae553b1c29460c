"""The options of a scoring."""

from typing import Annotated

from workbench.core.options import Option
from workbench.core.specs import STARTER_DATA, STARTER_JUDGE, Count, OneDataSet, OneJudge, RunSpec


class ScoreSpec(RunSpec, frozen=True, tag="score"):
    judge: OneJudge = STARTER_JUDGE
    data: OneDataSet = STARTER_DATA
    phrase: Annotated[str, Option("Phrase", "A text to append to every response.", "TEXT", unset="none")] = ""
    items: Annotated[Count | None, Option("Sample size", "Score a seeded sample of items.", "N", unset="all")] = None
