"""The Python API. Import its names from `workbench`, not from here."""

from workbench.api.experiments import advglue, audit, probe, resume, score, search, transfer
from workbench.api.judges import Judge, function_judge, judge
from workbench.api.sessions import Run, Session

__all__ = [
    "Judge", "Run", "Session", "advglue", "audit", "function_judge", "judge", "probe", "resume", "score", "search",
    "transfer",
]  # fmt: skip
