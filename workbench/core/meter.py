"""Counts what a run spends, and holds it to its caps."""

import math
import operator
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from msgspec import Struct
from msgspec.structs import astuple

from workbench.core.allowance import Allowance
from workbench.core.control import Control
from workbench.core.errors import Incomplete, Stopped
from workbench.core.specs import Limits
from workbench.core.tally import Tally

GRADIENT_CALLS = 3  # a forward and a backward pass


class Usage(Struct, frozen=True, omit_defaults=True):
    """What a run has spent. The first four figures cover judges and writers together."""

    calls: int = 0
    tokens_in: int = 0
    tokens_out: int = 0
    cost: float = 0.0
    writer_calls: int = 0  # of the calls, those to a model that writes texts
    writer_cost: float = 0.0
    reused: int = 0  # verdicts taken from other runs, without a call

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(*map(operator.add, astuple(self), astuple(other)))

    def __sub__(self, other: "Usage") -> "Usage":
        return Usage(*map(operator.sub, astuple(self), astuple(other)))


class CapReached(Incomplete):
    """The next call would pass `--max-calls` or `--max-cost`."""


class Meter:
    """One for each invocation. Safe to use from any thread."""

    def __init__(
        self,
        limits: Limits | None = None,
        control: Control | None = None,
        confirm: Callable[[str], bool] = lambda question: False,
    ) -> None:
        control = control or Control()
        self.limits = limits or Limits()
        self.stopping, self.leaving = control.stopping, control.leaving
        self.usage = Usage()
        self.allowance = Allowance(self.limits, confirm)
        self.tally = Tally()
        self._held = 0.0
        self._writing = False
        self._changed = threading.Condition()

    def check(self) -> None:
        if self.stopping.is_set():
            raise Stopped("Stopped.")

    def sleep(self, seconds: float) -> None:
        self.stopping.wait(seconds)
        self.check()

    @property
    def calls_left(self) -> int | None:
        return None if self.limits.max_calls is None else self.limits.max_calls - self.usage.calls

    def spend(self, calls: int) -> None:
        """Counts prompts that are about to be sent, or raises if they may not be."""
        self.check()
        with self._changed:
            if self.calls_left is not None and calls > self.calls_left:
                raise CapReached(f"Reached the cap of {self.limits.max_calls:,} calls.")
            self.allowance.spend(calls)
            self.usage += Usage(calls, writer_calls=calls if self._writing else 0)

    def record(self, tokens_in: int, tokens_out: int = 0, cost: float = 0.0) -> None:
        with self._changed:
            self.usage += Usage(0, tokens_in, tokens_out, cost, writer_cost=cost if self._writing else 0.0)

    @contextmanager
    def writing(self, is_writer: bool = True) -> Iterator[None]:
        """Counts what is spent meanwhile as a writer's. A run asks one model at a time."""
        self._writing = is_writer
        try:
            yield
        finally:
            self._writing = False

    @contextmanager
    def holding(self, estimate: Callable[[], float]) -> Iterator[float]:
        """Sets aside the most that a request can cost while it is in flight. Call `record` with its real cost inside.

        The estimate is taken afresh while there is no room, since the replies that arrive meanwhile may raise it.
        """
        cap = math.inf if self.limits.max_cost is None else self.limits.max_cost
        with self._changed:
            while self.usage.cost + self._held + (most := estimate()) > cap:
                if self.usage.cost > cap:
                    raise CapReached(f"A reply was longer than any before it, and passed the cost cap of {cap:g}.")
                if self.usage.cost + most > cap:
                    raise CapReached(f"The next call could pass the cost cap of {cap:g}.")
                self._changed.wait(0.1)
                self.check()
            self._held += most
        try:
            yield most
        finally:
            with self._changed:
                self._held = round(self._held - most, 12)
                self._changed.notify_all()
