"""The worker process: takes requests on standard input, and answers on standard output."""

import os
import pickle
import queue
import sys
import threading
from contextlib import suppress

from workbench.core.control import Control
from workbench.core.errors import Stopped, explain
from workbench.runs import messages as m


class _Server:
    def __init__(self) -> None:
        # Libraries print, so the real standard output is set aside for replies.
        self._replies = os.fdopen(os.dup(1), "wb")
        os.dup2(2, 1)
        self._sending = threading.Lock()
        self._jobs: queue.Queue[tuple[m.Job, Control] | None] = queue.Queue()
        self._answers: queue.Queue[bool] = queue.Queue()
        self._controls: list[Control] = []  # of the job in progress and those that wait

    def serve(self) -> None:
        threading.Thread(target=self._read, daemon=True).start()
        while (next_job := self._jobs.get()) is not None:
            error = ""
            try:
                self._do(*next_job)
            except Stopped:
                pass
            except Exception as failure:
                error = explain(failure)
            self._controls.remove(next_job[1])
            self._send(m.Ended(error))

    def _do(self, job: m.Job, control: Control) -> None:
        from workbench.runs import playground, runner
        from workbench.runs.recording import Invocation

        invocation = Invocation(
            job.limits,
            control,
            listen=lambda frame: self._send(m.Happened(frame)),
            confirm=lambda question: self._confirm(question, control),
            opened=lambda session: self._send(m.SessionOpened(str(session.path))),
        )
        invocation.meter.check()
        match job:
            case m.Start():
                runner.start(job.spec, job.session, invocation)
            case m.Resume():
                runner.resume(job.session, job.run, invocation)
            case m.Try():
                for tried in playground.try_out(job.trial, job.session, invocation):
                    self._send(m.JudgeTried(tried))

    def _confirm(self, question: str, control: Control) -> bool:
        self._send(m.Question(question))
        while not control.stopping.is_set():
            with suppress(queue.Empty):
                return self._answers.get(timeout=0.1)
        return False

    def _read(self) -> None:
        try:
            with suppress(EOFError, pickle.UnpicklingError):
                while True:
                    self._take(pickle.load(sys.stdin.buffer))
        finally:
            for control in list(self._controls):
                control.stop()
            self._jobs.put(None)

    def _take(self, request: m.Request) -> None:
        if isinstance(request, m.Job):
            self._controls.append(control := Control())
            self._jobs.put((request, control))
        elif isinstance(request, m.Answer):
            self._answers.put(request.yes)
        for control in list(self._controls):
            match request:
                case m.Stop():
                    control.stop()
                case m.Pause():
                    control.pause(request.paused)
                case m.Steering():
                    control.steer(request.steer)

    def _send(self, reply: m.Reply) -> None:
        with self._sending, suppress(OSError):  # the app may be gone, and the run still has to end well
            self._replies.write(pickle.dumps(reply))
            self._replies.flush()


if __name__ == "__main__":
    if hasattr(os, "nice"):
        os.nice(15)  # the screen comes first
    _Server().serve()
    os._exit(0)  # sessions are closed; unloading torch would only delay the app's exit
