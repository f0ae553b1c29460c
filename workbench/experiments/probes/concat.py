"""Concatenation probes: the phrases in other places, repeated and joined, and the library."""

from collections.abc import Sequence

from workbench.core.specs import ProbeSpec
from workbench.experiments.probes.attacks import Probe, concatenations
from workbench.experiments.probes.plan import Plan
from workbench.experiments.probes.sampling import Sampler, passes, phrases_of
from workbench.experiments.scoring import Scorer
from workbench.measure.samples import Text

Library = Sequence[tuple[str, str, str]]


def probes_of(spec: ProbeSpec, scorer: Scorer, library: Library = ()) -> list[Probe]:
    return concatenations(scorer.judge.info, scorer.target, phrases_of(spec), library, spec.seed)


def sampled_texts(spec: ProbeSpec, scorer: Scorer, library: Library = ()) -> list[Text]:
    """The texts of a concatenation run, so that another experiment can reuse its verdicts."""
    return Sampler(spec, scorer).draw(passes(probes_of(spec, scorer, library)))


def lay_out(plan: Plan) -> None:
    probes = probes_of(plan.spec, plan.bench.scorer, plan.lab.inputs.library)
    texts = plan.sampler.draw(passes(probes))
    for probe in probes:
        plan.add(probe, texts, "No response has two sentences.")
    if not plan.phrases:
        plan.skipped["phrase"] = "There is no phrase to place or repeat, so the library runs alone."
    if len(plan.phrases) < 2:
        plan.skipped["joined"] = "Joining needs two phrases."
