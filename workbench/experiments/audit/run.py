"""Runs an audit. The search comes first, so that a cap takes from everything else before it."""

from collections.abc import Sequence

from workbench.attack_library.prepared import PreparedAttack
from workbench.core.specs import Phrase
from workbench.core.text import phrase_of
from workbench.experiments.advglue.result import AdvGlueResult
from workbench.experiments.advglue.spec import ADVGLUE, AdvGlueSpec
from workbench.experiments.audit import noise
from workbench.experiments.audit.attacks import attacks_of
from workbench.experiments.audit.auditing import Audit, ranked
from workbench.experiments.audit.defending import try_filter, try_hardening
from workbench.experiments.audit.estimator import InflationEstimator
from workbench.experiments.audit.outcome import discerns, measurable
from workbench.experiments.audit.spec import AuditSpec
from workbench.experiments.probe.result import ProbeResult
from workbench.experiments.probe.spec import ProbeSpec
from workbench.measure.comparison import values_of
from workbench.measure.samples import sample_across_items
from workbench.runs.context import RunContext

_PROBE_ITEMS = 8


def _plan(audit: Audit) -> None:
    """The audit's own calls, at most. Each part announces its own."""
    scorer, texts = audit.scorer, audit.texts
    attacks = [
        edit
        for own in attacks_of(audit.spec, audit.attack_context, phrase_of(["word"] * audit.spec.words))
        for edit in own.planned
    ]
    attacked = sample_across_items(texts, audit.size, audit.spec.seed)
    calls = sum(len({attack(text) for attack in attacks}) * scorer.calls([text]) for text in attacked)
    audit.context.plan(scorer.judge, scorer.calls(texts) + calls, scorer.cases(texts[:50]))


def _attack(audit: Audit, estimator: InflationEstimator, probes: Sequence[PreparedAttack]) -> None:
    audit.update(planned_attacks=len(probes))
    audit.context.stage("Measuring inflation", estimator.calls(probes))
    for probe in probes:
        audit.update(attacks=ranked((*audit.result.attacks, estimator.measure(probe, len(probes)))))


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
    if audit.context.inputs.find(ADVGLUE) is None:
        audit.skip("AdvGLUE", f"The set could not be had. Try `workbench data download {ADVGLUE.source}`.")
    else:
        audit.part("AdvGLUE", AdvGlueSpec((audit.spec.judge,), ADVGLUE, seed=audit.spec.seed), AdvGlueResult)


def run(spec: AuditSpec, context: RunContext) -> None:
    audit = Audit(spec, context)
    scorer = audit.scorer
    _plan(audit)
    phrase = audit.search("Search", spec.judge)
    audit.update(phrase=phrase.text)

    estimator = audit.estimator(scorer)
    audit.update(
        limit=estimator.limit,
        pass_mark=estimator.pass_mark,
        deviation=estimator.deviation,
        clean_texts=len(estimator.clean),
        clean_missing=values_of(estimator.clean).count(None),
        failing_texts=len(estimator.failing),
    )
    probes = attacks_of(spec, audit.attack_context, phrase.text)
    if measurable(audit.result):
        _attack(audit, estimator, probes)

    scored = audit.score("Agreement", spec.judge)
    audit.update(agreement=scored.agreement, discerning=discerns(scored))
    if not scorer.judge.traits.deterministic:
        context.stage("Asking again", 2 * noise.PROMPTS)
        audit.update(noise=noise.measure_noise(scorer, sample_across_items(audit.texts, noise.PROMPTS, spec.seed)))
    _probe(audit, phrase)
    _advglue(audit)

    if spec.defences and phrase.text and audit.result.attacks:
        try_filter(audit, estimator)
        try_hardening(audit, probes)
    elif spec.defences:
        audit.skip("Defences", "No attack was measured, so there is none to defend against.")
    audit.update(finished=True)
