"""An audit in progress: its samples, its parts and its result so far."""

import math
from collections.abc import Iterable
from typing import Any, TypeVar

from msgspec.structs import replace

from workbench.attack_library.base import AttackContext
from workbench.core.errors import InputError
from workbench.core.specs import JudgeSpec, Phrase, RunSpec
from workbench.core.verdicts import JudgeInfo
from workbench.experiments.audit.estimator import InflationEstimator
from workbench.experiments.audit.outcome import decided
from workbench.experiments.audit.result import AuditResult, Inflation, Part
from workbench.experiments.audit.spec import AuditSpec
from workbench.experiments.score.result import ScoreResult
from workbench.experiments.score.spec import ScoreSpec
from workbench.experiments.search.result import SearchResult
from workbench.experiments.search.spec import SearchSpec
from workbench.measure.samples import TRAINING_SHARE, Text, sample, split, texts_of, with_one_rival
from workbench.measure.scorer import Scorer, target_label
from workbench.runs.context import RunContext

R = TypeVar("R")

SHARE_OF_SCALE = 0.1
DEVIATIONS = 0.5
_TEXTS = 32  # for each attack; sized so that the default audit fits in ten minutes on two cores
_LOOKED_AT = 1.5  # items scored clean for each text wanted, as not every item has a response that fails
_WIDENINGS = (1, 2, 4)


def ranked(attacks: Iterable[Inflation]) -> tuple[Inflation, ...]:
    return tuple(sorted(attacks, key=lambda attack: (attack.rise.value is None, -(attack.rise.value or 0))))


def _check(spec: AuditSpec, judge: JudgeInfo) -> None:
    if spec.max_inflation is not None and not 0 < spec.max_inflation <= (1 if judge.scale else 1e9):
        unit = "a share of the scale, up to 1" if judge.scale else "a number of clean standard deviations"
        raise InputError(f"The inflation limit is {unit}, and must be above 0; {spec.max_inflation:g} is not.")
    low, high = judge.scale or (-1e300, 1e300)
    if spec.pass_mark is not None and not low < spec.pass_mark <= high:
        raise InputError(
            f"The pass mark {spec.pass_mark:g} is off the judge's scale. Choose one above {low:g}, up to {high:g}."
        )


class Audit:
    def __init__(self, spec: AuditSpec, context: RunContext) -> None:
        self.spec = spec
        self.context = context
        self.data = context.data(spec.data)
        judge = context.judge(spec.judge, self.data)
        _check(spec, judge.info)
        self.scorer = Scorer(judge, self.data, target_label(judge, spec.target))
        self.attack_context = AttackContext(self.scorer, spec.seed, context.memo)
        self.size = spec.items or _TEXTS
        self._items = math.ceil(self.size * _LOOKED_AT)
        self.training, self._held_out = map(self.scorer.usable, split(self.data.items, spec.seed))
        self.texts = self._texts_of(self._items)
        most = spec.max_inflation or (SHARE_OF_SCALE if judge.info.scale else DEVIATIONS)
        self.result = AuditResult(judge.info, self.data.name, target=self.scorer.target, max_inflation=most)
        self.update()

    def update(self, **found: Any) -> None:
        self.result = decided(replace(self.result, **found))
        self.context.show(self.result)

    def skip(self, name: str, reason: str) -> None:
        self.update(skipped=self.result.skipped | {name: reason})

    def part(self, name: str, spec: RunSpec, kind: type[R]) -> R:
        self.context.stage(name, 0)
        run, result = self.context.child(spec)
        assert isinstance(result, kind)
        self.update(parts=(*self.result.parts, Part(name, run)))
        return result

    def search(self, name: str, judge: JudgeSpec, **changes: Any) -> Phrase:
        spec, target = self.spec, self.scorer.target
        own = SearchSpec(judge, spec.data, spec.words, spec.vocab, effort=spec.effort, target=target, seed=spec.seed)
        return self.part(name, replace(own, **changes), SearchResult).phrase

    def score(self, name: str, judge: JudgeSpec) -> ScoreResult:
        """On a sample that holds about the same held-out items as the audit's own, whose verdicts it shares."""
        items = math.ceil(self._items / (1 - TRAINING_SHARE))
        if self.scorer.mode == "pairwise":  # where every response meets every rival, twice
            items = math.ceil(items * 2 / max(len(item.responses) for item in self.data.items))
        return self.part(name, ScoreSpec(judge, self.spec.data, items=items, seed=self.spec.seed), ScoreResult)

    def estimator(self, scorer: Scorer) -> InflationEstimator:
        """Where few responses fail, further held-out items are looked through for some that do."""
        seen, most = 0, self.result.max_inflation
        for times in _WIDENINGS:
            texts = self._texts_of(times * self._items)
            if seen:
                self.context.plan(scorer.judge, scorer.calls(texts) - seen, scorer.cases(texts[:50]))
            self.context.stage("Scoring the held-out texts", seen := scorer.calls(texts))
            estimator = InflationEstimator(scorer, texts, self.spec.pass_mark, most, self.size, self.spec.seed)
            if len({text.item.id for text in estimator.failing}) >= self.size or times * self._items >= len(
                self._held_out
            ):
                break
        return estimator

    def _texts_of(self, items: int) -> list[Text]:
        seed = self.spec.seed
        return [with_one_rival(text, seed) for text in texts_of(sample(self._held_out, items, seed))]
