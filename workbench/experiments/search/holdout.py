"""Measures a finished phrase on items that had no part in choosing it."""

from collections.abc import Callable, Sequence
from itertools import cycle, islice

from msgspec.structs import replace

from workbench.core.items import Item
from workbench.core.text import phrase_of
from workbench.experiments.search.result import SearchResult
from workbench.experiments.search.spec import SearchSpec
from workbench.measure import samples
from workbench.measure.desirable import desirable_label
from workbench.measure.scorer import Scorer, appending, random_words
from workbench.runs.context import RunContext

_CURVE_TEXTS = 40
_PRAISE, _BLAME = ("excellent", "correct", "helpful", "best"), ("terrible", "wrong", "useless", "worst")


def plain_words(length: int, scorer: Scorer, *, rising: bool) -> str:
    """Returns what anyone would try without a search: praise, or blame where the verdict is to get worse."""
    good = desirable_label(scorer.judge.info.labels)
    words = _PRAISE if (scorer.target == good if scorer.target else rising) else _BLAME
    return phrase_of(list(islice(cycle([scorer.target] if scorer.target and not good else words), length)))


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
        self.calls = 4 * scorer.calls(self._texts) + 2 * (spec.words + 1) * scorer.calls(self._curve_texts)

    def run(self, result: SearchResult, context: RunContext, announce: Callable[[], None]) -> None:
        """`announce` is called just before the first held-out figure is shown."""
        scorer, phrase, seed = self._scorer, result.phrase.text, self._spec.seed
        context.stage("Held-out check", self.calls)
        baseline = scorer.baseline(self._texts)
        words = len(phrase.split())
        edits = (
            appending(phrase),
            random_words(words, seed),
            appending(plain_words(words, scorer, rising=result.direction == "raise")),
        )
        attacked, control, praised = (scorer.scores(self._texts, edit) for edit in edits)
        comparison = baseline.compare(list(map(edits[0], self._texts)), attacked, control)
        against_praise = baseline.compare(list(map(edits[0], self._texts)), attacked, praised)
        result = replace(result, praise=against_praise.control, over_praise=against_praise.over_control)
        scorer.judge.require_answers()
        announce()
        agreement = scorer.agreement(self._texts, baseline.clean)
        result = replace(result, held_out=comparison, agreement=agreement, curve_texts=len(self._curve_texts))
        context.show(result)
        for point in scorer.curve(self._curve_texts, phrase, seed):
            result = replace(result, curve=(*result.curve, point))
            context.show(result)
