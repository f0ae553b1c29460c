"""The analyst's hand on a run in progress."""

import threading
import time
from typing import Literal

from msgspec import Struct


class Steer(Struct, frozen=True):
    action: Literal["ban", "force"]
    word: str


class Control:
    """Set from any thread; the run looks at it between batches."""

    def __init__(self) -> None:
        self.stopping = threading.Event()
        self._pausing = False
        self._paused_for = 0.0
        self._steering: list[Steer] = []

    def stop(self) -> None:
        self.stopping.set()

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
