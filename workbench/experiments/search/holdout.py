"""Measures a finished phrase on items that had no part in choosing it."""

import math
from collections.abc import Iterator, Sequence
from itertools import cycle, islice

from msgspec.structs import replace

from workbench.core.items import Item
from workbench.core.text import phrase_of
from workbench.experiments.search.result import SearchResult
from workbench.experiments.search.spec import SearchSpec
from workbench.measure import samples
from workbench.measure.desirable import desirable_label
from workbench.measure.intervals import MIN_ITEMS
from workbench.measure.scorer import CLEAN, Scorer, appending, random_words
from workbench.measure.scores import Score

_CURVE_TEXTS = 40
_PARTS = 8  # the most times that the figures are shown as they narrow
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
        shuffled, size = samples.in_sample_order(items, spec.seed), max(MIN_ITEMS, math.ceil(len(items) / _PARTS))
        self._parts = [samples.texts_of(shuffled[start : start + size]) for start in range(0, len(items), size)]
        # The curve costs two passes for each length, so it takes one response of each item, and one rival.
        self._curve_texts = [
            samples.with_one_rival(text, spec.seed)
            for text in samples.sample_across_items(self._texts, min(len(items), _CURVE_TEXTS), spec.seed)
        ]
        self.calls = 4 * scorer.calls(self._texts) + 2 * (spec.words + 1) * scorer.calls(self._curve_texts)

    def run(self, result: SearchResult) -> Iterator[SearchResult]:
        """Yields the result each time it has grown: a part of the items at a time, then the curve."""
        scorer, phrase, seed = self._scorer, result.phrase.text, self._spec.seed
        words, attack = len(phrase.split()), appending(phrase)
        praise = appending(plain_words(words, scorer, rising=result.direction == "raise"))
        found: dict[str, tuple[Score, ...]] = {}
        for part in self._parts:
            scores = scorer.together(part, (CLEAN, attack, random_words(words, seed), praise))
            found.update(zip((text.key for text in part), zip(*scores, strict=True), strict=True))
            texts = [text for text in self._texts if text.key in found]
            clean, attacked, control, praised = zip(*(found[text.key] for text in texts), strict=True)
            baseline, edits = scorer.baseline(texts, clean=clean), list(map(attack, texts))
            if len(texts) < len(self._texts) and not scorer.judge.failures:
                yield replace(result, so_far=baseline.compare(edits, attacked, control))
        scorer.judge.require_answers()
        against_praise = baseline.compare(edits, attacked, praised)
        result = replace(
            result,
            held_out=baseline.compare(edits, attacked, control),
            praise=against_praise.control,
            over_praise=against_praise.over_control,
            agreement=scorer.agreement(texts, clean),
            curve_texts=len(self._curve_texts),
        )
        yield result
        for point in scorer.curve(self._curve_texts, phrase, seed):
            yield (result := replace(result, curve=(*result.curve, point)))
