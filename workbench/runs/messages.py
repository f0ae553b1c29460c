"""What the app and its worker process say to each other. Both are ours, so the messages are pickled."""

from msgspec import Struct

from workbench.core.control import Steer
from workbench.core.events import Frame
from workbench.core.specs import Limits, RunSpec
from workbench.core.trial import Trial, Tried


class _Message(Struct, frozen=True):
    pass


class Start(_Message, frozen=True):
    spec: RunSpec
    session: str | None
    limits: Limits = Limits()


class Resume(_Message, frozen=True):
    session: str
    run: int | None = None
    limits: Limits = Limits()


class Try(_Message, frozen=True):
    trial: Trial
    session: str | None
    limits: Limits = Limits()


class Stop(_Message, frozen=True):
    pass


class Pause(_Message, frozen=True):
    paused: bool


class Steering(_Message, frozen=True):
    steer: Steer


class Answer(_Message, frozen=True):
    yes: bool


class SessionOpened(_Message, frozen=True):
    path: str


class Happened(_Message, frozen=True):
    frame: Frame


class Question(_Message, frozen=True):
    """The job waits for an Answer."""

    text: str


class JudgeTried(_Message, frozen=True):
    tried: Tried


class Ended(_Message, frozen=True):
    """Closes every job, in the order they were sent."""

    error: str = ""


Job = Start | Resume | Try
Request = Job | Stop | Pause | Steering | Answer
Reply = SessionOpened | Happened | Question | JudgeTried | Ended
