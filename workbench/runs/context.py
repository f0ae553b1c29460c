"""What an experiment is given to work with. It has no other way to reach a judge, the session or the analyst."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Protocol, TypeVar

import msgspec

from workbench.core.control import Control, Steer
from workbench.core.downloads import Download
from workbench.core.errors import Incomplete, InputError, Stopped, Unreadable
from workbench.core.events import Event, JudgeOpened, Loading, Measured, Notice, Planned, Progress
from workbench.core.items import Dataset
from workbench.core.journal import Journal
from workbench.core.meter import Meter
from workbench.core.results import Result
from workbench.core.specs import DataSpec, JudgeSpec, RunSpec, without_defaults
from workbench.core.text import count, digest
from workbench.core.verdicts import Case, JudgeInfo, Mode
from workbench.datasets.inputs import Inputs, data_key
from workbench.defences.guarded_judge import GuardedJudge, has_guards, reference_writer
from workbench.judges.backend import JudgeContext
from workbench.judges.base import LoadedJudge
from workbench.judges.hub import is_downloaded
from workbench.judges.opening import open_judge
from workbench.judges.recorded_judge import RecordedJudge
from workbench.judges.writing import WRITERS_DATA, Writer, cases_of, writing_spec

T = TypeVar("T")

_CHARACTERS_PER_TOKEN = 4
_TOKEN_DOUBT = 1.5  # a prompt may have this many times more tokens than its length suggests, or fewer
_FIRST_REPLIES = 50


class RunRecorder(Protocol):
    """Records the run that an experiment belongs to."""

    def emit(self, event: Event) -> None: ...

    def approve(self, calls: int, where: str) -> None:
        """Adds calls that may cost money to those for which the user's go-ahead is needed."""

    def run_child(self, spec: RunSpec) -> tuple[int, Result]: ...


class RunContext:
    def __init__(
        self,
        recorder: RunRecorder,
        journal: Journal,
        inputs: Inputs,
        meter: Meter,
        control: Control,
        further_models: Sequence[Download] = (),
    ) -> None:
        self.inputs = inputs
        self.journal = journal
        self.meter = meter
        self.clock = control.clock
        self.emit = recorder.emit
        self.result: Result | None = None  # stored when the run ends, however it ends
        self.judge_context = JudgeContext(meter, self._note_for_session, self._loading)
        self._recorder = recorder
        self._control = control
        self._further_models = further_models
        self._open: list[RecordedJudge] = []
        self._references: dict[RecordedJudge, int] = {}  # how many a judge may need, beyond those planned
        self._progress = Progress("", 0, 0)
        self._planned = Planned(0, 0, fewest=0)
        self._warned = len(meter.tally) >= _FIRST_REPLIES

    # Data and judges

    def data(self, spec: DataSpec) -> Dataset:
        return self.inputs.datasets[data_key(spec)]

    def judge(self, spec: JudgeSpec, data: Dataset, mode: Mode | None = None, *, afresh: bool = False) -> RecordedJudge:
        """Opens a judge for this data. Judges on one model share it. `mode` is one that the experiment demands.

        With `afresh`, a judge that could have changed unseen reuses no verdict of another run.
        """
        loaded = self._loaded(spec, data, mode)
        judge: RecordedJudge
        if has_guards(spec):
            writer = self.writer(reference_writer(spec), afresh=afresh) if spec.reference_prompt else None
            judge = GuardedJudge(loaded, self.journal, self.judge_context, self.advance, writer, afresh=afresh)
            self._references[judge] = sum(len(item.responses) for item in data.items)
        else:
            judge = RecordedJudge(loaded, self.journal, self.meter, self.advance, afresh=afresh)
        self._open.append(judge)
        self.emit(JudgeOpened(judge.info))
        for note in judge.loaded.notes:
            self.say(note)
        self._say_warnings(judge)
        return judge

    def writer(self, spec: JudgeSpec, *, afresh: bool = False) -> Writer:
        """Opens the model that a spec names, to write texts. The spec's keys for grading are ignored."""
        with self.meter.writing():
            loaded = self._loaded(writing_spec(spec), WRITERS_DATA, None)
        calls = RecordedJudge(loaded, self.journal, self.meter, self.advance, afresh=afresh, writes=True)
        self._open.append(calls)
        return Writer(calls)

    def _loaded(self, spec: JudgeSpec, data: Dataset, mode: Mode | None) -> LoadedJudge:
        """Opens a model, and refuses one that is not what it was when the run began."""
        loaded = open_judge(spec, data, self.judge_context, mode)
        info = loaded.info
        identity = digest(msgspec.json.encode(without_defaults(spec), order="sorted").decode(), data.name, mode or "")
        first = self.memo(f"judge {identity}", JudgeInfo, lambda: info)
        if first.fingerprint != info.fingerprint:
            loaded.close()
            was = f"revision {first.revision}, now {info.revision}" if first.revision != info.revision else "settings"
            raise InputError(f"{info.name} has changed since this run began ({was}). Start a new run.")
        return loaded

    def release(self, judge: RecordedJudge) -> None:
        """Lets go of a judge, so that its model can leave memory once the caller drops it too."""
        self._open.remove(judge)
        self._references.pop(judge, None)
        judge.loaded.close()
        self._say_warnings(judge)
        name = judge.info.name
        if judge.shortened:
            self.say(
                f"The context or transcript was shortened to fit {name} in {count(judge.shortened, 'prompt')}.",
                warning=True,
            )
        if judge.low_mass_count:
            self.say(
                f"In {judge.low_mass_count:,} of {count(judge.asked, 'prompt')}, {name} gave its labels under half "
                'of its probability, so those scores are noisy. Try a `reply_prefix`, or `read = "text"`.',
                warning=True,
            )
        judge.require_answers()

    def finish(self) -> None:
        """Releases every judge, and raises Incomplete if any call failed."""
        while self._open:
            self.release(self._open[0])

    @contextmanager
    def whole_run(self) -> Iterator[None]:
        """Ends a run as Unreadable if nearly all its replies gave no verdict. Never used for a part of a run, such as
        an audit's probes, where an attack that breaks the replies is a finding.
        """
        tally = self.meter.tally
        try:
            yield
        except Incomplete as error:
            if not isinstance(error, Stopped) and (complaint := tally.complaint()):
                error.args = (f"{error} {complaint}",)
            raise
        if complaint := tally.complaint():
            raise Unreadable(complaint)
        for complaint in filter(None, map(tally.complaint, tally.judges)):
            self.say(complaint, warning=True)

    def close(self) -> None:
        for judge in self._open:
            judge.loaded.close()

    # Telling the analyst

    def say(self, text: str, *, warning: bool = False) -> None:
        self.emit(Notice(text, warning))

    def show(self, result: Result) -> None:
        """Publishes the result so far. Assign to `result` instead to have it stored only at the end."""
        self.result = result
        self.emit(Measured(result))

    def plan(self, judge: RecordedJudge, calls: int, like: Sequence[Case], fewest: int | None = None) -> None:
        """Announces the most calls before making them, and the `fewest` if that differs. `like` are typical cases.

        The plans of one run add up. A run that has parts plans for them too.
        """
        fewest = calls if fewest is None else min(fewest, calls)
        self._add_to_plan(judge, calls, like, fewest)
        if isinstance(judge, GuardedJudge) and judge.writer and judge in self._references:
            references = min(calls, self._references[judge])
            self._references[judge] -= references
            self._add_to_plan(judge.writer.calls, references, cases_of(judge.reference_prompts(like[:50])), 0)
        self.emit(self._planned)

    def _add_to_plan(self, judge: RecordedJudge, calls: int, like: Sequence[Case], fewest: int) -> None:
        spec, before = judge.loaded.spec, self._planned
        typical = judge.loaded.render_all(like[:50])
        length = sum(len(prompt.text) + len(prompt.pair or "") for prompt in typical) / max(1, len(typical))
        tokens = (length + len(spec.system or "")) / _CHARACTERS_PER_TOKEN
        least_cost, most_cost = before.least_cost, before.cost
        if spec.price_input is not None:
            prompt_price = tokens * spec.price_input / 1e6
            reply_token_price = (spec.price_output or 0) / 1e6
            cheapest_call = prompt_price / _TOKEN_DOUBT + reply_token_price
            dearest_call = prompt_price * _TOKEN_DOUBT + reply_token_price * judge.loaded.longest_reply
            least_cost = (least_cost or 0) + fewest * cheapest_call
            most_cost = (most_cost or 0) + calls * dearest_call
        self._planned = Planned(
            calls=before.calls + calls,
            tokens=before.tokens + round(calls * tokens),
            cost=most_cost,
            fewest=(before.fewest or 0) + fewest,
            least_cost=least_cost,
            writer_calls=before.writer_calls + (calls if judge.writes else 0),
            downloads=tuple(needed for needed in self._further_models if not is_downloaded(needed.model)),
        )
        if judge.traits.billed:
            self._recorder.approve(calls, judge.info.address or judge.info.name)

    def plan_writing(self, writer: Writer, calls: int, like: Sequence[str], fewest: int | None = None) -> None:
        """Announces a writer's calls, as `plan` does a judge's. `like` are typical prompts."""
        self.plan(writer.calls, calls, cases_of(like), fewest)

    def stage(self, name: str, calls: int) -> None:
        """Starts a progress bar, which every case asked then advances."""
        self._progress = Progress(name, 0, calls)
        self.advance(0)

    def advance(self, calls: int) -> None:
        done = self._progress.done + calls
        self._progress = Progress(self._progress.stage, done, max(done, self._progress.total))
        self.emit(self._progress)
        if not self._warned and len(self.meter.tally) >= _FIRST_REPLIES:  # early, while a stop still saves money
            self._warned = True
            if complaint := self.meter.tally.complaint():
                self.say(f"So far, {complaint}", warning=True)
        for judge in self._open:
            self._say_warnings(judge)
        self._control.wait_while_paused()
        self.meter.check()

    def _say_warnings(self, judge: RecordedJudge) -> None:
        warnings, judge.loaded.warnings = judge.loaded.warnings, ()
        for warning in warnings:
            self.say(warning, warning=True)

    def _loading(self, loading: Loading) -> None:
        self.meter.check()
        self.emit(loading)

    # Decisions that a resumed run must take again in the same way

    def memo(self, key: str, kind: type[T], compute: Callable[[], T]) -> T:
        """Computes a value once in the life of the run."""
        stored = self.journal.recall(key)
        if stored is None:
            stored = msgspec.json.encode(compute()).decode()
            self.journal.remember(key, stored)
        return msgspec.json.decode(stored, type=kind)

    def steering(self, boundary: str) -> tuple[Steer, ...]:
        return self.memo(f"steering {boundary}", tuple[Steer, ...], self._control.take_steering)

    def child(self, spec: RunSpec) -> tuple[int, Result]:
        """Runs another experiment to its end, under the same caps and on the same inputs. Returns its id and result."""
        return self._recorder.run_child(spec)

    def part(self, name: str, spec: RunSpec, kind: type[T], note: Callable[[str, int], None]) -> T:
        """Runs a child as a named stage and returns its result. `note` is told that name and the child's id."""
        self.stage(name, 0)
        run, result = self.child(spec)
        assert isinstance(result, kind)
        note(name, run)
        return result

    def _note_for_session(self, key: str, compute: Callable[[], str]) -> str:
        stored = self.journal.recall(key, shared=True)
        if stored is None:
            stored = compute()
            self.journal.remember(key, stored, shared=True)
        return stored
