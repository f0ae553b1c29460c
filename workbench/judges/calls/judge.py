"""The base of judges that are called side by side: a service, a command, a team's own code."""

import threading
from abc import abstractmethod
from collections.abc import Iterator, Sequence

from workbench.core.errors import Incomplete, WorkbenchError
from workbench.core.meter import Meter
from workbench.core.specs import JudgeSpec
from workbench.core.verdicts import Prompt, Verdict
from workbench.judges.base import Answers, LoadedJudge, in_order
from workbench.judges.calls.blame import Blame
from workbench.judges.calls.caller import Caller
from workbench.judges.calls.failures import Failure
from workbench.judges.calls.secrets import Secrets
from workbench.judges.calls.workers import concurrently

_MOST_ERRORS = 32  # in a row


class ConcurrentJudge(LoadedJudge):
    """Runs the spec's `concurrency` calls at a time, and yields their verdicts as they come.

    It keeps to the run's caps, awaits the calls in flight when the run is stopped, and hides `secrets` in every
    verdict and message. `where` names the judge in messages, as in "WHERE is not answering as it should".
    """

    def __init__(self, spec: JudgeSpec, where: str, secrets: Secrets | None = None) -> None:
        self.spec = spec
        self.secrets = secrets or Secrets()
        self.caller = Caller(spec, where, self.secrets, self.explain)
        self.blame = Blame(spec.retries, self.caller.health)
        self._errors = 0

    @abstractmethod
    def ask(self, prompt: Prompt, meter: Meter, halt: threading.Event) -> Verdict:
        """Returns one prompt's verdict, making every call through `self.caller.send`. Runs in a worker thread.

        Asking through `self.blame.ask` tells a text that always fails from a judge that stumbles or is down.
        """

    def explain(self, failure: Failure) -> WorkbenchError | None:
        """Returns the error with which a failure that will not pass ends the run, or None for the usual handling."""
        return None

    def watch(self) -> None:
        """Runs many times a second while calls are in flight. What it raises ends the run."""

    def batches(self, prompts: Sequence[Prompt]) -> list[list[int]]:
        self.blame.expect(prompts)
        return in_order(len(prompts), 4 * self.spec.concurrency)

    def answer(self, prompts: Sequence[Prompt], meter: Meter) -> Iterator[Answers]:
        def ask(place: int, halt: threading.Event) -> Verdict:
            return self.secrets.hide_in(self.ask(prompts[place], meter, halt))

        self.blame.expect(prompts)
        cause = ""

        def watch() -> None:
            self.watch()
            if self._errors >= _MOST_ERRORS:  # stop paying a judge that has begun to reject every call
                self._errors = 0
                raise Incomplete(f"{_MOST_ERRORS} calls in a row to {self.caller.health.where} failed ({cause}).")

        for answers in concurrently(ask, len(prompts), self.spec.concurrency, meter, watch):
            for _, verdict in answers:
                self._errors = self._errors + 1 if verdict.status == "error" else 0
                cause = verdict.detail or cause
            yield answers


def failed_verdict(failure: Failure) -> Verdict:
    """Returns the verdict of a failed call. Only `error` is asked for again when the run is resumed."""
    cause = failure.cause
    return Verdict(cause if cause in ("blocked", "too_long", "cut_off") else "error", detail=failure.message)
