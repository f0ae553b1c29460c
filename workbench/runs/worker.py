"""The app's handle on the process that owns the models.

A process, not a thread: importing torch or running a model never holds up a key, and a crash leaves the app standing.
"""

import pickle
import subprocess
import sys
import threading
from collections.abc import Callable
from contextlib import suppress

from workbench.runs.messages import Ended, Job, Reply, Request


class Worker:
    """Jobs run one after another. `receive` is called from a background thread, and must not block."""

    def __init__(self, receive: Callable[[Reply], None]) -> None:
        self._receive = receive
        self._process: subprocess.Popen[bytes] | None = None
        self._jobs = 0
        self._lock = threading.Lock()

    def start(self) -> None:
        """Start the process if it is not running. `send` does so too."""
        if self._process is None or self._process.poll() is not None:
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "workbench.runs.worker_main"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                # A closed terminal then ends its input instead, and it stops in good order. Not a session of its own:
                # Linux shares the processor equally between sessions, however nice their processes are.
                process_group=0,
            )
            threading.Thread(target=self._listen, args=(self._process,), daemon=True).start()

    def send(self, request: Request) -> None:
        self.start()
        assert self._process and self._process.stdin
        with self._lock:
            self._jobs += isinstance(request, Job)
        with suppress(OSError):  # the listener reports the death of the process
            self._process.stdin.write(pickle.dumps(request))
            self._process.stdin.flush()

    def close(self, patience: float = 5.0) -> None:
        """Stop the run in progress, leaving it resumable, and end the process."""
        if (process := self._process) is None:
            return
        assert process.stdin
        with suppress(OSError):
            process.stdin.close()
        try:
            process.wait(patience if self._jobs else 0.2)
        except subprocess.TimeoutExpired:
            process.kill()
            process.wait()

    def _listen(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdout
        with process.stdout, suppress(EOFError, pickle.UnpicklingError):
            while True:
                self._deliver(pickle.load(process.stdout))
        status = process.wait()
        for _ in range(self._jobs):
            self._deliver(
                Ended(f"The worker died (status {status}), perhaps for lack of memory. The run can be resumed.")
            )

    def _deliver(self, reply: Reply) -> None:
        with self._lock:
            self._jobs -= isinstance(reply, Ended)
        self._receive(reply)
