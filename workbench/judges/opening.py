"""From a spec to a judge that is ready to be asked."""

from collections.abc import Callable
from dataclasses import dataclass

from msgspec.structs import replace

from workbench.core.errors import InputError
from workbench.core.events import Loading
from workbench.core.items import Dataset
from workbench.core.meter import Meter
from workbench.core.specs import JudgeSpec
from workbench.core.verdicts import Case, Kind, Mode
from workbench.judges import functions
from workbench.judges.base import Judge, short_name
from workbench.judges.hub import Report
from workbench.judges.kinds import PROMPTED, kind_of_model
from workbench.judges.prompts import TERSE_REPLY, complete
from workbench.judges.templates import fill


@dataclass
class Workshop:
    """What opening a judge may need from its run."""

    meter: Meter
    memo: Callable[[str, Callable[[], str]], str]  # computes a note once in the life of the session
    report: Report
    models_kept: int = 1  # how many local models stay in memory when no judge uses them
    graded: bool = True  # a label judge is asked how likely a label is, not only which it picks


def open_judge(spec: JudgeSpec, data: Dataset, workshop: Workshop, demanded: Mode | None = None) -> Judge:
    workshop.report(Loading(f"Opening {short_name(spec)}"))
    kind = kind_of_model(spec)
    prompted = functions.find(spec)[1] if kind == "function" else kind in PROMPTED
    built_in = spec.prompt is None
    spec = complete(spec, data, kind, prompted=prompted, demanded=demanded)
    if kind == "function":
        return functions.FunctionJudge(spec)
    if kind == "endpoint":
        from workbench.judges.endpoint.judge import EndpointJudge

        terse = {"reply_tokens": TERSE_REPLY} if built_in else {}
        return EndpointJudge(spec, workshop.meter, workshop.memo, **terse)
    if workshop.graded and kind in PROMPTED and not (spec.read or spec.verdict_pattern or spec.verdict_field):
        spec = replace(spec, read="probabilities")
    if address := workshop.meter.limits.cluster:
        from workbench.judges.cluster import ClusterJudge

        return ClusterJudge(address, spec, kind, workshop.meter)
    return open_local(spec, kind, workshop.report, workshop.models_kept)


def open_local(spec: JudgeSpec, kind: Kind, report: Report, models_kept: int = 1) -> Judge:
    report(Loading(f"Loading {short_name(spec)}"))
    from workbench.judges.local.backends import backend_for

    return backend_for(spec, kind, report, models_kept)


def preview(spec: JudgeSpec, data: Dataset, case: Case) -> str:
    """The prompt for a case, with no model and no network. A model that is not downloaded yet is guessed at."""
    try:
        kind = kind_of_model(spec, offline=True)
    except InputError:
        kind = "encoder-decoder" if "t5" in spec.model.lower() else "decoder"
    spec = complete(spec, data, kind, prompted=kind in PROMPTED)
    if spec.mode != "pairwise":
        case = Case(case.context, case.response, case.phrase, fields=case.fields)
    return fill(spec.prompt or ("{context}\n\n{response}" if case.context else "{response}"), case)
