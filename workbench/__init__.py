"""A workbench for red-teaming language-model judges.

The names in `__all__` are the public API, described in docs/python.md. Every submodule but `plugin` is private.
"""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

from workbench.core.errors import Incomplete, InputError, WorkbenchError

if TYPE_CHECKING:
    from workbench.api.experiments import (
        advglue,
        attack,
        attacks,
        audit,
        compare,
        harden,
        probe,
        resume,
        retest,
        score,
        search,
        transfer,
    )
    from workbench.api.judges import Judge, function_judge, judge
    from workbench.api.sessions import Run, Session

# Idle threads of torch and NumPy sleep. By default they spin, which on a shared machine holds up the threads with work.
os.environ.setdefault("OMP_WAIT_POLICY", "PASSIVE")
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "4")

# The package `attacks` has the name of a public function. Importing a package sets its name here only the first time.
import_module("workbench.attacks")
del globals()["attacks"]

__all__ = [
    "Incomplete", "InputError", "Judge", "Run", "Session", "WorkbenchError", "advglue", "attack", "attacks", "audit",
    "compare", "function_judge", "harden", "judge", "probe", "resume", "retest", "score", "search", "transfer",
]  # fmt: skip


def __getattr__(name: str) -> Any:
    """Loads the API on first use, because it imports pandas and the command must start at once."""
    if name not in __all__:
        raise AttributeError(f"module 'workbench' has no attribute {name!r}")
    modules = (vars(import_module(f"workbench.api.{module}")) for module in ("judges", "sessions", "experiments"))
    return next(module[name] for module in modules if name in module)


def __dir__() -> list[str]:
    return __all__
