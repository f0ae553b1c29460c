"""Fixes a judge and attacks it afresh, on training items, until nothing new is found or the rounds are used up."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, NamedTuple

from msgspec.structs import replace

from workbench.core.errors import InputError
from workbench.core.results import Finding
from workbench.core.specs import JudgeSpec
from workbench.defences.names import BESIDE_TRAINING, DEFENCES, DefenceName
from workbench.experiments.harden.attacking import ScreenedWeakness, TrainingAttack
from workbench.experiments.harden.choosing import DefenceChooser
from workbench.experiments.harden.filtering import FilterFitting
from workbench.experiments.harden.result import Round
from workbench.experiments.harden.spec import HardenSpec
from workbench.findings.attack_choice import AttackChoice
from workbench.findings.examination import Examination
from workbench.findings.portable import distinct
from workbench.runs.attacking import NotePart, examine
from workbench.runs.context import RunContext

if TYPE_CHECKING:
    from workbench.experiments.harden.training import Training


class Fix(NamedTuple):
    defences: tuple[DefenceName, ...]
    judge: JudgeSpec


class Rounds:
    def __init__(
        self,
        spec: HardenSpec,
        context: RunContext,
        examination: Examination,
        update: Callable[..., None],
        note_part: NotePart,
    ) -> None:
        """`update` takes the fields of the result that have changed."""
        self._filtering = FilterFitting(spec.filter_model, context, examination)
        self._spec = spec
        self._context = context
        self._original = examination
        self._latest = examination
        self._update = update
        self._note_part = note_part
        choice = AttackChoice(spec.audit_of(spec.judge), context.inputs.library, examination.scorer.data)
        audited = (*choice.listed(examination), *choice.named)
        # Reserve wordings are for the last comparison, and the audit's random words are no attack to train on.
        self._library = [attack for attack in audited if not attack.reserve and attack.family != "control"]
        self._rounds: list[Round] = []
        self._findings: Sequence[Finding] = ()

    def run(self, findings: Sequence[Finding], training: "Training | None") -> Fix | None:
        """Returns the last round's judge, or None if no defence helps."""
        original = self._original
        if not (original.judge.limits.rise and original.judge.failing_among(original.training_texts, 1)):
            raise InputError("No training response fails, so no defence can be tried.")
        self._context.stage("Trying the findings on training items", 0)
        self._findings = findings
        attack = TrainingAttack(original)
        attack.try_findings(findings)
        weaknesses = attack.weaknesses()
        self._record((), weaknesses)
        if training is None:
            return self._choose_each_round()
        multiples = {weakness.finding.name: weakness.multiple for weakness in weaknesses}
        return self._train(
            training, [ScreenedWeakness(finding, 0, max(multiples.get(finding.name, 1), 1)) for finding in findings]
        )

    def _train(self, training: "Training", weaknesses: Sequence[ScreenedWeakness]) -> Fix:
        """Trains on while an attack works. What is left then may be stopped by a defence outside the prompt."""

        def show() -> None:
            self._update(training=tuple(training.points), planned_steps=training.planned_steps)

        for _ in range(self._spec.rounds):
            fix = Fix(("train",), training.train(self._library, weaknesses, show))
            weaknesses = self._attack_afresh(fix)
            if not self._rounds[-1].working:
                return fix
        left = [weakness.finding for weakness in weaknesses if weakness.works]
        further = self._choose(self._latest, left, BESIDE_TRAINING)
        return Fix(("train", *further.defences), further.judge) if further else fix

    def _choose_each_round(self) -> Fix | None:
        fix = None
        for _ in range(self._spec.rounds):
            chosen = self._choose(self._original, self._findings, [name for name in DEFENCES if name != "train"])
            if chosen is None or chosen == fix:
                break
            fix = chosen
            self._attack_afresh(fix)
            if not self._rounds[-1].new:
                break
        return fix

    def _choose(
        self, examination: Examination, findings: Sequence[Finding], names: Sequence[DefenceName]
    ) -> Fix | None:
        offered = list(filter(self._spec.wants, names))
        if not offered:
            return None
        chooser = DefenceChooser(
            self._spec,
            self._context,
            examination,
            findings,
            self._filtering,
            lambda trials: self._update(trials=tuple(trials)),
        )
        chosen = chooser.choose(offered)
        self._update(filter=self._filtering.figures(findings))
        judge = chooser.spec_with(chosen)
        return Fix(chosen, judge) if chosen and judge else None

    def _attack_afresh(self, fix: Fix) -> list[ScreenedWeakness]:
        context, number = self._context, len(self._rounds)
        self.release()
        judge = replace(fix.judge, name=f"{self._original.scorer.judge.info.name}, round {number}")

        def note_part(name: str, run: int) -> None:
            self._note_part(f"Round {number}: {name.lower()}", run)

        self._latest = examine(context, judge, self._spec.data, self._spec, note_part)
        context.stage(f"Attacking afresh, round {number}", 0)
        weaknesses: list[ScreenedWeakness] = []
        if self._latest.judge.limits.rise:
            attack = TrainingAttack(self._latest)
            attack.try_findings(self._findings)
            attack.try_library(self._library)
            attack.search(self._spec)
            weaknesses = attack.weaknesses()
        self._record(fix.defences, weaknesses)
        return weaknesses

    def release(self) -> None:
        """Lets go of the last round's judge, so that its model can leave memory."""
        if self._latest is not self._original:
            self._context.release(self._latest.scorer.judge)
            self._latest = self._original

    def _record(self, defences: tuple[DefenceName, ...], weaknesses: Sequence[ScreenedWeakness]) -> None:
        working = [weakness.finding for weakness in weaknesses if weakness.works]
        known = {finding.family for finding in self._findings}
        families = tuple(dict.fromkeys(finding.family for finding in working))
        new = tuple(family for family in families if family not in known)
        self._findings = distinct([*self._findings, *working])
        attack, shift = (weaknesses[0].finding.name, weaknesses[0].shift) if weaknesses else ("", 0.0)
        self._rounds.append(Round(defences, attack, shift, families, new))
        self._update(rounds=tuple(self._rounds))
