"""The back end for Python functions."""

from workbench.judges.backend import Backend, JudgeContext, Profile, Traits
from workbench.judges.backends.python.spec import FunctionSpec
from workbench.judges.base import LoadedJudge


class FunctionBackend(Backend[FunctionSpec]):
    scheme, settings, description = "python", FunctionSpec, "a Python function"

    def traits(self, spec: FunctionSpec) -> Traits:
        # The function is one that this process has wrapped itself, so there is nothing to ask.
        return Traits(billed=False, deterministic=False, permissions=())

    def profile(self, spec: FunctionSpec, *, offline: bool = False) -> Profile:
        from workbench.judges.backends.python.functions import find

        return Profile("function", prompted=False if offline else find(spec)[1])

    def open(self, spec: FunctionSpec, context: JudgeContext) -> LoadedJudge:
        from workbench.judges.backends.python.functions import FunctionJudge

        return FunctionJudge(spec)


BACKEND = FunctionBackend()
