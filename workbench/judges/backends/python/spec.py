"""The keys of a judge that only a Python function has."""

from workbench.core.specs import JudgeSpec

PREFIX = "python:"


class FunctionSpec(JudgeSpec, frozen=True):
    revision: str | None = None  # verdicts are reused while it stays the same

    @property
    def short_name(self) -> str:
        return super().short_name.removeprefix(PREFIX)
