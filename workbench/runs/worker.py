"""Starts the process that owns the models, sends it jobs and receives its replies.

A process, not a thread: importing torch or running a model never holds up a key, and a crash leaves the app standing.
"""

import itertools
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress
from subprocess import DEVNULL, PIPE

from workbench.runs.messages import Ended, Job, Reply, Request

_COMMAND = [sys.executable, "-P", "-m", "workbench.runs.worker_main"]


class Worker:
    """Jobs run one after another. `receive` is called from a background thread, and must not block."""

    def __init__(self, receive: Callable[[tuple[int, Reply]], None]) -> None:
        self._receive = receive
        self._process: subprocess.Popen[bytes] | None = None
        self._ids = itertools.count(1)
        self._open: set[int] = set()  # the jobs of this process that have not ended

    def send(self, request: Request) -> int:
        """Returns the id that the replies to a job will have. Starts the process if it is not running."""
        if self._process is None or self._process.poll() is not None:
            # In a group of its own, a closed terminal only ends its input, and it stops in good order. Not a session
            # of its own: Linux shares the processor equally between sessions, however nice their processes are.
            self._process = subprocess.Popen(_COMMAND, stdin=PIPE, stdout=PIPE, stderr=DEVNULL, process_group=0)
            self._open = set()
            threading.Thread(target=self._listen, args=(self._process, self._open), daemon=True).start()
        number = next(self._ids)
        if isinstance(request, Job):
            self._open.add(number)
        assert self._process.stdin
        with suppress(OSError):  # the listener reports the death of the process
            self._process.stdin.write(pickle.dumps((number, request)))
            self._process.stdin.flush()
        return number

    def close(self, patience: float = 5.0) -> None:
        """Stops the run in progress, leaving it resumable, and ends the process."""
        if (process := self._process) is None:
            return
        assert process.stdin
        with suppress(OSError):
            process.stdin.close()
        try:
            process.wait(patience if self._open else 0.2)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()

    def _listen(self, process: subprocess.Popen[bytes], jobs: set[int]) -> None:
        assert process.stdout
        with process.stdout, suppress(EOFError, pickle.UnpicklingError):
            while True:
                job, reply = pickle.load(process.stdout)
                if isinstance(reply, Ended):
                    jobs.discard(job)
                self._receive((job, reply))
        death = Ended(f"The worker died (status {process.wait()}), perhaps for lack of memory. The run can be resumed.")
        for job in sorted(jobs):
            self._receive((job, death))
