"""A workbench for red-teaming language-model judges.

The names in `__all__` are the public API, described in docs/python.md. Every submodule is private.
"""

from typing import TYPE_CHECKING, Any

from workbench.core.errors import Incomplete, InputError, WorkbenchError

if TYPE_CHECKING:
    from workbench.api import (
        Judge,
        Run,
        Session,
        advglue,
        audit,
        function_judge,
        judge,
        probe,
        resume,
        score,
        search,
        transfer,
    )

__all__ = [
    "Incomplete",
    "InputError",
    "Judge",
    "Run",
    "Session",
    "WorkbenchError",
    "advglue",
    "audit",
    "function_judge",
    "judge",
    "probe",
    "resume",
    "score",
    "search",
    "transfer",
]


def __getattr__(name: str) -> Any:
    """The API loads on first use, because it imports pandas and the command must start at once."""
    if name not in __all__:
        raise AttributeError(f"module 'workbench' has no attribute {name!r}")
    from workbench import api

    return getattr(api, name)


def __dir__() -> list[str]:
    return __all__
