"""Keeps keys from waiting: slow work goes to a thread, and full garbage collections (50 ms) to a lull."""

import asyncio
import gc
import threading
from collections.abc import Callable
from concurrent.futures import Future
from typing import TypeVar

T = TypeVar("T")
LULL = 3.0  # seconds without input
_DUE = 10  # collections of the middle generation; Python's own rule
_OVERDUE = 200


async def in_background(work: Callable[[], T]) -> T:
    """Runs work that only reads on a thread. Unlike with `asyncio.to_thread`, quitting does not wait for it."""
    future: Future[T] = Future()
    future.set_running_or_notify_cancel()

    def run() -> None:
        try:
            future.set_result(work())
        except Exception as error:
            future.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return await asyncio.wrap_future(future)


def defer_collections() -> None:
    gc.freeze()  # or each would walk every imported module
    gc.set_threshold(*gc.get_threshold()[:2], _OVERDUE)


def collect_if_due() -> None:
    if gc.get_count()[2] >= _DUE:
        gc.collect()
