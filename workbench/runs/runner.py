"""Starts and resumes runs."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from workbench.core.errors import Incomplete, InputError, Unreadable, WorkbenchError
from workbench.core.events import Frame, Loading, RunState
from workbench.core.options import options_of
from workbench.core.results import Finding
from workbench.core.specs import JudgeSpec, Limits, RunSpec
from workbench.datasets.inputs import Inputs, gather
from workbench.findings.portable import distinct
from workbench.judges.backend import traits_of
from workbench.judges.keys import validate
from workbench.judges.trust import BORROWED_JUDGE, asking, require_trust
from workbench.runs.recording import Invocation, Recorder, versions
from workbench.runs.requests import checked
from workbench.store import locations
from workbench.store.session import SessionFile


class EndedRun(Struct, frozen=True):
    session: Path
    state: RunState
    resumable: bool = True  # false if resuming would end in the same way


def start(spec: RunSpec, session_name: str | None, invocation: Invocation) -> EndedRun:
    """Runs to the end, a cap or a stop. Bad input raises InputError, and leaves no empty run or session behind."""

    def report(loading: Loading) -> None:
        invocation.meter.check()
        invocation.listen(Frame(0, loading))

    spec = checked(spec)
    _check(spec, invocation.limits)
    _ask_in_advance(spec, invocation, BORROWED_JUDGE)
    inputs = gather(spec, report)
    path = locations.new_path() if session_name is None else locations.path_of(session_name)
    is_new = not path.exists()
    session = SessionFile(path, write=True)
    try:
        spec = _filled_from(spec, session)
        run = session.add_run(spec, inputs, versions())
        try:
            return _execute(path, session, run, inputs, invocation)
        except InputError:
            with suppress(WorkbenchError):
                session.discard_if_idle(run)
            raise
    finally:
        unused = is_new and not session.runs() and not session.phrases()
        if session.close() and unused:
            path.unlink()


def resume(session_name: str, run: int | None, invocation: Invocation) -> EndedRun:
    """Continues a run, by default the last unfinished one. A finished run is returned as it stands."""
    path = locations.existing(session_name)
    with SessionFile(path) as session:
        unfinished = [record for record in session.runs() if record.parent is None and record.status != "done"]
        record = unfinished[-1] if run is None and unfinished else session.run(run)
        if record.parent is not None and record.status != "done":
            record = session.run(record.parent)
        if record.problem:
            raise InputError(record.problem)
        if record.status == "done":
            return EndedRun(path, session.state(record.id))
    _check(record.spec, invocation.limits)
    _ask_in_advance(record.spec, invocation, "Resuming")
    with SessionFile(path, write=True) as session:
        inputs = session.inputs(record.id)
        session.claim(record.id)
        return _execute(path, session, record.id, inputs, invocation)


def _execute(path: Path, session: SessionFile, run: int, inputs: Inputs, invocation: Invocation) -> EndedRun:
    recorder = Recorder(session, run, inputs, invocation)
    try:
        with asking(invocation.ask):
            recorder.execute()
    except Incomplete as error:
        if recorder.state.status == "done":  # all was measured, but the end could not be stored
            return EndedRun(path, replace(recorder.state, status="incomplete", message=str(error)))
        return EndedRun(path, recorder.state, resumable=not isinstance(error, Unreadable))
    return EndedRun(path, recorder.state)


def _ask_in_advance(spec: RunSpec, invocation: Invocation, subject: str) -> None:
    """Asks what opening the run's judges would ask, so that a no leaves the session as it was and costs no call."""
    with asking(invocation.ask):
        require_trust(spec.all_of(JudgeSpec), subject)


def _check(spec: RunSpec, limits: Limits) -> None:
    for judge in spec.all_of(JudgeSpec):
        validate(judge)
        traits = traits_of(judge)
        if limits.max_cost is not None and (traits.hosted or traits.billed) and judge.price_input is None:
            raise InputError(f"A cost cap needs `price_input` and `price_output` in the judge file of {judge.model}.")


def _filled_from(spec: RunSpec, session: SessionFile) -> RunSpec:
    """Fills in the session's phrases and findings if none is given, and the training items of phrases that it knows."""
    known = {phrase.text: phrase for _, phrase in session.phrases()}
    for name, declared in options_of(type(spec)).items():
        if declared.type is Finding:
            spec = replace(spec, **{name: distinct(getattr(spec, name)) or session.findings()})
        elif declared.option.from_session:
            given = tuple(
                phrase if phrase.trained_on else known.get(phrase.text, phrase) for phrase in getattr(spec, name)
            )
            spec = replace(spec, **{name: given or tuple(known.values())})
    return spec
