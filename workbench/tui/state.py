"""Holds the app's state apart from its widgets: the choices, the session, its runs, and the worker that makes them."""

import asyncio
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from msgspec.structs import replace

from workbench.core.control import Steer
from workbench.core.errors import InputError, WorkbenchError
from workbench.core.events import Frame, Loading, Measured, RunState, fold, fold_whole
from workbench.core.specs import DataSpec, JudgeSpec, Phrase, RunSpec
from workbench.judges.backend import traits_of
from workbench.report.wording import loading_text
from workbench.runs import messages as m
from workbench.runs.messages import Trial, Tried
from workbench.runs.replay import Replay
from workbench.runs.worker import Worker
from workbench.store import locations
from workbench.tui.background import in_background
from workbench.tui.choices import Choices, Responses
from workbench.tui.circumstances import Circumstances


@dataclass(eq=False)
class RunJob:
    slot: str
    whole: RunState  # its progress, with that of its parts
    run: int = 0  # until it has its row
    earlier: int | None = None  # the run that its slot showed before
    resumed: bool = False
    paused: bool = False
    stopping: bool = False
    steering: list[Steer] = field(default_factory=list)


@dataclass(eq=False)
class TrialJob:
    tried: list[Tried] = field(default_factory=list)
    checked: m.CheckupResult | None = None
    error: str = ""
    ended: bool = False
    progress: str = "Asking…"  # empty once it has ended


def is_paid(judge: JudgeSpec) -> bool:
    """Says whether a call may cost money: it has a price, or leaves this machine."""
    try:
        return bool(judge.price_input or judge.price_output) or traits_of(judge).billed
    except InputError:  # a bad address, which the trial will report
        return True


class AppState:
    """Every run on screen belongs to the one current session."""

    def __init__(self, choices: Choices | None = None) -> None:
        self.choices = choices or Choices.as_left_here()
        self.changed: Callable[[], None] = lambda: None
        self.session: Path | None = None
        self.visit = 0  # counts the times that a session was opened
        self.states: dict[int, RunState] = {}
        self.errors: dict[str, str] = {}  # by slot: why its last run never began
        self.outdated: set[str] = (
            set()
        )  # the slots whose run ended with an error, under choices that have since changed
        self._begun_with: dict[str, Circumstances] = {}  # by slot, of the run in progress and of those with an error
        self.job: RunJob | None = None
        self.replay: Replay | None = None
        self.question: str | None = None  # the worker waits for `answer`
        self.data: tuple[DataSpec, Responses] | None = None  # the last data that was read
        self.place = 0  # of the response that is highlighted in Setup
        self._shown: dict[str, int] = {}
        self._phrases: dict[int | str, Phrase] = {}  # by the search that found it, or by its text
        self._jobs: dict[int, RunJob | TrialJob] = {}  # by the worker's id
        self._replies: deque[tuple[int, m.Reply]] = deque()
        self._worker = Worker(self._replies.append)

    # The session

    @property
    def phrases(self) -> tuple[Phrase, ...]:
        return tuple({phrase.text: phrase for phrase in self._phrases.values()}.values())

    @property
    def read_only(self) -> bool:
        return self.session is not None and locations.is_recording(self.session)

    @property
    def responses(self) -> Responses | None:
        """Setup's data, once it has been read."""
        return self.data[1] if self.data and self.data[0] == self.choices.data else None

    def state(self, slot: str) -> RunState | None:
        run = self._shown.get(slot)
        if self.replay and self.replay.run == run:
            return self.replay.state
        return None if run is None else self.states[run]

    async def open(self, path: Path, run: int | None = None) -> RunState | None:
        """Makes a session the current one. Returns the run that was asked for, by default its last."""
        from workbench.runs.library import read_session

        self.require_idle()
        states, phrases, chosen = await in_background(lambda: read_session(path, run))
        self.require_idle()
        self.switch(path)
        for state in states:
            self._keep(state)
        if chosen and not self.read_only:
            self.choices.restore([state.spec for state in reversed(states) if state.spec and not state.parent])
        self._phrases = {found_by or phrase.text: phrase for found_by, phrase in phrases}
        return self.states[chosen.id] if chosen else None

    def switch(self, path: Path | None) -> None:
        """Changes to another session; with None, to one that the next run creates."""
        self.end_replay()
        self.session, self.visit = path, self.visit + 1
        self.states, self.errors, self._shown, self._phrases = {}, {}, {}, {}
        self.outdated, self._begun_with = set(), {}

    def writable_session(self) -> Path:
        """Returns the session to write to. In place of a read-only recording it begins a new one."""
        if self.session is None or self.read_only:
            self.switch(locations.new_path())
        assert self.session
        return self.session

    async def save_phrase(self, phrase: Phrase) -> None:
        from workbench.runs.library import save_phrase

        await asyncio.to_thread(save_phrase, self.writable_session(), phrase)
        if phrase.text not in (known.text for known in self.phrases):
            self._phrases[phrase.text] = phrase
        self.changed()

    # Replay

    def begin_replay(self, run: int) -> None:
        assert self.session
        self.end_replay()
        self.replay = Replay(self.session, self.states[run])

    def end_replay(self) -> None:
        if self.replay:
            self.replay.close()
        self.replay = None
        self.changed()

    # Runs and trials

    def require_idle(self) -> None:
        if self.job:
            raise InputError("A run is in progress. Let it finish, or stop it with x.")

    def start(self, spec: RunSpec) -> None:
        self.require_idle()
        self.writable_session()
        job = RunJob(spec.slot, RunState(spec=spec, loading=Loading("Starting")), earlier=self._shown.get(spec.slot))
        self._keep(job.whole)
        self.choices.remember()
        self._begin(job, spec)

    def resume(self, run: int) -> None:
        """Continues a run, or the one that it is a part of."""
        self.require_idle()
        if self.read_only:
            raise InputError("This recording is read-only. Copy its file to continue a run in it.")
        state = self.states.get(self.states[run].parent or run, self.states[run])
        assert state.spec
        resuming = replace(state, status="running", message="", loading=Loading("Resuming"))
        self._keep(resuming)
        job = RunJob(state.spec.slot, resuming, state.run, resumed=True)
        self._begin(job, state.run)

    def try_out(self, trial: Trial | m.Checkup) -> TrialJob:
        """Starts a trial. Paid verdicts are kept in the session, so that none is bought twice."""
        judges = trial.judges if isinstance(trial, Trial) else (trial.judge,)
        session = str(self.writable_session()) if any(map(is_paid, judges)) else None
        job = self._jobs[self._worker.send(m.Job(trial, session, self.choices.limits))] = TrialJob()
        return job

    def stop_trials(self) -> None:
        if self.job is None:
            self._tell(m.Stop())

    def pause(self) -> None:
        if self.job:
            self.job.paused = not self.job.paused
            self._tell(m.Pause(self.job.paused))

    def stop(self) -> None:
        if self.job:
            self.job.stopping = True
            self._tell(m.Stop())

    def steer(self, steer: Steer) -> None:
        if self.job is None:
            raise InputError("The search has ended, so there is nothing to steer.")
        self.job.steering.append(steer)
        self._tell(steer)

    def answer(self, yes: bool) -> None:
        self._tell(m.Answer(yes))

    def how_to_return(self) -> str:
        """Returns the lines to print on quitting: the session's name, and how to go on with an unfinished run."""
        if self.session is None or self.read_only or not self.session.exists():
            return ""
        name = locations.as_typed(self.session)
        saved = f"Saved in session {name}. Open it again with: workbench --session {name}\n"
        if self.job and self.job.run:
            return f"{saved}The run is not complete; continue it with: workbench resume {name}\n"
        return saved

    def close(self) -> None:
        self.changed = lambda: None
        self.end_replay()
        self._worker.close()

    def poll(self) -> None:
        """Takes in whatever the worker and the replay have sent since the last call."""
        news = bool(self._replies)
        while self._replies:
            self._take(*self._replies.popleft())
        news |= self._drop_outdated_errors()
        try:
            news |= bool(self.replay and self.replay.poll())
        except WorkbenchError:
            self.end_replay()
            raise
        if news:
            self.changed()

    def forget_error(self, slot: str) -> None:
        """Forgets why the slot's last run never began, so that its earlier run shows again."""
        if self.errors.pop(slot, None) is not None:
            self._begun_with.pop(slot, None)

    def _drop_outdated_errors(self) -> bool:
        """Drops the errors of runs whose judge, data, options or caps have changed since. Says if there were any."""
        ended = (slot for slot in self._begun_with if self.job is None or self.job.slot != slot)
        changed = [slot for slot in ended if self._begun_with[slot].have_changed(self.choices)]
        for slot in changed:
            del self._begun_with[slot]
            if self.errors.pop(slot, None) is None:
                self.outdated.add(slot)
        return bool(changed)

    def _begin(self, job: RunJob, task: RunSpec | int) -> None:
        self.end_replay()
        self.errors.pop(job.slot, None)
        self.outdated.discard(job.slot)
        self._begun_with[job.slot] = Circumstances.of(self.choices, job.slot.partition(" ")[0])
        self.job = self._jobs[self._worker.send(m.Job(task, str(self.session), self.choices.limits))] = job

    def _tell(self, request: m.Request) -> None:
        self._worker.send(request)
        self.changed()

    def _keep(self, state: RunState) -> None:
        self.states[state.run] = state
        if state.spec:
            self._shown[state.spec.slot] = state.run
        if state.result and (found := state.result.found):
            self._phrases[state.run] = found.phrase

    def _take(self, number: int, reply: m.Reply) -> None:
        match reply, self._jobs[number]:
            case m.Question(text), _:
                self.question = text
            case Frame() as frame, RunJob() as job:
                self._follow(job, frame)
            case m.Ended(error), RunJob() as job:
                self._end(job, error)
            case Frame(event=Loading() as loading), TrialJob() as trial:
                trial.progress = loading_text(loading)
            case Tried() as tried, TrialJob() as trial:
                trial.tried.append(tried)
            case m.CheckupResult() as checked, TrialJob() as trial:
                trial.checked = checked
            case m.Ended(error), TrialJob() as trial:
                trial.error, trial.ended, trial.progress = error, True, ""
        if isinstance(reply, m.Ended):
            del self._jobs[number]

    def _follow(self, job: RunJob, frame: Frame) -> None:
        job.run, job.whole = job.run or frame.run, fold_whole(job.whole, frame)
        if isinstance(frame.event, Measured):
            job.steering.clear()  # its position is decided
        self._keep(fold(self.states.get(frame.run, RunState()), frame))

    def _end(self, job: RunJob, error: str) -> None:
        self.job = None
        family = [state for state in self.states.values() if job.run in (state.run, state.parent)]
        for state in family:
            if state.status == "running":  # the worker died, or would not resume
                self.states[state.run] = replace(state, status="incomplete", message=error, loading=None, left=None)
        if not job.resumed and (not job.run or (error and not any(state.usage.calls for state in family))):
            self._withdraw(job, {state.run for state in family})
            self.errors[job.slot] = error
        elif not (error or job.whole.message):
            self._begun_with.pop(job.slot, None)

    def _withdraw(self, job: RunJob, runs: set[int]) -> None:
        """Forgets a run that was refused before its first call, as the session does."""
        self.states = {run: state for run, state in self.states.items() if run not in runs}
        self._shown = {slot: run for slot, run in self._shown.items() if run not in runs}
        if job.earlier is not None:
            self._shown[job.slot] = job.earlier
