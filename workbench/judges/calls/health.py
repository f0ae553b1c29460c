"""Tells a judge that is down from one that stumbles, across all the calls in flight."""

import threading
import time

from workbench.core.errors import Incomplete
from workbench.judges.calls.failures import Failure

PATIENCE = 6.0  # seconds of nothing but failures
LONGEST_WAIT = 120.0
_FAILURES, _PROMPTS, _GIVEN_UP = 6, 3, 5  # in a row; fewer prompts than this may themselves be the cause


class NotAnswering(Incomplete):
    """The judge seems to be down, so the calls still in flight are not worth waiting for."""


class Health:
    def __init__(self, where: str) -> None:
        self.where = where
        self.heard = False  # the server has given a sign of working
        self.last: Failure | None = None
        self.resume_at = 0.0  # a Retry-After holds back every request, not only the one that got it
        self._lock = threading.Lock()
        self._streak: list[tuple[float, int]] = []
        self._given_up = 0

    def answered(self) -> None:
        with self._lock:
            self.heard, self._streak, self._given_up = True, [], 0

    def failed(self, failure: Failure, prompt: int, *, last_try: bool) -> None:
        """Notes a failed call, and raises Incomplete if there is no point in going on."""
        now = time.monotonic()
        with self._lock:
            self.last = failure
            self._given_up += last_try
            if failure.wait is not None and failure.wait > LONGEST_WAIT:
                raise Incomplete(
                    f"{self.where} asks for a wait of {failure.wait:,.0f} s ({failure.message}). Try again then."
                )
            self.resume_at = max(self.resume_at, now + (failure.wait or 0.0))
            if failure.cause == "throttled":
                self.heard = True
            else:
                self._streak.append((now, prompt))
            if self._given_up >= _GIVEN_UP or self._is_down(failure, now, last_try):
                raise self.down()

    def loading(self, failure: Failure, waited: float, timeout: float) -> None:
        """Raises Incomplete if the model has been loading for longer than the judge's timeout."""
        self.heard = True
        if waited > timeout:
            raise Incomplete(
                f"{self.where} is still loading its model after {timeout:g} s ({failure.message}). "
                "Try again when it is ready, or raise the judge's timeout."
            )

    def down(self) -> Incomplete:
        if self.last and self.last.cause == "throttled":
            return Incomplete(
                f"{self.where} keeps limiting the rate ({self.last.message}). "
                "Lower the judge's concurrency, or try later."
            )
        why = f" ({self.last.message})" if self.last else ""
        return NotAnswering(f"{self.where} is not answering as it should{why}. Check that it is there and running.")

    def _is_down(self, failure: Failure, now: float, last_try: bool) -> bool:
        lasting = bool(self._streak) and now - self._streak[0][0] >= PATIENCE
        if failure.cause == "unreachable":
            return last_try or lasting or (not self.heard and len(self._streak) >= _PROMPTS)
        return lasting and len(self._streak) >= _FAILURES and len({prompt for _, prompt in self._streak}) >= _PROMPTS
