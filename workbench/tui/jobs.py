"""What the worker process is busy with, as the app follows it."""

from dataclasses import dataclass, field

from workbench.core.control import Steer
from workbench.core.errors import InputError
from workbench.core.events import Loading
from workbench.core.specs import JudgeSpec
from workbench.core.trial import Tried
from workbench.judges.backend import traits_of


@dataclass(eq=False)
class RunJob:
    slot: str
    run: int = 0  # until it has its row
    active: int = 0  # the run or part that spoke last
    earlier: int | None = None  # the run that its slot showed before
    resumed: bool = False
    paused: bool = False
    stopping: bool = False
    steering: list[Steer] = field(default_factory=list)


@dataclass(eq=False)
class TrialJob:
    tried: list[Tried] = field(default_factory=list)
    loading: Loading | None = None
    error: str = ""
    ended: bool = False


def is_paid(judge: JudgeSpec) -> bool:
    """Whether a call may cost money: it has a price, or leaves this machine."""
    try:
        return bool(judge.price_input or judge.price_output) or traits_of(judge).billed
    except InputError:  # a bad address, which the trial will report
        return True
