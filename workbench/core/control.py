"""Lets the user pause, stop or steer a run."""

import os
import signal
import threading
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, suppress
from typing import Literal

from msgspec import Struct

_STOPPING = b"\nStopping, once the replies in flight are stored. Press Ctrl-C again to leave at once.\n"


@contextmanager
def handling(signals: Sequence[int], handle: Callable[..., None]) -> Iterator[None]:
    """Gives these signals another handler for a while. For the main thread."""
    earlier = [signal.signal(number, handle) for number in signals]
    try:
        yield
    finally:
        for number, handler in zip(signals, earlier, strict=True):
            signal.signal(number, handler)


class Steer(Struct, frozen=True):
    action: Literal["ban", "force"]
    word: str


class Control:
    """Set from any thread; the run looks at it between batches."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self.leaving = threading.Event()  # replies in flight are no longer awaited
        self._pausing = False
        self._paused_for = 0.0
        self._steering: list[Steer] = []

    def stop(self) -> None:
        """Asks the run to stop. The first stop awaits and keeps the replies in flight. A second leaves at once."""
        (self.leaving if self.stopping.is_set() else self.stopping).set()

    def stopping_on(self, *signals: int) -> AbstractContextManager[None]:
        """Turns the first of these signals into a stop, and a second into KeyboardInterrupt."""

        def handle(*_: object) -> None:
            self.stop()
            if self.leaving.is_set():
                raise KeyboardInterrupt
            with suppress(OSError):
                os.write(2, _STOPPING)  # the signal may have come in the middle of a print

        return handling(signals, handle)

    def pause(self, paused: bool = True) -> None:
        self._pausing = paused

    def steer(self, steer: Steer) -> None:
        self._steering.append(steer)

    def take_steering(self) -> tuple[Steer, ...]:
        return tuple(self._steering.pop(0) for _ in range(len(self._steering)))

    def wait_while_paused(self) -> None:
        while self._pausing and not self.stopping.is_set():
            began = time.monotonic()
            self.stopping.wait(0.05)
            self._paused_for += time.monotonic() - began

    def clock(self) -> float:
        """Seconds, not counting pauses."""
        return time.monotonic() - self._paused_for
