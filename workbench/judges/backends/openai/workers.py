"""Runs requests side by side. The threads are daemons, so a server that hangs cannot keep the process alive."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from workbench.core.errors import Stopped
from workbench.core.meter import CapReached

T = TypeVar("T")

_TICK = 0.05
_GRACE = 2.0  # how long replies in flight are awaited once the server has failed


class Halted(Exception):
    """A task gave up because the others have been called off."""


def concurrently(
    task: Callable[[int, threading.Event], T], total: int, width: int, watch: Callable[[], None]
) -> Iterator[list[tuple[int, T]]]:
    """Yield the results of `task(place, halt)` as they arrive. An error, in a task or from `watch`, is raised last."""
    places, halt = iter(range(total)), threading.Event()
    arrivals: queue.SimpleQueue[tuple[int, T] | None] = queue.SimpleQueue()  # None: a thread has ended
    errors: list[Exception] = []

    def work() -> None:
        try:
            while not halt.is_set() and (place := next(places, None)) is not None:
                arrivals.put((place, task(place, halt)))
        except Halted:
            pass
        except Exception as error:
            errors.append(error)
            halt.set()
        finally:
            arrivals.put(None)

    running, deadline = min(width, total), float("inf")
    try:
        for _ in range(running):
            threading.Thread(target=work, name="endpoint", daemon=True).start()
        while running and time.monotonic() < deadline:
            try:
                watch()
            except Exception as error:
                errors.insert(0, error)
                halt.set()
                deadline = 0.0
            if errors and not isinstance(errors[0], CapReached):  # under a cap, all that was paid for is awaited
                deadline = min(deadline, 0.0 if isinstance(errors[0], Stopped) else time.monotonic() + _GRACE)
            arrived = _drained(arrivals)
            running -= arrived.count(None)
            if results := [result for result in arrived if result is not None]:
                yield results
    finally:
        halt.set()
    if errors:
        raise errors[0]


def _drained(arrivals: queue.SimpleQueue[T]) -> list[T]:
    try:
        first = arrivals.get(timeout=_TICK)
    except queue.Empty:
        return []
    return [first, *(arrivals.get() for _ in range(arrivals.qsize()))]
