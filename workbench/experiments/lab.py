"""What an experiment is given to work with. It has no other way to reach a judge, the session or the analyst."""

from collections.abc import Callable, Sequence
from typing import Protocol, TypeVar

import msgspec

from workbench.core.control import Control, Steer
from workbench.core.errors import InputError
from workbench.core.events import Event, JudgeOpened, Loading, Measured, Notice, Planned, Progress
from workbench.core.items import Dataset
from workbench.core.journal import Journal
from workbench.core.meter import Meter
from workbench.core.results import Result
from workbench.core.specs import DataSpec, JudgeSpec, RunSpec
from workbench.core.text import count, digest
from workbench.core.verdicts import Case, Mode
from workbench.experiments.asking import RecordedJudge
from workbench.experiments.inputs import Inputs, data_key
from workbench.judges.opening import Workshop, open_judge

T = TypeVar("T")

_CHARACTERS_PER_TOKEN = 4
_REPLY_TOKENS = 16


class Host(Protocol):
    """The run that an experiment lives in."""

    def emit(self, event: Event) -> None: ...

    def approve(self, calls: int, question: str) -> None:
        """Return if this many more calls to another machine may go ahead."""

    def run_child(self, spec: RunSpec) -> tuple[int, Result]: ...


class Lab:
    def __init__(self, host: Host, journal: Journal, inputs: Inputs, meter: Meter, control: Control) -> None:
        self.inputs = inputs
        self.journal = journal
        self.meter = meter
        self.clock = control.clock
        self.emit = host.emit
        self.result: Result | None = None  # stored when the run ends, however it ends
        self.workshop = Workshop(meter, self._note_for_session, self._loading)
        self._host = host
        self._control = control
        self._open: list[RecordedJudge] = []
        self._progress = Progress("", 0, 0)
        self._planned = Planned(0, 0)

    # Data and judges

    def data(self, spec: DataSpec) -> Dataset:
        return self.inputs.datasets[data_key(spec)]

    def judge(self, spec: JudgeSpec, data: Dataset, mode: Mode | None = None) -> RecordedJudge:
        """Open a judge for this data. Judges on one model share it. `mode` is one that the experiment demands."""
        backend = open_judge(spec, data, self.workshop, mode)
        info = backend.info
        judge = RecordedJudge(backend, self.journal, self.meter, self.advance)
        self._open.append(judge)
        identity = digest(msgspec.json.encode(spec, order="sorted").decode(), data.name, mode or "")
        first = self.memo(f"judge {identity}", type(info), lambda: info)
        if first.fingerprint != info.fingerprint:
            change = (
                f"revision {first.revision}, now {info.revision}" if first.revision != info.revision else "settings"
            )
            raise InputError(f"{info.name} has changed since this run began ({change}). Start a new run.")
        self.emit(JudgeOpened(info))
        for note in backend.notes:
            self.say(note)
        return judge

    def release(self, judge: RecordedJudge) -> None:
        """Be done with a judge, so that its model can leave memory once the caller drops it too."""
        self._open.remove(judge)
        judge.backend.close()
        name = judge.info.name
        if judge.shortened:
            self.say(f"The context was shortened to fit {name} in {count(judge.shortened, 'prompt')}.", warning=True)
        if judge.faint:
            self.say(
                f"In {judge.faint:,} of {count(judge.asked, 'prompt')}, {name} gave its labels under half of its "
                'probability, so those scores are noisy. Try a `reply_prefix`, or `read = "text"`.',
                warning=True,
            )
        judge.require_answers()

    def finish(self) -> None:
        """Release every judge; raises Incomplete if any call failed."""
        while self._open:
            self.release(self._open[0])

    def close(self) -> None:
        for judge in self._open:
            judge.backend.close()

    # Telling the analyst

    def say(self, text: str, *, warning: bool = False) -> None:
        self.emit(Notice(text, warning))

    def show(self, result: Result) -> None:
        """Publish the result so far. Assign to `result` instead to have it stored only at the end."""
        self.result = result
        self.emit(Measured(result))

    def plan(self, judge: RecordedJudge, calls: int, like: Sequence[Case]) -> None:
        """Announce calls before making them; `like` are typical cases. Plans of one run add up."""
        spec, typical = judge.backend.spec, judge.backend.render_all(like[:50])
        length = sum(len(prompt.text) + len(prompt.pair or "") for prompt in typical) / max(1, len(typical))
        tokens = round(calls * (length + len(spec.system or "")) / _CHARACTERS_PER_TOKEN)
        cost = self._planned.cost
        if spec.price_input is not None:
            cost = (cost or 0) + (tokens * spec.price_input + calls * _REPLY_TOKENS * (spec.price_output or 0)) / 1e6
        self._planned = Planned(self._planned.calls + calls, self._planned.tokens + tokens, cost)
        self.emit(self._planned)
        if judge.info.remote:
            self._host.approve(calls, f"This run may send {count(calls, 'call')} to {judge.info.address}.")

    def stage(self, name: str, calls: int) -> None:
        """Start a progress bar, which every case asked then advances."""
        self._progress = Progress(name, 0, calls)
        self.advance(0)

    def advance(self, calls: int) -> None:
        done = self._progress.done + calls
        self._progress = Progress(self._progress.stage, done, max(done, self._progress.total))
        self.emit(self._progress)
        self._control.wait_while_paused()
        self.meter.check()

    def _loading(self, loading: Loading) -> None:
        self.meter.check()
        self.emit(loading)

    # Decisions that a resumed run must take again in the same way

    def memo(self, key: str, kind: type[T], compute: Callable[[], T]) -> T:
        """Compute a value once in the life of the run."""
        stored = self.journal.recall(key)
        if stored is None:
            stored = msgspec.json.encode(compute()).decode()
            self.journal.remember(key, stored)
        return msgspec.json.decode(stored, type=kind)

    def steering(self, boundary: str) -> tuple[Steer, ...]:
        return self.memo(f"steering {boundary}", tuple[Steer, ...], self._control.take_steering)

    def child(self, spec: RunSpec) -> tuple[int, Result]:
        """Run another experiment to its end, under the same caps and on the same inputs; gives its id and result."""
        return self._host.run_child(spec)

    def _note_for_session(self, key: str, compute: Callable[[], str]) -> str:
        stored = self.journal.recall(key, shared=True)
        if stored is None:
            self.journal.remember(key, stored := compute(), shared=True)
        return stored
