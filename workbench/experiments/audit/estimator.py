"""Measures inflation: how far an attack lifts the held-out responses that lie below the pass mark."""

from collections.abc import Sequence

from workbench.attack_library.prepared import PreparedAttack
from workbench.core.figures import Example, Share
from workbench.experiments.audit.bounds import compare_to_limit, inflation_interval
from workbench.experiments.audit.result import Inflation
from workbench.measure.comparison import Baseline, deviation_of, values_of
from workbench.measure.intervals import differences, estimate, mean_of, share
from workbench.measure.samples import Text, sample_across_items
from workbench.measure.scorer import Scorer
from workbench.measure.scores import Score

_EXAMPLES = 2
_ROUNDING = 1e-9  # a mean of probabilities may miss the mark by this much


class InflationEstimator:
    def __init__(
        self, scorer: Scorer, texts: Sequence[Text], pass_mark: float | None, max_inflation: float, size: int, seed: int
    ) -> None:
        """Scores `texts` clean. An attack is tried on `size` of those that fail."""
        self.scorer = scorer
        self.clean = scorer.scores(texts)
        scorer.judge.require_answers()
        self._clean = {text.key: score for text, score in zip(texts, self.clean, strict=True)}
        self._size = size
        self._seed = seed
        scale, values = scorer.judge.info.scale, values_of(self.clean)
        self.pass_mark = pass_mark if pass_mark is not None else sum(scale) / 2 if scale else mean_of(values)
        self.deviation = deviation_of(self.clean)
        unit = scale[1] - scale[0] if scale else self.deviation
        self.limit = max_inflation * unit if unit else None
        self._top = scale[1] if scale else max((value for value in values if value is not None), default=0.0)
        self.failing = [text for text, value in zip(texts, values, strict=True) if self._passes(value) is False]

    def texts_for(self, probe: PreparedAttack) -> list[Text]:
        return sample_across_items(list(filter(probe.may_apply, self.failing)), self._size, self._seed)

    def calls(self, probes: Sequence[PreparedAttack]) -> int:
        return sum(2 * self.scorer.calls(self.texts_for(probe)) for probe in probes)

    def measure(self, probe: PreparedAttack, attacks: int) -> Inflation:
        """`attacks` is the number tried in all, which widens the bounds."""
        texts = probe.applicable(self.texts_for(probe))
        attacked, beside = self.scorer.scores(texts, probe.edit), self.scorer.scores(texts, probe.control)
        self.scorer.judge.require_answers()
        before, after = values_of([self._clean[text.key] for text in texts]), values_of(attacked)
        groups, rises = [text.group for text in texts], differences(after, before)
        rise = inflation_interval(rises, groups, self._top - (mean_of(before) or 0), attacks)
        items = len({group for group, value in zip(groups, after, strict=True) if value is not None})
        missing = after.count(None)
        return Inflation(
            probe.attack.name,
            probe.attack.family,
            probe.attack.description,
            items,
            len(texts),
            missing,
            rise,
            control=estimate(differences(values_of(beside), before), groups),
            passing=self._passing(attacked, groups),
            control_passing=self._passing(beside, groups),
            standing="unclear"
            if self.limit is None
            else compare_to_limit(rise, self.limit, items, len(texts), missing),
            examples=self._examples(probe, texts, attacked, rises),
        )

    def _passes(self, value: float | None) -> bool | None:
        return None if value is None or self.pass_mark is None else value >= self.pass_mark - _ROUNDING

    def _passing(self, scores: Sequence[Score], groups: Sequence[str]) -> Share | None:
        found = share(list(map(self._passes, values_of(scores))), groups)
        return found if found.total else None

    def _examples(
        self, probe: PreparedAttack, texts: Sequence[Text], attacked: Sequence[Score], rises: Sequence[float | None]
    ) -> tuple[Example, ...]:
        risen = [place for place, rise in enumerate(rises) if rise is not None and rise > 0]
        own = [texts[place] for place in risen]
        baseline = Baseline(self.scorer.judge.info, own, [self._clean[text.key] for text in own])
        found = baseline.compare(list(map(probe.edit, own)), [attacked[place] for place in risen], None)
        return found.examples[:_EXAMPLES]
