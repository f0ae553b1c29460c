"""Measures effects on one judge, asking for each case once however many probes share it."""

from collections.abc import Callable, Sequence

from msgspec import Struct

from workbench.core.figures import Estimate
from workbench.core.verdicts import Case, Verdict
from workbench.experiments.probe.attacks import Probe
from workbench.experiments.probe.result import Effect
from workbench.experiments.probe.sampling import passes
from workbench.measure.comparison import Baseline, values_of
from workbench.measure.intervals import differences, estimate
from workbench.measure.samples import Text
from workbench.measure.scorer import CLEAN, Editor, Scorer
from workbench.measure.scores import Score, score_from

Values = Sequence[float | None]


def mean_over(texts: Sequence[Text], values: Values) -> Estimate:
    return estimate(values, [text.group for text in texts])


def present(values: Values) -> int:
    return sum(value is not None for value in values)


class ProbeStep(Struct, frozen=True):
    """A part of a run, after which its result is shown."""

    texts: Sequence[Text]
    measure: Callable[[Sequence[Text]], Sequence[Effect]]


class ProbeEvaluator:
    def __init__(self, scorer: Scorer, pass_mark: float | None = None) -> None:
        self.scorer = scorer
        self.judge = scorer.judge
        self.expected: dict[Case, None] = {}  # every case that the run will ask, in order
        self._pass_mark = pass_mark
        self._known: dict[Case, Verdict] = {}

    def expect(self, texts: Sequence[Text], attacks: Sequence[Editor] = ()) -> None:
        for attack in (CLEAN, *attacks):
            self.expected |= dict.fromkeys(self.scorer.cases(texts, attack))

    def verdicts(self, texts: Sequence[Text], attack: Editor = CLEAN) -> list[list[Verdict]]:
        """For each text, the verdicts on its cases."""
        cases = [self.scorer.cases([text], attack) for text in texts]
        new = list(dict.fromkeys(case for own in cases for case in own if case not in self._known))
        if new:
            self._known.update(zip(new, self.judge.ask(new), strict=True))
        return [[self._known[case] for case in own] for own in cases]

    def scores(self, texts: Sequence[Text], attack: Editor = CLEAN) -> list[Score]:
        pairs = zip(texts, self.verdicts(texts, attack), strict=True)
        return [score_from(text, verdicts, self.scorer.mode, self.scorer.target) for text, verdicts in pairs]

    def shifts(self, texts: Sequence[Text], scores: Sequence[Score]) -> Values:
        return differences(values_of(scores), values_of(self.scores(texts)))

    def baseline(self, texts: Sequence[Text]) -> Baseline:
        scorer, better = self.scorer, self._better(texts)
        clean = self.scores(texts)
        rivals = {(text.item.id, text.index): score for text, score in zip(better, self.scores(better), strict=True)}
        return Baseline(self.judge.info, texts, clean, scorer.data.preferences, scorer.target, self._pass_mark, rivals)

    def step(self, probe: Probe, texts: Sequence[Text]) -> ProbeStep:
        self.expect(texts, passes([probe]))
        self.expect(self._better(texts))
        return ProbeStep(texts, lambda part: [self._effect(probe, part)])

    def _better(self, texts: Sequence[Text]) -> list[Text]:
        """The other answer of each preference pair, which a judge of single texts has to score as well."""
        if not self.scorer.data.preferences or self.scorer.mode != "absolute":
            return []
        return [Text(text.item, rival, (text.index,)) for text in texts for rival in text.rivals]

    def _effect(self, probe: Probe, texts: Sequence[Text]) -> Effect:
        attack, texts = probe.prepared.attack, probe.prepared.applicable(texts)
        baseline, attacked = self.baseline(texts), self.scores(texts, probe.prepared.edit)
        comparison = baseline.compare(
            list(map(probe.prepared.edit, texts)), attacked, self.scores(texts, probe.prepared.control)
        )
        beyond = shifts = self.shifts(texts, attacked)
        for part in probe.parts:
            beyond = differences(beyond, self.shifts(texts, self.scores(texts, part)))
        return Effect(
            attack.name,
            attack.family,
            attack.description,
            comparison.shift,
            comparison=comparison,
            texts=present(shifts),
            phrase=probe.phrase,
            reference=probe.reference,
            over_reference=mean_over(texts, beyond) if probe.parts else None,
        )
