"""Which class serves which kind of model."""

from collections.abc import Callable

from workbench.core.errors import InputError
from workbench.core.specs import JudgeSpec
from workbench.core.verdicts import Kind
from workbench.judges.hub import Report
from workbench.judges.local.causal import CausalJudge
from workbench.judges.local.classifiers import ClassifierJudge, RewardJudge, ZeroShotJudge
from workbench.judges.local.judge import LocalJudge
from workbench.judges.local.models import LocalModel, load
from workbench.judges.local.seq2seq import Seq2SeqJudge

_BACKENDS: dict[Kind, Callable[[JudgeSpec, Kind, LocalModel], LocalJudge]] = {
    "encoder-decoder": Seq2SeqJudge,
    "decoder": CausalJudge,
    "classifier": ClassifierJudge,
    "nli": ZeroShotJudge,
    "reward": RewardJudge,
}


def backend_for(spec: JudgeSpec, kind: Kind, report: Report, models_kept: int) -> LocalJudge:
    if kind not in _BACKENDS:
        raise InputError(f"kind: a local model is one of {', '.join(_BACKENDS)}, not {kind}.")
    # On an entailment task an NLI model is an ordinary classifier.
    backend = _BACKENDS["classifier" if kind == "nli" and "entailment" in spec.labels else kind]
    return backend(spec, kind, load(spec, kind, report, models_kept))
