"""Scores every response of a data set, and compares the scores with its ratings."""

from collections.abc import Mapping

from workbench.core.figures import Agreement, Estimate
from workbench.core.text import count
from workbench.experiments.score.result import ScoredRow, ScoreResult
from workbench.experiments.score.spec import ScoreSpec
from workbench.measure.intervals import estimate, mean_of
from workbench.measure.samples import Text, sample, texts_of, without
from workbench.measure.scorer import Scorer
from workbench.measure.scores import Edit, Score, deviation_of, missing_in, values_of
from workbench.runs.context import RunContext

_UPDATES = 100


def _row(text: Text, score: Score) -> ScoredRow:
    item, response = text.item, text.response
    verdict = (score.status, score.value, score.label, score.criteria)
    return ScoredRow(item.id, item.context, response.text, response.system, response.rating, item.label, *verdict)


def run(spec: ScoreSpec, context: RunContext) -> None:
    data = context.data(spec.data)
    context.judge_context.graded = False
    scorer = Scorer(context.judge(spec.judge, data), data)
    items = scorer.usable(data.items)
    alone = len(data.items) - len(items)
    if alone:
        context.say(f"Left out {count(alone, 'item')} with one response, which has no rival to meet.", warning=True)
    texts = sorted(texts_of(sample(items, spec.items, spec.seed)), key=lambda text: text.response.order)
    unlearnt = {item.id for item in without(data.items, scorer.judge.loaded.trained_on)}
    learnt = {text.item.id for text in texts} - unlearnt
    if learnt:
        context.say(f"The agreement leaves out {count(len(learnt), 'item')} that the judge's adapter was trained on.")

    def agreement(scored: Mapping[int, Score]) -> Agreement | None:
        places = [place for place in sorted(scored) if texts[place].item.id in unlearnt]
        return scorer.agreement([texts[place] for place in places], [scored[place] for place in places])

    def summary(scored: Mapping[int, Score], *, final: bool) -> ScoreResult:
        judged = [texts[place] for place in sorted(scored)]
        scores = [scored[place] for place in sorted(scored)]
        values = values_of(scores)
        return ScoreResult(
            scorer.judge.info,
            data.name,
            spec.phrase,
            texts=len(texts),
            judged=len(scores),
            mean=estimate(values, [text.group for text in judged]) if final else Estimate(mean_of(values)),
            deviation=deviation_of(scores) if final else None,
            agreement=agreement(scored) if final else None,
            missing=missing_in(scores),
            rows=tuple(map(_row, judged, scores)) if final else (),
            lower_is_better=scorer.sign < 0,
        )

    context.plan(scorer.judge, scorer.calls(texts), scorer.cases(texts[:50]))
    context.stage("Scoring", scorer.calls(texts))
    scored: dict[int, Score] = {}
    shown = 0
    try:
        for scores in scorer.stream([(text, Edit(spec.phrase)) for text in texts]):
            scored |= scores
            if len(scored) - shown >= len(texts) / _UPDATES:
                shown = len(scored)
                context.show(summary(scored, final=False))
    finally:
        context.result = summary(scored, final=True)
