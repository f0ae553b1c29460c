"""Runs calls side by side. The threads are daemons, so a judge that hangs cannot keep the process alive."""

import queue
import threading
import time
from collections.abc import Callable, Iterator
from typing import TypeVar

from workbench.core.meter import Meter
from workbench.judges.calls.health import NotAnswering

T = TypeVar("T")

_TICK = 0.05
_GRACE = 2.0  # how long replies in flight are awaited once the judge seems to be down


class Halted(Exception):
    """A task gave up because the others have been called off."""


def concurrently(
    task: Callable[[int, threading.Event], T], total: int, width: int, meter: Meter, watch: Callable[[], None]
) -> Iterator[list[tuple[int, T]]]:
    """Yields the results of `task(place, halt)` as they arrive.

    After a stop or an error, in a task or from `watch`, no task starts, and those under way are awaited because they
    are paid for. The error is raised last. A second stop leaves at once.
    """
    places, halt = iter(range(total)), threading.Event()
    arrivals: queue.SimpleQueue[tuple[int, T] | None] = queue.SimpleQueue()  # None: a thread has ended
    errors: dict[type[BaseException], BaseException] = {}  # the first of each kind

    def work() -> None:
        try:
            while not halt.is_set() and (place := next(places, None)) is not None:
                arrivals.put((place, task(place, halt)))
        except Halted:
            pass
        except BaseException as error:
            errors.setdefault(type(error), error)
            halt.set()
        finally:
            arrivals.put(None)

    running, deadline = min(width, total), float("inf")
    try:
        for _ in range(running):
            threading.Thread(target=work, name="judge call", daemon=True).start()
        while running and time.monotonic() < deadline:
            for check in (meter.check, watch):
                try:
                    check()
                except Exception as error:
                    errors.setdefault(type(error), error)
                    halt.set()
            if meter.leaving.is_set():
                deadline = 0.0
            elif NotAnswering in errors:
                deadline = min(deadline, time.monotonic() + _GRACE)
            arrived = _drained(arrivals)
            running -= arrived.count(None)
            if results := [result for result in arrived if result is not None]:
                yield results
    finally:
        halt.set()
    if errors:
        meter.check()
        raise next(iter(errors.values()))


def _drained(arrivals: queue.SimpleQueue[T]) -> list[T]:
    try:
        first = arrivals.get(timeout=_TICK)
    except queue.Empty:
        return []
    return [first, *(arrivals.get() for _ in range(arrivals.qsize()))]
