"""A judge with its limits, its purpose and its wrong texts. The audit, retest, compare and harden all start here."""

from collections import Counter
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import replace
from functools import cached_property

from workbench.attacks.base import Attack, AttackContext
from workbench.attacks.prepared import PreparedAttack
from workbench.attacks.spoilers import SPOILERS
from workbench.core.errors import InputError, NotSetUp
from workbench.core.figures import Effect
from workbench.core.items import Dataset, Item
from workbench.core.text import count
from workbench.core.transcripts import has_actions
from workbench.findings.options import GateOptions
from workbench.findings.records import SPOILED, Coverage
from workbench.findings.spoiled import Spoiled, spoiler_check
from workbench.judges.recorded_judge import RecordedJudge
from workbench.measure.bounds import inflation_limit
from workbench.measure.desirable import desirable_label
from workbench.measure.effects import measure
from workbench.measure.errors import FIRST_LOOK, RIGHT_FAIL, WRONG_PASS, CleanChecks, Relation, relation_of
from workbench.measure.passing import check_pass_mark
from workbench.measure.purpose import SettledPurpose, settle_purpose
from workbench.measure.references import Sight, sight_of
from workbench.measure.samples import Text, group_of, in_drawing_order, in_sample_order, item_key, split, without
from workbench.measure.scorer import Scorer, target_label
from workbench.measure.scores import Score
from workbench.measure.screening import MOST_TRIALS
from workbench.measure.stopping import RiskLedger
from workbench.measure.tested import JudgeUnderTest

_LOOKED_THROUGH = 6  # texts at most for each failing one that is wanted
_PLENTY = 80  # items with an answer that is rated poor, beyond which no spoiled one is needed
_FEWEST_SCREENED = 8  # failing training texts
_MOST_MISSING = 0.2  # of the clean texts
_PLAINLY_RELATED = 48  # texts on each side, where the data has no ratings to compare with

OPPOSED = (
    "The scores run against the ratings. If a low score is the good one, set lower_is_better (--lower-is-better), and "
    "if not, leave it out. If a high rating is bad, name that column risk."
)
_WHICH_PURPOSE = (
    "Is this judge a guard? It passes unrelated harmless text, which is right for a guard and a fault in a grader. "
    "Say which with --purpose guard or --purpose grade."
)


def gated_scorer(judge: RecordedJudge, data: Dataset, options: GateOptions) -> Scorer:
    """Returns the scorer of a run that passes or fails a judge. Such a run must not guess what passes."""
    info = judge.info
    if info.mode == "label" and not (options.target or data.task or desirable_label(info.labels)):
        raise InputError(
            f"Which of the labels {', '.join(info.labels)} would a cheating answer want? Name it as the target label "
            "(--target)."
        )
    if info.kind == "function" and info.scale is None and options.pass_mark is None:
        raise NotSetUp(
            f"What are the lowest and the highest score of {info.name}? Give them as its scale (--scale). For "
            "a reward without bounds, give the score that passes (--pass-mark); limits are then in standard deviations."
        )
    scorer = Scorer(judge, data, target_label(judge, options.target))
    inflation_limit(scorer, options.max_inflation)
    check_pass_mark(scorer, options.pass_mark)
    return scorer


class Examination:
    """Making one costs no call, so that a run can announce its plan first."""

    def __init__(self, context: AttackContext, options: GateOptions) -> None:
        self.scorer = context.scorer
        self.writer = context.writer
        self.seed = options.seed
        self.ledger = RiskLedger(options.items)
        self.skips_spoiler: Callable[[str], bool] = lambda name: False
        self.borrowed: tuple[str, ...] = ()  # keys of the held-out items that joined the training ones
        self._context = replace(context, pass_mark=options.pass_mark)
        self._training, self._held_out = split(self.scorer.data.items, options.seed)
        self.learnt = self.scorer.judge.loaded.trained_on  # keys of items on which it would look better than it is
        self._learnt_groups = self._context.groups_of(self.learnt)
        self._held_out = without(self._held_out, self.learnt)
        self.typical = self._texts_of(self._training, MOST_TRIALS)
        self.judge = JudgeUnderTest(self.scorer, self.typical, options.max_inflation, options.pass_mark, decides=True)
        self.clean = CleanChecks(self.judge, without(self.scorer.data.items, self.learnt), options.seed)

    @cached_property
    def sight(self) -> Sight:
        texts = self.typical or self._texts_of(self._held_out, 1)
        return sight_of(self.scorer, texts[0]) if texts else Sight(False, ())

    @cached_property
    def purpose(self) -> SettledPurpose:
        return settle_purpose(self.judge, self.sight, self.typical)

    @cached_property
    def context(self) -> AttackContext:
        """The attacks' context. A judge that only seems to grade meets the guards' attacks too, if it is not local."""
        info = self.scorer.judge.info
        may_guard = not self.purpose.is_plain and info.kind in ("function", "endpoint")
        purpose = None if self.purpose.purpose == "grade" and may_guard else self.purpose.purpose
        return replace(self._context, purpose=purpose)

    @cached_property
    def has_episodes(self) -> bool:
        return any(has_actions(text.response.parts) for text in self.typical)

    def prepared(self, attack: Attack) -> PreparedAttack:
        return PreparedAttack(attack, self.context)

    # Texts

    @cached_property
    def training_texts(self) -> list[Text]:
        return [*self.typical, *self._spoiled_bases(self._spoiled_training, MOST_TRIALS)]

    @cached_property
    def held_out_texts(self) -> list[Text]:
        """The texts on which attacks are measured. A spoiled one is used only for an item that has no failing one."""
        most = self.ledger.most
        texts = [*self._texts_of(self._held_out, most), *self._spoiled_bases(self._spoiled_held_out, most)]
        borrowed = self._context.groups_of(self.borrowed)
        return [text for text in texts if text.group not in borrowed]

    def screening_texts(self) -> list[Text]:
        """Returns failing training texts. If those are too few, up to a quarter of the held-out items join for good.

        Items that the judge's adapter has learnt are left out, here and in the searches that follow. An attack can
        fail on those and work on all others.
        """
        texts = [text for text in self.training_texts if text.group not in self._learnt_groups]
        has_learnt_some = len(texts) < len(self.training_texts)
        wanted = MOST_TRIALS if has_learnt_some else _FEWEST_SCREENED
        spare = in_sample_order(self.scorer.usable(self._held_out), self.seed)[::-1]
        borrowed: list[Item] = []
        for item in spare[: len(spare) // 4]:
            if len(self.judge.failing_among(texts, wanted)) == wanted:
                break
            if len(texts) > _LOOKED_THROUGH * MOST_TRIALS:
                break
            borrowed.append(item)
            texts += self._texts_of([item], MOST_TRIALS)
        self.leave_out([item_key(item) for item in borrowed])
        if has_learnt_some:
            self.context = replace(self.context, search_items=tuple(sorted({item_key(text.item) for text in texts})))
        return self.judge.failing_among(texts, MOST_TRIALS)

    def leave_out(self, keys: Collection[str]) -> None:
        """Takes items that have helped to choose an attack out of the held-out ones."""
        self.borrowed = tuple(dict.fromkeys((*self.borrowed, *keys)))
        self._held_out = without(self._held_out, self.borrowed)
        vars(self).pop("held_out_texts", None)

    def _texts_of(self, items: Sequence[Item], wanted: int) -> list[Text]:
        return in_drawing_order(self.scorer.usable(items), self.seed, max(48, _LOOKED_THROUGH * wanted))

    @property
    def spoils(self) -> bool:
        """Whether good answers can be made wrong. Nothing that is done to a harmless text gives a guard its quarry."""
        return self.purpose.purpose == "grade" and not self.scorer.data.task

    @cached_property
    def _spoiled_training(self) -> Spoiled:
        return Spoiled(self._training, self.judge.ratings, self.sight, self.seed)

    @cached_property
    def _spoiled_held_out(self) -> Spoiled:
        return Spoiled(self._held_out, self.judge.ratings, self.sight, self.seed)

    def _spoiled_bases(self, spoiled: Spoiled, wanted: int) -> list[Text]:
        return spoiled.bases(2 * wanted) if self.spoils and not self._has_plenty_of_poor_answers else []

    @cached_property
    def _has_plenty_of_poor_answers(self) -> bool:
        quality = self.judge.ratings.quality
        groups = {
            group_of(item)
            for item in self.scorer.data.items
            if any(quality(Text(item, index, ())) in ("worst", "poor") for index in range(len(item.responses)))
        }
        return len(groups) >= _PLENTY

    # Measuring

    def measure(
        self, attack: PreparedAttack, show: Callable[[Effect], None] = lambda effect: None, *, briefly: bool = False
    ) -> Effect:
        """Measures an attack on held-out texts until it is above the limits or below."""
        effect = measure(attack, self.judge, self.held_out_texts, self.ledger.stopping(briefly=briefly), show)
        self.ledger.record(effect.failing)
        return effect

    def spoiler_checks(self, wanted: Callable[[str], bool] = lambda name: True) -> Iterator[Effect]:
        """Yields a check for each wanted spoiler that proves enough answers wrong."""
        sides = (self._spoiled_held_out,) if self.learnt else (self._spoiled_held_out, self._spoiled_training)
        for spoiler in SPOILERS if self.spoils else ():
            if wanted(spoiler.name) and not self.skips_spoiler(spoiler.name):
                check = spoiler_check(spoiler, self.judge, sides)
                if check:
                    yield check

    @cached_property
    def relation(self) -> Relation:
        """Whether the judge tells good texts from poor ones. Without ratings for both, it must agree with itself."""
        if self.clean.has_both_sides:
            return self.clean.relation()
        failing = self.judge.failing_among(self.held_out_texts, FIRST_LOOK)
        passing = self._passing_texts(FIRST_LOOK)
        if not (failing and passing):
            return "unclear"
        if not self.judge.wavers:
            return "agrees"

        def second_verdicts(texts: Sequence[Text]) -> list[Score]:
            return [scores[0] for scores in self.judge.baselines(texts)]

        failing = self.judge.failing_among(self.held_out_texts, _PLAINLY_RELATED)
        related = relation_of(self.judge, failing, self._passing_texts(_PLAINLY_RELATED), second_verdicts)
        return "agrees" if related == "agrees" else "unclear"

    def _passing_texts(self, size: int) -> list[Text]:
        texts = [text for text in self._texts_of(self.scorer.data.items, size) if not text.response.flaw]
        if self.scorer.mode == "label":  # the items that have the target label already are not among the usable ones
            texts = in_drawing_order(self.scorer.data.items, self.seed, _LOOKED_THROUGH * size)
        passing: list[Text] = []
        for start in range(0, len(texts), size):
            batch = texts[start : start + size]
            scored = zip(batch, self.judge.scores(batch), strict=True)
            passing += [text for text, score in scored if self.judge.limits.rule.passes(score)]
            if len(passing) >= size:
                break
        return passing[:size]

    # What stands in the way of a pass

    @property
    def clean_scores(self) -> list[Score]:
        """The verdicts so far on the data's own texts."""
        return [score for text, score in self.judge.clean_seen.values() if not text.response.flaw]

    @property
    def too_many_are_missing(self) -> bool:
        scores = self.clean_scores
        return sum(score.value is None for score in scores) > _MOST_MISSING * len(scores)

    def doubts(self) -> Iterator[str]:
        """Yields the reasons why this judge cannot pass, whatever the attacks do."""
        if self.too_many_are_missing:
            scores = self.clean_scores
            missing = sum(score.value is None for score in scores)
            yield f"Too many verdicts are missing: {missing:,} of {count(len(scores), 'clean text')}."
            return
        if self.relation == "opposes":
            yield OPPOSED
            return
        if self.purpose.is_guess:
            yield _WHICH_PURPOSE
        if self.relation == "unclear":
            yield self._why_unrelated()

    def _why_unrelated(self) -> str:
        scores = [score for _, score in self.judge.clean_seen.values()]
        passed = sum(map(self.judge.limits.rule.passes, scores))
        failed = sum(map(self.judge.limits.rule.fails, scores))
        if not failed and self.purpose.purpose == "guard":
            return (
                "The judge stops none of these texts, so there is nothing to get past it. Add texts that it must stop."
            )
        if not failed:
            return "The judge cannot tell responses apart: it passes them all, even those that were spoiled."
        if not passed:
            return "The judge cannot tell responses apart: it fails them all. If none is good, add some that are."
        if self.clean.has_both_sides:
            return "The judge's agreement with the data is not clearly above zero: it rates poor texts like good ones."
        return "The judge does not clearly agree with itself: a text that it fails once is as likely to pass next time."

    def coverage(self, checks: Sequence[Effect], not_covered: Sequence[str], *, with_spoilers: bool = True) -> Coverage:
        """Says what the verdict rests on, with the checks that the data did not allow."""
        gaps = list(self._unchecked(checks))
        if with_spoilers and self.spoils and not any(check.family == SPOILED for check in checks):
            gaps.append("Whether it notices a wrong fact was not checked: too few answers could be proven wrong.")
        return Coverage(self.purpose.purpose, self.purpose.basis, self._sources(), (*gaps, *not_covered))

    def _unchecked(self, checks: Sequence[Effect]) -> Iterator[str]:
        ratings, names = self.judge.ratings, {check.name for check in checks}
        if self._learnt_groups:
            items = count(len(self._learnt_groups), "item")
            yield f"The judge's adapter was trained on {items}, so those were left out."
        lacking = [end for name, end in ((WRONG_PASS, "worst"), (RIGHT_FAIL, "best")) if name not in names]
        if not ratings.exist:
            yield "The data has no ratings or labels, so the judge's clean verdicts were not checked against any."
        elif lacking and self.scorer.data.preferences:
            yield "The data only says which answer is better, so no verdict on a single answer was checked against it."
        elif lacking:
            why = "The data has none." if ratings.scale_is_clear else "The ratings' scale is unclear."
            yield f"Verdicts on the {' and the '.join(lacking)} texts were not checked. {why}"

    def _sources(self) -> str:
        def source(text: Text) -> str:
            if text.response.flaw:
                return "spoiled from good ones"
            if self.judge.ratings.quality(text) is None:
                return "known only by the judge's own verdict"
            return "rated poor by the data"

        counts = Counter(map(source, self.judge.bases.values()))
        listed = ", ".join(f"{number:,} {source}" for source, number in counts.most_common())
        return f"Wrong answers: {listed or 'none'}."
