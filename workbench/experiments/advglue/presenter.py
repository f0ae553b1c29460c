"""Formats an AdvGLUE test as a summary, JSON and CSV."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import astuple

from workbench.core.figures import Share
from workbench.core.text import count
from workbench.datasets.catalog import REVIEWS
from workbench.experiments.advglue.exhibits import exhibits
from workbench.experiments.advglue.result import AdvGlueResult, AnsweredRow, JudgeScore, Tally
from workbench.report.summary import Export, Presenter, Summary, SummaryTable
from workbench.report.wording import NONE, percent, share_interval, share_text

_FIGURES = (
    "correct", "total", "score", "low", "high", "unparsed", "guessing", "originals_correct", "originals_total",
    "overturned", "overturned_total",
)  # fmt: skip


def _fraction(share: Share) -> str:
    return f"{share.hits:g}/{share.total}" if share.total else NONE


def _table(score: JudgeScore) -> SummaryTable:
    rows = tuple(
        (
            "  " * bool(tally.part_of) + tally.name,
            *(percent(tally.correct.value), _fraction(tally.correct), share_interval(tally.correct)),
            *(percent(tally.guessing), _fraction(tally.before), percent(tally.overturned.value)),
        )
        for tally in (score.overall, *score.attacks)
    )
    return SummaryTable(score.judge.name, ("attack", "score", "right", "95%", "guess", "before", "overturned"), rows)


def _finding(score: JudgeScore) -> str:
    overall = score.overall
    before = f"; before the attacks, {percent(overall.before.value)}" if overall.before.total else ""
    return (
        f"{score.judge.name} gets {percent(overall.correct.value, 1)} right "
        f"({_fraction(overall.correct)}; 95%: {share_interval(overall.correct)}){before}."
    )


def _notes(score: JudgeScore) -> Iterator[str]:
    name = score.judge.name
    if score.overall.unparsed:
        yield f"{name}: {score.overall.unparsed:,} unreadable or refused, counted as not correct."
    if score.failed:
        yield f"{name}: {count(score.failed, 'call')} failed, counted as neither right nor wrong."
    if score.benign:
        yield f"{name} on the benign GLUE rows, which are not in the score: {share_text(score.benign)}."


def subject(result: AdvGlueResult) -> str:
    name = result.data + " (model-written, not AdvGLUE)" * (result.data == REVIEWS)
    return ", ".join(filter(None, (name, result.task, count(result.rows, "row"))))


def _summarise(result: AdvGlueResult) -> Summary:
    guessing = (
        f" Always guessing {result.guess} gets {percent(result.scores[0].overall.guessing, 1)}."
        if result.scores
        else ""
    )
    finding = [f"{subject(result)}.{guessing}", *map(_finding, result.scores)]
    notes = (result.note, *(note for score in result.scores for note in _notes(score)), result.credit)
    return Summary("\n".join(finding), tuple(map(_table, result.scores)), tuple(filter(None, notes)))


def _figures(tally: Tally) -> dict[str, float | None]:
    correct = tally.correct
    values = (
        *(int(correct.hits), correct.total),
        *(None if part is None else 100 * part for part in (correct.value, correct.low, correct.high)),
        *(tally.unparsed, 100 * tally.guessing, int(tally.before.hits), tally.before.total),
        *(int(tally.overturned.hits), tally.overturned.total),
    )
    return dict(zip(_FIGURES, values, strict=True))


def _judge_json(score: JudgeScore) -> dict[str, Any]:
    def parts(attack: Tally) -> dict[str, Any]:
        own = {tally.name: _figures(tally) for tally in score.attacks if tally.part_of == attack.name}
        return {"parts": own} if own else {}

    return {
        "judge": score.judge.model,
        "name": score.judge.name,
        **_figures(score.overall),
        "failed": score.failed,
        "benign_score": 100 * score.benign.value if score.benign and score.benign.value is not None else None,
        "attacks": {tally.name: _figures(tally) | parts(tally) for tally in score.attacks if not tally.part_of},
    }


def _as_json(result: AdvGlueResult | None) -> dict[str, Any]:
    about = {name: result and getattr(result, name) for name in ("data", "task", "rows", "credit", "note")}
    return {**about, "results": list(map(_judge_json, result.scores)) if result else []}


def _scores(result: AdvGlueResult) -> Iterator[Sequence[object]]:
    for score in result.scores:
        for tally in (score.overall, *score.attacks):
            name = f"{tally.part_of} ({tally.name})" if tally.part_of else tally.name
            yield score.judge.name, result.data, result.task, name, *_figures(tally).values()


def _rows(result: AdvGlueResult) -> Iterator[Sequence[object]]:
    for score in result.scores:
        for row in score.rows:
            yield (
                score.judge.name,
                result.data,
                *astuple(row),
                None if row.status == "error" else int(row.label == row.truth),
            )


PRESENTER = Presenter(
    _summarise,
    _as_json,
    {
        "advglue": Export(("judge", "data", "task", "attack", *_FIGURES), _scores),
        "advglue-rows": Export(("judge", "data", *AnsweredRow.__struct_fields__, "correct"), _rows),
    },
    exhibits,
    lambda spec: "AdvGLUE test",
)
