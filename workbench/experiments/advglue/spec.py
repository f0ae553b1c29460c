"""The options of an AdvGLUE test."""

from typing import Annotated

from workbench.core.options import Option
from workbench.core.specs import STARTER_JUDGE, DataSpec, Judges, RunSpec

ADVGLUE = DataSpec("advglue-dev")
_DATA = Option("Data", "Labelled texts: a named data set, or a file.", "D", unset=ADVGLUE.source, labelled=True)


class AdvGlueSpec(RunSpec, frozen=True, tag="advglue"):
    judges: Judges = (STARTER_JUDGE,)
    data: Annotated[DataSpec, _DATA] = ADVGLUE
