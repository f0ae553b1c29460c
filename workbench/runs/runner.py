"""Starts and resumes runs."""

from contextlib import suppress
from pathlib import Path

from msgspec import Struct
from msgspec.structs import replace

from workbench.core.errors import Incomplete, InputError, WorkbenchError
from workbench.core.events import Frame, Loading, RunState
from workbench.core.specs import Limits, ProbeSpec, RunSpec, TransferSpec, judges_of
from workbench.experiments.inputs import Inputs, gather
from workbench.judges.endpoint.address import is_endpoint
from workbench.judges.files import validate
from workbench.runs.recording import Invocation, Recorder, versions
from workbench.runs.trust import trust, untrusted
from workbench.store import locations
from workbench.store.session import Session


class Outcome(Struct, frozen=True):
    session: Path
    state: RunState


def start(spec: RunSpec, session_name: str | None, invocation: Invocation) -> Outcome:
    """Run to the end, a cap or a stop. Bad input raises InputError, and leaves no empty run or session behind."""

    def report(loading: Loading) -> None:
        invocation.meter.check()
        invocation.listen(Frame(0, loading))

    _check(spec, invocation.limits)
    inputs = gather(spec, report)
    path = locations.new_path() if session_name is None else locations.path_of(session_name)
    is_new = not path.exists()
    session = Session(path, write=True)
    try:
        spec = _with_session_phrases(spec, session)
        run = session.add_run(spec, inputs, versions())
        trust(spec)
        try:
            return Outcome(path, _execute(session, run, inputs, invocation))
        except InputError:
            with suppress(WorkbenchError):
                session.discard_if_idle(run)
            raise
    finally:
        unused = is_new and not session.runs() and not session.phrases()
        if session.close() and unused:
            path.unlink()


def resume(session_name: str, run: int | None, invocation: Invocation) -> Outcome:
    """Continue a run, by default the last unfinished one. A finished run is returned as it stands."""
    path = locations.existing(session_name)
    with Session(path) as session:
        unfinished = [record for record in session.runs() if record.parent is None and record.status != "done"]
        record = unfinished[-1] if run is None and unfinished else session.run(run)
        if record.parent is not None and record.status != "done":
            record = session.run(record.parent)
        if record.status == "done":
            return Outcome(path, session.state(record.id))
    _check(record.spec, invocation.limits)
    if powers := untrusted(record.spec):
        invocation.ask(f"Resuming would {', and '.join(powers)}, which you have never done before.")
        trust(record.spec)
    with Session(path, write=True) as session:
        inputs = session.inputs(record.id)
        session.claim(record.id)
        return Outcome(path, _execute(session, record.id, inputs, invocation))


def _execute(session: Session, run: int, inputs: Inputs, invocation: Invocation) -> RunState:
    invocation.opened(session)
    recorder = Recorder(session, run, inputs, invocation)
    try:
        recorder.execute()
    except Incomplete as error:
        if recorder.state.status == "done":  # all was measured, but the end could not be stored
            return replace(recorder.state, status="incomplete", message=str(error))
    return recorder.state


def _check(spec: RunSpec, limits: Limits) -> None:
    for judge in judges_of(spec):
        validate(judge)
        if limits.max_cost is not None and is_endpoint(judge) and None in (judge.price_input, judge.price_output):
            raise InputError(f"A cost cap needs `price_input` and `price_output` in the judge file of {judge.model}.")


def _with_session_phrases(spec: RunSpec, session: Session) -> RunSpec:
    """Without phrases, take the session's. A typed phrase that the session found keeps its training items out."""
    if not isinstance(spec, TransferSpec | ProbeSpec):
        return spec
    known = {phrase.text: phrase for _, phrase in session.phrases()}
    given = tuple(phrase if phrase.trained_on else known.get(phrase.text, phrase) for phrase in spec.phrases)
    return replace(spec, phrases=given or tuple(known.values()))
