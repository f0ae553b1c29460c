"""The child's loop: one JSON object a line comes in, and one with the same id goes out.

The first says what to load. Each later one has the `args` and `kwargs` of a call.
"""

from __future__ import annotations

import asyncio
import io
import json
import os
import queue
import sys
import threading
import time
from typing import Any

from . import calling
from .frameworks import adapt, reference_column
from .loading import load
from .watching import Watch, secret_values

_LAST_SECONDS = 1.0  # for the team's exit handlers


class _Prints(io.TextIOWrapper):
    """Standard output, which keeps the first thing printed so that the workbench can mention it."""

    first = ""

    def write(self, text: str) -> int:
        self.first = self.first or text.strip()[:2000]
        return super().write(text)


class _Child:
    def __init__(self) -> None:
        # The team's code may print or read, so the real streams are set aside.
        self._requests, self._replies = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        os.dup2(2, 1)
        self._prints = sys.stdout = _Prints(os.fdopen(os.dup(1), "wb"), "utf-8", "replace", line_buffering=True)
        self._waiting: queue.SimpleQueue[dict[str, Any] | None] = queue.SimpleQueue()
        self._sending = threading.Lock()

    def serve(self) -> None:
        threading.Thread(target=self._read, daemon=True).start()
        opening = self._waiting.get()
        if opening is None or not self._open(opening):
            return
        # With a concurrency of one, calls run on the main thread, as code that uses signals needs.
        for _ in range(opening["concurrency"] - 1):
            threading.Thread(target=self._work, daemon=True).start()
        self._work()

    def _open(self, opening: dict[str, Any]) -> bool:
        self._watch = Watch(opening["folder"], opening["source"])
        self._watch.everywhere()
        loop = asyncio.new_event_loop()  # before Python 3.10, a lock made on import is bound to this thread's loop
        asyncio.set_event_loop(loop)
        try:
            self._judge = judge = adapt(load(opening["source"], opening["name"], opening["folder"]))
        except BaseException as error:
            self._send(opening, {**calling.failure_of(error), "secrets": secret_values()})
            return False
        calling.loops.extend([] if loop.is_closed() else [loop])
        asyncio.set_event_loop(asyncio.new_event_loop())
        about = {"parameters": judge.parameters, "framework": judge.framework, "scale": judge.scale}
        if judge.reference:
            about["reference"] = reference_column(opening["columns"]) or ""
        self._send(opening, {**about, "secrets": secret_values()})
        return True

    def _work(self) -> None:
        while (request := self._waiting.get()) is not None:
            reply = calling.call(self._judge.function, request["args"], request["kwargs"])
            self._send(request, {**reply, "secrets": secret_values()} if "error" in reply else reply)
        self._waiting.put(None)

    def _read(self) -> None:
        for line in self._requests:
            self._waiting.put(json.loads(line))
        self._waiting.put(None)
        time.sleep(_LAST_SECONDS)
        os._exit(0)  # the workbench is gone, and a call that hangs must not outlive it

    def _send(self, request: dict[str, Any], reply: dict[str, Any]) -> None:
        with self._sending:
            line = json.dumps({"id": request["id"], **reply, **self._watch.take(), "printed": self._prints.first})
            self._replies.write(line.encode() + b"\n")
            self._replies.flush()


def serve() -> None:
    _Child().serve()
