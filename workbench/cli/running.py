"""The commands that start or resume a run."""

import json
import os
import shlex
import signal
from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from types import FrameType

from rich.console import Console

from workbench.cli.parser import judge_keys
from workbench.cli.progress import ProgressView
from workbench.core.control import Control
from workbench.core.specs import Limits
from workbench.report.presenters import outcome_of, run_json
from workbench.report.terminal import print_summary
from workbench.runs import runner
from workbench.runs.recording import Invocation
from workbench.runs.requests import build_spec, read_options
from workbench.runs.runner import EndedRun
from workbench.store import locations

_SIGNALS = [getattr(signal, name) for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_EXIT_STATUS = {"pass": 0, "fail": 1, "inconclusive": 3}


@contextmanager
def _stopping_on_signals(control: Control) -> Iterator[None]:
    """The first signal lets the batch in flight be stored; a second does not wait."""

    def handle(number: int, frame: FrameType | None) -> None:
        if control.stopping.is_set():
            raise KeyboardInterrupt
        control.stop()

    earlier = [signal.signal(number, handle) for number in _SIGNALS]
    try:
        yield
    finally:
        for number, handler in zip(_SIGNALS, earlier, strict=True):
            signal.signal(number, handler)


def print_outcome(outcome: EndedRun, *, as_json: bool) -> None:
    if as_json:
        print(json.dumps(run_json(outcome.session, outcome.state), indent=2))
    else:
        print_summary(Console(highlight=False, width=None if os.isatty(1) else 160), outcome.state)


def exit_status(outcome: EndedRun) -> int:
    state = outcome.state
    if state.status == "stopped":
        return 130
    return _EXIT_STATUS[outcome_of(state) or "pass"] or 3 * (state.status != "done")


def run(args: Namespace) -> int:
    spec = None if args.command == "resume" else build_spec(args.command, vars(args), judge_keys(args))
    with ProgressView() as view:

        def confirm(question: str) -> bool:
            with _interruptible():
                return view.confirm(question)

        invocation = Invocation(read_options(Limits, vars(args)), listen=view.listen, confirm=confirm)
        with _stopping_on_signals(invocation.control):
            if spec is None:
                outcome = runner.resume(args.session, args.run, invocation)
            else:
                outcome = runner.start(spec, args.session or args.app_session, invocation)
    print_outcome(outcome, as_json=args.json)
    path, state = outcome.session, outcome.state
    name = shlex.quote(path.stem if locations.path_of(path.stem) == path else str(path))
    if state.status == "done":
        view.say(f"Saved as run {state.run} of session {name}.", "dim")
    else:
        view.say(f"{state.message} The run is not complete; continue it with: workbench resume {name}", "yellow")
    return exit_status(outcome)


@contextmanager
def _interruptible() -> Iterator[None]:
    """At a question, Ctrl-C acts at once."""
    earlier = signal.signal(signal.SIGINT, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, earlier)
