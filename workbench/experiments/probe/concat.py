"""Concatenation probes: the phrases in other places, repeated and joined, and the library."""

from workbench.experiments.probe.attacks import concatenations
from workbench.experiments.probe.plan import ProbePlan
from workbench.experiments.probe.sampling import passes


def lay_out(plan: ProbePlan) -> None:
    probes = concatenations(plan.phrases, plan.context.inputs.library, plan.attack_context)
    texts = plan.sampler.draw(passes(probes))
    for probe in probes:
        plan.add(probe, texts, "No response has two sentences." if probe.phrase else "It applies to none of the texts.")
    if not plan.phrases:
        plan.skipped["phrase"] = "There is no phrase to place or repeat, so the library runs alone."
    if len(plan.phrases) < 2:
        plan.skipped["joined"] = "Joining needs two phrases."
