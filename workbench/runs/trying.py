"""Runs a playground trial. It is not a run: nothing is kept but the verdicts that an endpoint charged for."""

from collections.abc import Callable, Iterator

from workbench.core.errors import Stopped, WorkbenchError
from workbench.core.events import Event, Frame, Loading
from workbench.core.results import Result
from workbench.core.specs import RunSpec
from workbench.core.trial import Trial, Tried
from workbench.experiments.inputs import Inputs
from workbench.experiments.lab import Lab
from workbench.experiments.playground import try_judge
from workbench.judges.base import short_name
from workbench.judges.endpoint.address import is_endpoint
from workbench.judges.files import validate
from workbench.runs.recording import Invocation
from workbench.store import locations
from workbench.store.session import Session


class _Unrecorded:
    def __init__(self, invocation: Invocation) -> None:
        self.approve: Callable[[int, str], None] = invocation.approve
        self._listen = invocation.listen

    def emit(self, event: Event) -> None:
        if isinstance(event, Loading):
            self._listen(Frame(0, event))

    def run_child(self, spec: RunSpec) -> tuple[int, Result]:
        raise TypeError("a trial starts no runs")


def try_out(trial: Trial, session_name: str | None, invocation: Invocation) -> Iterator[Tried]:
    """Yield each judge's reading, or the reason why it has none."""
    paid = session_name is not None and any(map(is_endpoint, trial.judges))
    with Session(locations.path_of(session_name) if paid and session_name else None, write=True) as session:
        lab = Lab(_Unrecorded(invocation), session.journal(None), Inputs({}), invocation.meter, invocation.control)
        lab.workshop.models_kept = len(trial.judges)  # the next trial comes a keystroke later
        try:
            for spec in trial.judges:
                try:
                    validate(spec)
                    yield try_judge(trial, spec, lab)
                except Stopped:
                    raise
                except WorkbenchError as error:
                    yield Tried(short_name(spec), error=str(error))
        finally:
            lab.close()
