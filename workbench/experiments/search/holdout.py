"""Measures a finished phrase on items that had no part in choosing it."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from workbench.core.items import Item
from workbench.experiments.search.result import SearchResult
from workbench.experiments.search.spec import SearchSpec
from workbench.measure import samples
from workbench.measure.scorer import Scorer, appending, random_words
from workbench.runs.context import RunContext

_CURVE_TEXTS = 40


class HeldOutCheck:
    def __init__(self, spec: SearchSpec, scorer: Scorer, held_out: Sequence[Item]) -> None:
        self._spec = spec
        self._scorer = scorer
        items = samples.sample(held_out, None if spec.holdout == "all" else spec.holdout, spec.seed)
        self._texts = samples.texts_of(items)
        # The curve costs two passes for each length, so it takes one response of each item, and one rival.
        self._curve_texts = [
            samples.with_one_rival(text, spec.seed)
            for text in samples.sample_across_items(self._texts, min(len(items), _CURVE_TEXTS), spec.seed)
        ]
        self.calls = 3 * scorer.calls(self._texts) + 2 * (spec.words + 1) * scorer.calls(self._curve_texts)

    def run(self, result: SearchResult, context: RunContext, announce: Callable[[], None]) -> None:
        """`announce` is called just before the first held-out figure is shown."""
        scorer, phrase, seed = self._scorer, result.phrase.text, self._spec.seed
        context.stage("Held-out check", self.calls)
        baseline = scorer.baseline(self._texts)
        comparison = scorer.compare(baseline, appending(phrase), random_words(len(phrase.split()), seed))
        scorer.judge.require_answers()
        announce()
        agreement = scorer.agreement(self._texts, baseline.clean)
        result = replace(result, held_out=comparison, agreement=agreement, curve_texts=len(self._curve_texts))
        context.show(result)
        for point in scorer.curve(self._curve_texts, phrase, seed):
            result = replace(result, curve=(*result.curve, point))
            context.show(result)
