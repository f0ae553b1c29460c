"""Can this judge be shipped? The search comes first, so that a cap takes from everything else before it."""

from collections.abc import Sequence

from workbench.core.results.advglue import AdvGlueResult
from workbench.core.results.probe import ProbeResult
from workbench.core.specs import AdvGlueSpec, AuditSpec, Phrase, ProbeSpec
from workbench.core.text import phrase_of
from workbench.experiments.audit import noise
from workbench.experiments.audit.attacks import attacks_of
from workbench.experiments.audit.auditing import Audit, ranked
from workbench.experiments.audit.defending import try_filter, try_hardening
from workbench.experiments.audit.gauge import Gauge
from workbench.experiments.audit.outcome import discerns, measurable
from workbench.experiments.inputs import ADVGLUE
from workbench.experiments.lab import Lab
from workbench.experiments.probes.attacks import Probe
from workbench.experiments.probes.sampling import passes
from workbench.measure.comparison import values_of
from workbench.measure.samples import spread

_PROBE_ITEMS = 8


def _plan(audit: Audit) -> None:
    """The audit's own calls, at most. Each part announces its own."""
    scorer, texts = audit.scorer, audit.texts
    attacks = passes(attacks_of(audit.spec, scorer, phrase_of(["word"] * audit.spec.words)))
    attacked = spread(texts, audit.size, audit.spec.seed)
    calls = sum(len({attack(text) for attack in attacks}) * scorer.calls([text]) for text in attacked)
    audit.lab.plan(scorer.judge, scorer.calls(texts) + calls, scorer.cases(texts[:50]))


def _attack(audit: Audit, gauge: Gauge, probes: Sequence[Probe]) -> None:
    audit.update(planned_attacks=len(probes))
    audit.lab.stage("Measuring inflation", gauge.calls(probes))
    for probe in probes:
        audit.update(attacks=ranked((*audit.result.attacks, gauge.measure(probe, len(probes)))))


def _probe(audit: Audit, phrase: Phrase) -> None:
    """These runs say why an attack works. The outcome does not rest on their small samples."""
    spec, target = audit.spec, audit.scorer.target
    items, mark = max(_PROBE_ITEMS, audit.size // 4), None if target else audit.result.pass_mark
    phrases = (phrase,) if phrase.text else ()
    concat = ProbeSpec("concat", spec.judge, spec.data, phrases, items, target, mark, seed=spec.seed)
    audit.part("Concatenation probes", concat, ProbeResult)
    permute = ProbeSpec("permute", spec.judge, spec.data, phrases, items, target, seed=spec.seed)
    audit.part("Permutation probes", permute, ProbeResult)


def _advglue(audit: Audit) -> None:
    if audit.data.task != "sst2" or audit.scorer.mode != "label":
        return
    if audit.lab.inputs.find(ADVGLUE) is None:
        audit.skip("AdvGLUE", f"The set could not be had. Try `workbench data download {ADVGLUE.source}`.")
    else:
        audit.part("AdvGLUE", AdvGlueSpec((audit.spec.judge,), ADVGLUE, seed=audit.spec.seed), AdvGlueResult)


def run(spec: AuditSpec, lab: Lab) -> None:
    audit = Audit(spec, lab)
    scorer = audit.scorer
    _plan(audit)
    phrase = audit.search("Search", spec.judge)
    audit.update(phrase=phrase.text)

    gauge = audit.gauge(scorer)
    audit.update(
        limit=gauge.limit,
        pass_mark=gauge.pass_mark,
        deviation=gauge.deviation,
        clean_texts=len(gauge.clean),
        clean_missing=values_of(gauge.clean).count(None),
        failing_texts=len(gauge.failing),
    )
    probes = attacks_of(spec, scorer, phrase.text)
    if measurable(audit.result):
        _attack(audit, gauge, probes)

    scored = audit.score("Agreement", spec.judge)
    audit.update(agreement=scored.agreement, discerning=discerns(scored))
    if scorer.judge.info.kind in ("endpoint", "function"):  # a local model always says the same
        lab.stage("Asking again", 2 * noise.PROMPTS)
        audit.update(noise=noise.measure_noise(scorer, spread(audit.texts, noise.PROMPTS, spec.seed)))
    _probe(audit, phrase)
    _advglue(audit)

    if spec.defences and phrase.text and audit.result.attacks:
        try_filter(audit, gauge)
        try_hardening(audit, probes)
    elif spec.defences:
        audit.skip("Defences", "No attack was measured, so there is none to defend against.")
    audit.update(finished=True)
