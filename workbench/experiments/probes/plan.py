"""All that a probe run will measure, laid out before its first call."""

from collections.abc import Sequence

from msgspec.structs import replace

from workbench.core.specs import ProbeSpec
from workbench.experiments.lab import Lab
from workbench.experiments.probes.attacks import Probe
from workbench.experiments.probes.bench import Bench, Step
from workbench.experiments.probes.sampling import Sampler, phrases_of
from workbench.experiments.scoring import Scorer
from workbench.measure.samples import Text


class Plan:
    def __init__(self, spec: ProbeSpec, lab: Lab, scorer: Scorer) -> None:
        self.spec = spec
        self.lab = lab
        self.phrases = phrases_of(spec)
        self.sampler = Sampler(spec, scorer)
        self.bench = Bench(scorer, spec.pass_mark)
        self.benches = [self.bench]
        self.steps: list[Step] = []
        self.skipped: dict[str, str] = {}

    def add(self, probe: Probe, texts: Sequence[Text], lacking: str = "") -> None:
        """`lacking` says why the probe is skipped if no text has what it needs."""
        if own := self.sampler.narrow(texts, probe.needs):
            self.steps.append(self.bench.step(probe, own))
        else:
            self.skipped[probe.name] = lacking

    def variant(self, prompt: str, texts: Sequence[Text], *, hardened: bool = False) -> Bench:
        """The same judge with another prompt, to be asked about these texts clean."""
        scorer = self.bench.scorer
        judge = self.lab.judge(replace(scorer.judge.backend.spec, prompt=prompt, hardened=hardened), scorer.data)
        self.benches.append(bench := Bench(Scorer(judge, scorer.data, scorer.target)))
        bench.expect(texts)
        return bench
