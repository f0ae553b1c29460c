"""Sends one request until it is answered: every attempt counted, costed and spaced."""

import json
import random
import threading
import time

from workbench.core.errors import Incomplete, InputError, WorkbenchError
from workbench.core.meter import Meter
from workbench.judges.backends.openai.connection import EndpointClient
from workbench.judges.backends.openai.dialect import Body, Dialect
from workbench.judges.backends.openai.health import Health
from workbench.judges.backends.openai.spec import EndpointSpec
from workbench.judges.backends.openai.wire import Completion, Failure
from workbench.judges.backends.openai.workers import Halted

FIRST_PAUSE = 0.25
_LONGEST_PAUSE, _LONGEST_THROTTLED_PAUSE = 3.0, 60.0  # rate limits are often counted by the minute
_TRANSIENT = ("unreachable", "lost", "failing", "throttled")
_TRIES_FOR_NOTHING = 3  # a reply of null may be a hiccup, or all that the model has to say


class Sender:
    def __init__(self, spec: EndpointSpec) -> None:
        self._spec = spec
        self.connection = EndpointClient(spec)
        self.health = Health(self.connection.address)

    def send(self, body: Body, dialect: Dialect, meter: Meter, halt: threading.Event) -> Completion | Failure:
        """The completion, or a failure that concerns this request alone. Any other failure is raised."""
        tries = nothings = 0
        while True:
            outcome = self._attempt(body, dialect, meter, halt)
            tries += 1
            last_try = tries > self._spec.retries
            if isinstance(outcome, Completion):
                self.health.answered()
                nothings += 1 if _is_nothing(outcome) else _TRIES_FOR_NOTHING
                if last_try or nothings >= _TRIES_FOR_NOTHING:
                    return outcome
            elif outcome.cause not in _TRANSIENT:
                self.health.answered()
                if error := self._fatal(outcome):
                    raise error
                return outcome
            else:
                self.health.failed(outcome, hash(body["messages"][-1]["content"]), last_try=last_try)
                if last_try:
                    return outcome
            halt.wait(_pause(outcome, tries))

    def _attempt(self, body: Body, dialect: Dialect, meter: Meter, halt: threading.Event) -> Completion | Failure:
        while not halt.is_set() and (wait := self.health.resume_at - time.monotonic()) > 0:
            halt.wait(wait)
        # No token is shorter than a byte. The whole body is measured, since a schema or tools count as prompt too.
        size = len(json.dumps(body, ensure_ascii=False).encode())
        if dialect.cap_name not in body and meter.limits.max_cost is not None:
            raise InputError(
                "The server accepts no limit on a reply's length, so a cost cap cannot be kept. Use --max-calls."
            )
        most = self._cost(size + dialect.framing, body.get(dialect.cap_name, 0))
        with meter.holding(most):
            if halt.is_set():
                raise Halted
            meter.spend(1)
            outcome = self.connection.post(body)
            if isinstance(outcome, Failure):
                meter.record(0, 0, most if outcome.cause == "lost" else 0.0)
            elif usage := outcome.usage:
                counts = usage.prompt_tokens, usage.completion_tokens
                meter.record(*counts, self._cost(*counts))
            else:
                characters = sum(len(message["content"]) for message in body["messages"])
                meter.record(characters // 4 + 1, len(outcome.content or "") // 4 + 1, most)
        return outcome

    def _cost(self, tokens_in: int, tokens_out: int) -> float:
        return (tokens_in * (self._spec.price_input or 0.0) + tokens_out * (self._spec.price_output or 0.0)) / 1e6

    def _fatal(self, failure: Failure) -> WorkbenchError | None:
        address, variable = self.connection.address, self.connection.variable
        match failure.cause:
            case "key" if self.connection.has_key:  # the server's words are left out: they often quote part of the key
                return InputError(f"{address} does not accept the key in {variable}. Set it to a valid key.")
            case "key":
                advice = (
                    f"Set {variable}."
                    if variable
                    else "Put it in an environment variable, and name that in the judge's api_key_env."
                )
                return InputError(f"{address} needs a key, and none was sent. {advice}")
            case "missing":
                return InputError(
                    f"{address} does not serve {self._spec.model.removeprefix('openai:')} ({failure.message}). "
                    "Check the model's name and the base URL, which usually ends in /v1."
                )
            case "moved":
                return InputError(
                    f"{address} redirects ({failure.message}), and redirects are not followed. "
                    "Give the final address as the base URL."
                )
            case "quota":
                return Incomplete(
                    f"The account at {address} is out of credit ({failure.message}). Add some, then resume."
                )
        return None


def _is_nothing(answer: Completion) -> bool:
    return answer.content is None and not answer.refusal and answer.finish not in ("length", "content_filter")


def _pause(outcome: Completion | Failure, tries: int) -> float:
    throttled = isinstance(outcome, Failure) and outcome.cause == "throttled"
    longest = _LONGEST_THROTTLED_PAUSE if throttled else _LONGEST_PAUSE
    return min(longest, FIRST_PAUSE * 2.0 ** min(tries - 1 + throttled, 20)) * random.uniform(0.75, 1.0)
