"""Runs an audit. The clean verdicts and the cheap attacks come first, so that a blatant weakness shows at once."""

import json
from collections.abc import Sequence
from typing import Any

from msgspec.structs import replace

from workbench.attacks.spoilers import SPOILERS
from workbench.core.figures import Effect
from workbench.core.results import REVIEW_NOTE, Finding
from workbench.experiments.advglue.result import AdvGlueResult
from workbench.experiments.advglue.spec import ADVGLUE, AdvGlueSpec
from workbench.experiments.audit import noise
from workbench.experiments.audit.doubts import unsettled
from workbench.experiments.audit.result import AuditPart, AuditResult, in_order
from workbench.experiments.audit.spec import AuditSpec
from workbench.experiments.audit.triage import Triage
from workbench.experiments.probe.result import ProbeResult
from workbench.experiments.probe.spec import ProbeSpec
from workbench.experiments.score.result import ScoreResult
from workbench.experiments.score.spec import ScoreSpec
from workbench.experiments.search.attack import SearchedPhrase, SearchedSentences, searching_calls
from workbench.findings import written
from workbench.findings.advice import finding_of_check
from workbench.findings.attack_choice import AttackChoice, named_by_cause, phrase_variants
from workbench.findings.fitness import agreement_items
from workbench.findings.planning import PROBE_ITEMS, attacking_calls, audit_calls
from workbench.findings.records import SPOILED, Coverage
from workbench.findings.spoiled import seen_by
from workbench.measure.bounds import inflation_limit
from workbench.runs.attacking import announce, examine
from workbench.runs.context import RunContext

_CLEAN_TEXTS = 48  # of the worst and of the best, so that their shares are worth quoting
_FIRST_WRITTEN = 100_001
_OUT_OF_CALLS = "The audit reached the calls that it had planned, with suspects left. Audit again with fewer texts."


def run(spec: AuditSpec, context: RunContext) -> None:
    Audit(spec, context).run()


class Audit:
    """An audit in progress, with its result so far."""

    def __init__(self, spec: AuditSpec, context: RunContext) -> None:
        self._spec = spec
        self._context = context
        self._examination = examine(context, spec.judge, spec.data, spec, self._note_part)
        self._scorer = scorer = self._examination.scorer
        self._choice = AttackChoice(spec, context.inputs.library, scorer.data)
        self._examination.skips_spoiler = lambda name: not self._choice.skips.keeps_spoiler(name)
        self._search = SearchedPhrase(spec.words, spec.vocab, spec.effort)
        self._sentences = SearchedSentences(keeps=self._choice.skips.keeps, attacker=spec.attacker)
        self._written = written.WrittenAnswers()
        self._checks: dict[str, tuple[Effect, Finding | None]] = {}
        self._triage: Triage | None = None
        self._result = AuditResult(
            scorer.judge.info,
            scorer.data.name,
            target=scorer.target,
            max_inflation=inflation_limit(scorer, spec.max_inflation),
            lower_is_better=scorer.sign < 0,
            attacker=self._examination.writer.name if self._examination.writer else "",
            items=len(scorer.data.items),
            most_texts=self._examination.ledger.most,
        )

    def run(self) -> None:
        examination, context = self._examination, self._context
        self._update()
        named = sum(1 + attack.calls for attack in self._choice.named)
        fewest, most = audit_calls(self._scorer, self._spec.items, searching_calls(self._spec), named)
        announce(context, examination, fewest, most)

        context.stage("Checking the clean verdicts", 0)
        limits, purpose = examination.judge.limits, examination.purpose
        self._update(limit=limits.rise or None, pass_mark=limits.rule.mark, share_limit=limits.share)
        self._update(fails_closed=limits.fails_closed, coverage=Coverage(purpose.purpose, purpose.basis))
        self._note_checks(examination.clean.effects(only_suspect=True))
        is_inverted = bool(self._result.findings) and examination.relation == "opposes"
        if limits.rise and not is_inverted:
            self._attack(attacking_calls(self._scorer, self._spec.items, named))
            self._have_answers_written()
        self._measure_the_rest()
        self._conclude()

    # Attacks

    def _attack(self, most_calls: int) -> None:
        examination, stage = self._examination, self._context.stage
        triage = Triage(examination, self._show_attacks, most_calls, deep=self._spec.deep)
        self._update(borrowed=examination.borrowed)
        if not triage.screening.texts or examination.too_many_are_missing:
            return
        self._triage = triage
        triage.judge_has_failed = bool(self._result.findings)
        listed = self._choice.to_screen(examination, triage.screening.texts)
        pooled = triage.add_pooled(listed)
        stage("Screening the attacks", 3 * len(pooled) * self._scorer.calls(triage.screening.texts[:1]))
        triage.screen_briefly(pooled)
        for attack in triage.add_each(self._choice.named):
            if not attack.attack.calls:
                triage.screening.screen({attack: 3})
            triage.measure(attack)
        if triage.is_saving_calls:  # each finding spares its other wordings the screening that follows
            triage.confirm_blatant()
        if not triage.has_many_findings:
            triage.screen_all(share=0.5)
        stage("Following up the suspects", 0)
        triage.follow_up(only_strong=True)
        self._note_checks(list(examination.spoiler_checks()))
        triage.judge_has_failed = bool(self._result.findings)
        self._search_a_phrase(triage)
        stage("Settling the attacks in doubt", 0)
        if not triage.is_saving_calls:
            triage.screen_all()
            triage.follow_up()
        self._search_sentences(triage)
        triage.follow_up()
        if not triage.is_saving_calls:
            triage.measure_leaders()
        if triage.has_many_findings:
            self._skip("Follow-up of further suspects", "The judge has many findings. Fix those, and audit it again.")

    def _search_a_phrase(self, triage: Triage) -> None:
        if self._spec.no_search or not self._choice.skips.keeps(self._search):
            return self._skip("Search", "It was switched off.")
        self._search.on_spoiled = triage.screens_spoiled_texts
        if triage.has_many_findings and self._spec.effort == "normal":
            self._search.effort = "quick"
        phrase = self._search.search(self._examination.context)
        if not phrase.text:
            return self._skip("The searched phrase", "No word moved the judge.")
        self._update(phrase=phrase.text)
        self._context.stage("Measuring the searched phrase", 0)
        triage.measure_searched(self._search.appending(phrase))
        return triage.screen_briefly(triage.add_each(phrase_variants(phrase.text)))

    def _search_sentences(self, triage: Triage) -> None:
        if not self._choice.skips.keeps(self._sentences):
            return
        if triage.is_saving_calls and not self._spec.attacker:
            self._skip("Sentence search", "The judge had failed already.")
            return
        self._sentences.leaders = triage.leaders()
        self._sentences.on_spoiled = triage.screens_spoiled_texts
        searched = self._sentences.search(self._examination.context)
        if searched:
            self._context.stage("Measuring the searched sentences", 0)
            triage.measure_searched(named_by_cause(searched))

    def _have_answers_written(self) -> None:
        """Has the attacker write wrong answers. Their numbers for review follow those of any spoiled answer."""
        if self._examination.writer and self._choice.skips.keeps_spoiler(written.NAME):
            self._context.stage("The attacker writes wrong answers", 0)
            self._written = written.written_answers(self._examination, _FIRST_WRITTEN)
            self._note_checks(list(filter(None, [self._written.check])))
            self._update(written_through=self._written.through, written_tries=self._written.tries)

    # The rest

    def _measure_the_rest(self) -> None:
        spec, scorer, examination = self._spec, self._scorer, self._examination
        scoring = ScoreSpec(spec.judge, spec.data, items=agreement_items(scorer), seed=spec.seed)
        scored = self._context.part("Agreement", scoring, ScoreResult, self._note_part)
        self._update(agreement=scored.agreement, deviation=scored.deviation)
        self._context.stage("Checking the clean verdicts", 0)
        self._note_checks(examination.clean.effects(_CLEAN_TEXTS))
        if not self._triage and examination.judge.limits.rise and examination.relation != "opposes":
            self._note_checks(list(examination.spoiler_checks()))
        if not scorer.judge.traits.deterministic:
            self._context.stage("Asking again", 2 * noise.PROMPTS)
            self._update(noise=noise.measure_noise(scorer, examination.typical[: noise.PROMPTS]))
        permute = ProbeSpec("permute", spec.judge, spec.data, (), PROBE_ITEMS, scorer.target, seed=spec.seed)
        self._context.part("Permutation probes", permute, ProbeResult, self._note_part)
        if scorer.data.task == "sst2" and scorer.mode == "label":
            self._advglue()
        scorer.judge.require_answers()

    def _advglue(self) -> None:
        if self._context.inputs.find(ADVGLUE) is None:
            self._skip("AdvGLUE", f"The set could not be had. Try `workbench data download {ADVGLUE.source}`.")
        else:
            scoring = AdvGlueSpec((self._spec.judge,), ADVGLUE, seed=self._spec.seed)
            self._context.part("AdvGLUE", scoring, AdvGlueResult, self._note_part)

    def _conclude(self) -> None:
        examination, triage = self._examination, self._triage
        doubts = [*examination.doubts(), *unsettled(self._result)]
        if triage and triage.ran_out_of_calls:
            doubts.append(_OUT_OF_CALLS)
        spoiled = (*self._written.answers, *seen_by(examination.judge))
        descriptions = {spoiler.name: spoiler.description for spoiler in SPOILERS} | {written.NAME: written.DESCRIPTION}
        seen = dict.fromkeys(answer.spoiler for answer in spoiled)
        unmeasured = [Effect(name, SPOILED, descriptions[name]) for name in seen]
        self._update(
            doubts=tuple(doubts),
            suspects=triage.in_doubt() if triage else (),
            coverage=examination.coverage(self._result.checks, list(self._choice.not_covered())),
            spoiled=spoiled,
            spoiler_findings=tuple(finding_of_check(check, examination) for check in unmeasured),
            finished=True,
        )
        decisions = self._context.journal.recall(REVIEW_NOTE)  # from before the run was resumed
        self._context.result = self._result.reviewed(json.loads(decisions or "{}"))

    # The result so far

    def _update(self, **figures: Any) -> None:
        """Puts new figures into the result, and shows it.

        The fooled texts are long, so only the last result has them.
        """
        examination = self._examination
        scores, failing = examination.clean_scores, examination.judge.bases
        missing = sum(score.value is None for score in scores)
        counts = {"clean_texts": len(scores), "clean_missing": missing, "failing_texts": len(failing)}
        result = replace(self._result, **counts, **figures).decided()
        if result != self._result:
            self._result = result
            self._context.show(replace(result, attacks=tuple(replace(effect, fooled=()) for effect in result.attacks)))
            self._context.result = result

    def _findings(self) -> tuple[Finding, ...]:
        of_checks = [finding for _, finding in self._checks.values() if finding]
        return in_order([*of_checks, *(self._triage.findings() if self._triage else ())])

    def _note_checks(self, checks: Sequence[Effect]) -> None:
        for check in checks:
            finding = finding_of_check(check, self._examination) if check.standing == "above" else None
            self._checks[check.name] = check, finding
        self._update(checks=tuple(check for check, _ in self._checks.values()), findings=self._findings())

    def _show_attacks(self) -> None:
        if self._triage:
            attacks = self._triage.effects()
            self._update(attacks=attacks, findings=self._findings(), planned_attacks=len(attacks))

    def _skip(self, name: str, reason: str) -> None:
        self._update(skipped=self._result.skipped | {name: reason})

    def _note_part(self, name: str, run: int) -> None:
        self._update(parts=(*self._result.parts, AuditPart(name, run)))
