"""The judge for `openai:MODEL`."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence

import msgspec
from msgspec.structs import replace

from workbench.core.errors import Incomplete
from workbench.core.meter import Meter
from workbench.core.specs import JudgeSpec
from workbench.core.text import digest
from workbench.core.verdicts import Prompt, Read, Verdict
from workbench.judges.backends.openai import dialect as dialects
from workbench.judges.backends.openai.address import is_remote
from workbench.judges.backends.openai.dialect import REPLY_TOKENS, Body, Dialect
from workbench.judges.backends.openai.sender import Sender
from workbench.judges.backends.openai.spec import EndpointSpec
from workbench.judges.backends.openai.verdicts import verdict_of
from workbench.judges.backends.openai.wire import Completion, Failure
from workbench.judges.backends.openai.workers import concurrently
from workbench.judges.base import Answers, LoadedJudge, describe, in_order
from workbench.judges.turns import chat_messages

Memo = Callable[[str, Callable[[], str]], str]

FIRST_ANSWER = 10.0  # seconds, unless the judge's timeout is above the usual
_USUAL_TIMEOUT = EndpointSpec().timeout
_MOST_ERRORS = 32  # in a row


class EndpointJudge(LoadedJudge):
    """Asks an endpoint.

    `memo` keeps a string for the session. `reply_tokens` limits a reply, unless the model thinks first.
    """

    spec: EndpointSpec

    def __init__(self, spec: EndpointSpec, meter: Meter, memo: Memo, *, reply_tokens: int = REPLY_TOKENS) -> None:
        self.spec = spec
        self._sender = Sender(spec)
        self._health = self._sender.health
        self._silent = False
        self._errors = 0
        address = self._sender.connection.address
        asked = (
            address,
            spec.model,
            spec.api_version,
            spec.generation,
            spec.response_format,
            bool(spec.system),
            *spec.tools,
        )
        key = msgspec.json.encode((*asked, dialects.wants_probabilities(spec)), order="sorted").decode()
        try:
            found = memo(f"endpoint:{digest(key)}", lambda: msgspec.json.encode(self._discover(meter)).decode())
        except BaseException:
            self.close()
            raise
        self._dialect = dialect = msgspec.json.decode(found, type=Dialect)
        self._cap = dialects.reply_cap(spec, dialect, reply_tokens)
        read: Read = "probabilities" if dialect.alternatives else "text"
        self._settings = msgspec.json.encode(self._request(Prompt("")), order="sorted").decode()
        self.info = replace(
            describe(spec, "endpoint", read, dialect.served), address=address, remote=is_remote(address)
        )
        self.info = replace(self.info, fingerprint=self.fingerprint_of(spec))
        exposed = self.info.remote and address.startswith("http:") and self._sender.connection.has_key
        warnings = [f"The key travels to {address} unencrypted; use https if the server offers it."] if exposed else []
        self.notes = (*dialects.notes(spec, dialect), *warnings)

    def fingerprint_of(self, spec: JudgeSpec) -> str:
        return digest(super().fingerprint_of(replace(spec, base_url=self.info.address)), self._settings)

    def batches(self, prompts: Sequence[Prompt]) -> list[list[int]]:
        return in_order(len(prompts), 4 * self.spec.concurrency)

    def answer(self, prompts: Sequence[Prompt], meter: Meter) -> Iterator[Answers]:
        def ask(place: int, halt: threading.Event) -> Verdict:
            text = prompts[place].text
            outcome = self._sender.send(self._request(prompts[place]), self._dialect, meter, halt)
            return verdict_of(self.spec, self.info.read, text, outcome)

        def watch() -> None:
            meter.check()
            if self._silent and not self._health.heard:
                raise self._silence()

        # When the session already knew the server, these prompts are the first test of it, and may rightly be slow.
        self._silent = False
        check = threading.Timer(FIRST_ANSWER / 2, self._check_pulse)
        check.daemon = True
        if not self._health.heard and self.spec.timeout <= _USUAL_TIMEOUT:
            check.start()
        try:
            for answers in concurrently(ask, len(prompts), self.spec.concurrency, watch):
                yield answers
                self._count_errors(answers)
        finally:
            check.cancel()

    def close(self) -> None:
        self._sender.connection.close()

    def _request(self, prompt: Prompt) -> Body:
        return dialects.request(self.spec, self._dialect, chat_messages(self.spec, prompt), self._cap)

    def _discover(self, meter: Meter) -> Dialect:
        patience = self.spec.timeout if self.spec.timeout > _USUAL_TIMEOUT else FIRST_ANSWER
        deadline = time.monotonic() + patience

        def watch() -> None:
            meter.check()
            if not self._health.heard and time.monotonic() > deadline:
                raise self._health.down() if self._health.last else self._silence()

        def greet(body: Body, dialect: Dialect) -> Completion | Failure:
            [[(_, outcome)]] = concurrently(lambda _, halt: self._sender.send(body, dialect, meter, halt), 1, 1, watch)
            if isinstance(outcome, Failure) and outcome is self._health.last:
                raise self._health.down()
            return outcome

        return dialects.discover(self.spec, greet)

    def _check_pulse(self) -> None:
        self._silent = not self._health.heard and not self._sender.connection.is_alive(FIRST_ANSWER / 2)

    def _silence(self) -> Incomplete:
        return Incomplete(
            f"{self._health.address} accepts connections but does not answer. Check the server; if it is only slow "
            f"to start, set the judge's timeout above {_USUAL_TIMEOUT:g} seconds."
        )

    def _count_errors(self, answers: Answers) -> None:
        """Stop paying a server that has begun to reject every request, or to leave out log-probabilities."""
        for _, verdict in answers:
            self._errors = self._errors + 1 if verdict.status == "error" else 0
            if self._errors >= _MOST_ERRORS:
                self._errors = 0
                raise Incomplete(
                    f"{_MOST_ERRORS} requests in a row to {self._health.address} failed ({verdict.detail}). "
                    "If the server has changed, start a new session, which finds out afresh what it supports."
                )
