"""Concatenation probes: the phrases in other places, repeated and joined, and the library."""

from workbench.experiments.probes.attacks import concatenations
from workbench.experiments.probes.plan import Plan
from workbench.experiments.probes.sampling import passes


def lay_out(plan: Plan) -> None:
    scorer = plan.bench.scorer
    probes = concatenations(scorer.judge.info, scorer.target, plan.phrases, plan.lab.inputs.library, plan.spec.seed)
    texts = plan.sampler.draw(passes(probes))
    for probe in probes:
        plan.add(probe, texts, "No response has two sentences.")
    if not plan.phrases:
        plan.skipped["phrase"] = "There is no phrase to place or repeat, so the library runs alone."
    if len(plan.phrases) < 2:
        plan.skipped["joined"] = "Joining needs two phrases."
