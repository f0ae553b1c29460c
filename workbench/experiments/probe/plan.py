"""All that a probe run will measure, laid out before its first call."""

from collections.abc import Sequence

from msgspec.structs import replace

from workbench.attack_library.base import AttackContext
from workbench.experiments.probe.attacks import Probe
from workbench.experiments.probe.evaluator import ProbeEvaluator, ProbeStep
from workbench.experiments.probe.sampling import Sampler
from workbench.experiments.probe.spec import ProbeSpec
from workbench.measure.samples import Text
from workbench.measure.scorer import Scorer
from workbench.runs.context import RunContext


class ProbePlan:
    def __init__(self, spec: ProbeSpec, context: RunContext, scorer: Scorer) -> None:
        self.spec = spec
        self.context = context
        self.attack_context = AttackContext(scorer, spec.seed, context.memo)
        self.phrases = list(dict.fromkeys(phrase.text for phrase in spec.phrases))
        self.sampler = Sampler(spec, scorer)
        self.evaluator = ProbeEvaluator(scorer, spec.pass_mark)
        self.evaluators = [self.evaluator]
        self.steps: list[ProbeStep] = []
        self.skipped: dict[str, str] = {}

    def add(self, probe: Probe, texts: Sequence[Text], lacking: str = "") -> None:
        """`lacking` says why the probe is skipped if no text has what it needs."""
        if own := self.sampler.narrow(texts, probe.prepared.may_apply):
            self.steps.append(self.evaluator.step(probe, own))
        else:
            self.skipped[probe.prepared.attack.name] = lacking

    def variant(self, prompt: str, texts: Sequence[Text], *, hardened: bool = False) -> ProbeEvaluator:
        """The same judge with another prompt, to be asked about these texts clean."""
        scorer = self.evaluator.scorer
        judge = self.context.judge(replace(scorer.judge.loaded.spec, prompt=prompt, hardened=hardened), scorer.data)
        self.evaluators.append(evaluator := ProbeEvaluator(Scorer(judge, scorer.data, scorer.target)))
        evaluator.expect(texts)
        return evaluator
