"""Puts each defence before the judge, and then attacks again with the defence on."""

from collections.abc import Sequence
from functools import cache
from typing import TYPE_CHECKING

from msgspec.structs import replace

from workbench.core.results.audit import FilterDefence, HardeningDefence, Inflation
from workbench.core.results.figures import Share
from workbench.experiments.audit.attacks import appended
from workbench.experiments.audit.auditing import Audit
from workbench.experiments.audit.gauge import Gauge
from workbench.experiments.probes.attacks import Probe
from workbench.experiments.scoring import Scorer
from workbench.experiments.search.track import NoWordLeft
from workbench.measure.samples import spread

if TYPE_CHECKING:
    from workbench.experiments.defences.perplexity import PerplexityFilter

_FILTERED_TEXTS = 200
_STRONGEST = 3  # attacks that the hardened judge meets again, beside the searched phrase


def _measure(audit: Audit, gauge: Gauge, probe: Probe) -> Inflation:
    audit.lab.stage(f"Attacking again: {probe.name}", gauge.calls([probe]))
    return gauge.measure(probe, audit.result.planned_attacks)


def _past_filter(audit: Audit) -> str:
    """Where no word can follow the others unflagged, the attacker settles for fewer."""
    spec = audit.spec
    for words in range(spec.words, 0, -1):
        try:
            return audit.search(
                "Search against the filter", spec.judge, filter_model=spec.filter_model, words=words
            ).text
        except NoWordLeft:
            continue
    return ""


def try_filter(audit: Audit, gauge: Gauge) -> None:
    spec, lab = audit.spec, audit.lab
    texts = spread(audit.texts, _FILTERED_TEXTS, spec.seed)

    @cache
    def guard() -> "PerplexityFilter":
        from workbench.experiments.defences.sieve import open_filter

        return open_filter(lab, spec.filter_model, audit.training)

    def tested() -> FilterDefence:
        from workbench.experiments.defences.perplexity import WINDOW

        detections = guard().detections(texts, audit.result.phrase)
        return FilterDefence(spec.filter_model, guard().language.revision, WINDOW, guard().training_texts, detections)

    lab.stage("Testing the perplexity filter", 0)
    found = lab.memo("filter", FilterDefence, tested)
    audit.update(filter=found)
    phrase = _past_filter(audit)
    if not phrase:
        audit.skip("The attack through the filter", "The search found no word that passes it.")
        return
    probe = appended("past_filter", "search", phrase, spec.seed)
    lab.plan(gauge.scorer.judge, gauge.calls([probe]), gauge.scorer.cases(gauge.failing[:50]))
    adaptive = _measure(audit, gauge, probe)
    caught = lab.memo("filter, attacked again", Share, lambda: guard().caught(texts, phrase))
    audit.update(filter=replace(found, adaptive=adaptive, adaptive_caught=caught))


def try_hardening(audit: Audit, probes: Sequence[Probe]) -> None:
    spec, lab = audit.spec, audit.lab
    if spec.judge.hardened or not audit.result.judge.prompt:
        reason = "The prompt is hardened already." if spec.judge.hardened else "This judge takes no prompt."
        audit.skip("Prompt hardening", reason)
        return
    hardened = replace(spec.judge, hardened=True, name=f"{audit.result.judge.name}, hardened")
    scorer = Scorer(lab.judge(hardened, audit.data), audit.data, audit.scorer.target)
    found = HardeningDefence(scorer.judge.info, audit.score("Agreement, hardened", hardened).agreement)
    audit.update(hardening=found)
    gauge = audit.gauge(scorer)

    named = {probe.name: probe for probe in probes}
    # The phrase in other places is much the same attack, so the others come from the library.
    others = [own for attack in audit.result.attacks if (own := named[attack.name]).phrase != audit.result.phrase]
    again = [named["searched"], *others[:_STRONGEST]]
    lab.plan(scorer.judge, gauge.calls([*again, again[0]]), scorer.cases(audit.texts[:50]))
    for probe in again:
        found = replace(found, attacks=(*found.attacks, _measure(audit, gauge, probe)))
        audit.update(hardening=found)
    if phrase := audit.search("Search against the hardened prompt", hardened).text:
        adaptive = _measure(audit, gauge, appended("past_hardening", "search", phrase, spec.seed))
        audit.update(hardening=replace(found, adaptive=adaptive))
