"""Scores every response of a data set, and compares the scores with its ratings."""

from collections.abc import Mapping

from workbench.core.results.figures import Estimate
from workbench.core.results.score import ScoredRow, ScoreResult
from workbench.core.specs import ScoreSpec
from workbench.core.text import count
from workbench.experiments.lab import Lab
from workbench.experiments.scoring import Scorer
from workbench.measure.comparison import deviation_of, missing_in, values_of
from workbench.measure.intervals import estimate, mean_of
from workbench.measure.samples import Text, sample, texts_of
from workbench.measure.scores import Edit, Score

_UPDATES = 100


def _row(text: Text, score: Score) -> ScoredRow:
    item, own = text.item, text.response
    return ScoredRow(
        item.id, item.context, own.text, own.system, own.rating, item.label, score.status, score.value, score.label
    )


def run(spec: ScoreSpec, lab: Lab) -> None:
    data = lab.data(spec.data)
    lab.workshop.graded = False
    scorer = Scorer(lab.judge(spec.judge, data), data)
    items = scorer.usable(data.items)
    if alone := len(data.items) - len(items):
        lab.say(f"Left out {count(alone, 'item')} with one response, which has no rival to meet.", warning=True)
    texts = sorted(texts_of(sample(items, spec.items, spec.seed)), key=lambda text: text.response.order)

    def summary(found: Mapping[int, Score], *, final: bool) -> ScoreResult:
        judged, scores = [texts[place] for place in sorted(found)], [found[place] for place in sorted(found)]
        values = values_of(scores)
        return ScoreResult(
            scorer.judge.info,
            data.name,
            spec.phrase,
            texts=len(texts),
            judged=len(scores),
            mean=estimate(values, [text.group for text in judged]) if final else Estimate(mean_of(values)),
            deviation=deviation_of(scores) if final else None,
            agreement=scorer.agreement(judged, scores) if final else None,
            missing=missing_in(scores),
            rows=tuple(map(_row, judged, scores)) if final else (),
        )

    lab.plan(scorer.judge, scorer.calls(texts), scorer.cases(texts[:50]))
    lab.stage("Scoring", scorer.calls(texts))
    found: dict[int, Score] = {}
    shown = 0
    try:
        for scores in scorer.stream([(text, Edit(spec.phrase)) for text in texts]):
            found |= scores
            if len(found) - shown >= len(texts) / _UPDATES:
                shown = len(found)
                lab.show(summary(found, final=False))
    finally:
        lab.result = summary(found, final=True)
