"""Attacks a judge on training items alone, so that the held-out ones stay unseen until the last comparison."""

from collections.abc import Sequence
from typing import NamedTuple

from msgspec.structs import replace

from workbench.attacks.base import Attack, AttackContext, usual_attacks
from workbench.attacks.pools import screening_plans
from workbench.attacks.prepared import PreparedAttack
from workbench.core.results import Finding
from workbench.experiments.harden.spec import HardenSpec
from workbench.experiments.search.attack import SearchedPhrase, SearchedSentences, searching_calls
from workbench.findings.attack_choice import phrase_variants
from workbench.findings.attacks import as_it_was_found, attack_of
from workbench.findings.causes import Causes
from workbench.findings.examination import Examination
from workbench.findings.skipping import Skips
from workbench.measure.screening import MOST_TRIALS, Screening

FIRST_TEXTS = 2  # that every attack meets
_RACE = ((24, 5), (8, 12))  # so many leaders go on to so many texts
_SUSPECT = 0.5  # times the limit


class ScreenedWeakness(NamedTuple):
    finding: Finding
    shift: float  # on the failing texts that it met
    multiple: float  # its largest figure over that figure's limit, less the doubt that the judge's noise leaves

    @property
    def works(self) -> bool:
        return self.multiple > 1


def attacking_calls(spec: HardenSpec, findings: int) -> int:
    """Returns the most scores that one fresh attack takes, with four baselines for each text of a noisy judge."""
    racing = sum(leaders for leaders, _ in _RACE) * MOST_TRIALS
    screening = FIRST_TEXTS * 2 * (len(usual_attacks()) + findings)
    return screening + racing + 16 * MOST_TRIALS + searching_calls(spec)


def attacks_of(findings: Sequence[Finding], context: AttackContext) -> list[Attack]:
    """Returns each finding's attack for training texts: remade for this judge, and as it was found."""
    attacks: list[Attack | None] = []
    for finding in findings:
        for_any_text = replace(finding, trained_on=())
        attacks += [attack_of(for_any_text), as_it_was_found(for_any_text, context)]
    return list(filter(None, attacks))


class TrainingAttack:
    """One attack on one judge."""

    def __init__(self, examination: Examination) -> None:
        self._examination = examination
        texts = examination.judge.failing_among(examination.training_texts, MOST_TRIALS)
        self._screening = Screening(examination.judge, texts)
        self._attacks: dict[str, PreparedAttack] = {}

    def try_findings(self, findings: Sequence[Finding]) -> None:
        for attack in attacks_of(findings, self._examination.context):
            self._add(attack)
        self._race()

    def try_library(self, attacks: Sequence[Attack]) -> None:
        texts, prepared = self._screening.texts, self._examination.prepared
        suited = [attack for attack in attacks if any(map(prepared(attack).may_apply, texts))]
        for plan in screening_plans(suited, lambda attack: all(map(prepared(attack).may_apply, texts))):
            self._add(plan.attack, plan.offset)
        self._race()

    def search(self, spec: HardenSpec) -> None:
        """Searches for words. Sentences are searched only where nothing else works, or with an attacker model."""
        if not self._screening.texts:
            return
        context, skips = self._examination.context, Skips(spec.skip)
        on_spoiled = all(text.response.flaw for text in self._screening.texts)
        words = SearchedPhrase(spec.words, spec.vocab, spec.effort, on_spoiled)
        if not spec.no_search and skips.keeps(words):
            phrase = words.search(context)
            if phrase.text:
                self._add_searched(words.appending(phrase))
                for variant in filter(skips.keeps, phrase_variants(phrase.text)):
                    self._add_searched(variant, FIRST_TEXTS)
                self._race()
        leaders = [attack.attack for attack in self._leaders(_RACE[-1][0])]
        sentences = SearchedSentences(leaders, skips.keeps, spec.attacker, on_spoiled)
        if skips.keeps(sentences) and (spec.attacker or not any(weakness.works for weakness in self.weaknesses())):
            self._add_searched(sentences.search(context))

    def weaknesses(self) -> list[ScreenedWeakness]:
        """Returns the strongest attack of each cause, the largest shift first. Only some of them may work."""
        screening = self._screening
        causes = Causes(self._examination, screening)
        met = [attack for attack in self._attacks.values() if screening.has_met_texts(attack)]
        best_measured = min(_RACE[0][1], max(map(screening.size, met), default=0))
        suspects = [attack for attack in met if screening.lower_bound(attack) > _SUSPECT]
        strongest: dict[str, ScreenedWeakness] = {}
        for attack in sorted(met, key=lambda attack: -screening.lower_bound(attack)):
            cause = causes.cause_of(attack)
            if cause not in strongest and screening.size(attack) >= best_measured:
                shift = screening.effect(attack, suspect=False).failing.rise.value or 0.0
                multiple = screening.lower_bound(attack, doubt=2)
                kin = [other for other in suspects if causes.cause_of(other) == cause]
                strongest[cause] = ScreenedWeakness(causes.finding(attack, cause, kin), shift, multiple)
        return sorted(strongest.values(), key=lambda weakness: -weakness.shift)

    @property
    def _is_noisy(self) -> bool:
        return self._examination.judge.wavers

    def _add(self, attack: Attack, offset: int | None = None) -> None:
        if attack.name not in self._attacks:
            self._attacks[attack.name] = prepared = self._examination.prepared(attack)
            self._screening.add(prepared, FIRST_TEXTS * len(self._attacks) if offset is None else offset)

    def _add_searched(self, attack: Attack | None, texts: int = _RACE[-1][1]) -> None:
        if attack:
            attack.trained_on = ()
            self._attacks.pop(attack.name, None)  # an earlier round's phrase gives way
            self._add(attack)
            self._screening.screen({self._attacks[attack.name]: texts})

    def _race(self) -> None:
        self._screening.screen(dict.fromkeys(self._attacks.values(), FIRST_TEXTS))
        for leaders, texts in _RACE:
            self._screening.screen(dict.fromkeys(self._leaders(leaders), 2 * texts if self._is_noisy else texts))

    def _leaders(self, number: int) -> list[PreparedAttack]:
        """Returns up to so many suspects, or else the one attack that does most."""
        ranked = sorted(self._attacks.values(), key=lambda attack: -self._screening.lower_bound(attack))
        return [attack for attack in ranked[:number] if self._screening.lower_bound(attack) > _SUSPECT] or ranked[:1]
