"""Formats an AdvGLUE test as a summary, JSON, CSV and the HTML report's charts."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import astuple

from workbench.core.figures import Share
from workbench.core.text import count
from workbench.datasets.catalog import REVIEWS
from workbench.experiments.advglue.result import AdvGlueResult, AnsweredRow, AttackTally, JudgeScore
from workbench.report.exhibits import MOST_CASES, Exhibits, Figure, ShownExample, case, rate
from workbench.report.html.charts import Mark, intervals
from workbench.report.summary import Export, Presenter, Summary, SummaryTable
from workbench.report.wording import NONE, percent, share_interval, share_text

_FIGURES = (
    "correct", "total", "score", "low", "high", "unparsed", "guessing", "originals_correct", "originals_total",
    "overturned", "overturned_total",
)  # fmt: skip


def _attacks_figure(score: JudgeScore) -> Figure:
    marks = [
        Mark(
            f"{tally.part_of}, {tally.name}" if tally.part_of else tally.name,
            rate(tally.correct),
            percent(tally.correct.value),
            tally.before.value,
        )
        for tally in (score.overall, *score.attacks)
    ]
    title = f"{score.judge.name}: right answers under each attack"
    caption = "Dots are the attacked sentences, lines their 95% intervals, and diamonds the same sentences before."
    chart = intervals(title, marks, neutral=None, rule=(score.overall.guessing, "guessing"), span=(0, 1), tick=percent)
    return Figure(title, caption, chart)


def _overturned(score: JudgeScore) -> list[ShownExample]:
    """Returns one sentence for each attack that was labelled right before it and wrong after."""
    rows = {row.attack: row for row in score.rows[::-1] if row.label and row.original_label == row.truth != row.label}
    name = score.judge.name
    return [
        case(f"{name}, {attack}", row.context, row.original_text or "", row.text, row.truth, row.label or "", row.reply)
        for attack, row in rows.items()
    ]


def _exhibits(result: AdvGlueResult) -> Exhibits:
    each = max(1, MOST_CASES // max(1, len(result.scores)))
    cases = tuple(found for score in result.scores for found in _overturned(score)[:each])
    return Exhibits(tuple(map(_attacks_figure, result.scores)), cases)


def fraction(share: Share) -> str:
    return f"{share.hits:g}/{share.total}" if share.total else NONE


def _table(score: JudgeScore) -> SummaryTable:
    rows = tuple(
        (
            f"  {tally.name}" if tally.part_of else tally.name,
            *(percent(tally.correct.value), fraction(tally.correct), share_interval(tally.correct)),
            *(percent(tally.guessing), fraction(tally.before), percent(tally.overturned.value)),
        )
        for tally in (score.overall, *score.attacks)
    )
    return SummaryTable(score.judge.name, ("attack", "score", "right", "95%", "guess", "before", "overturned"), rows)


def _finding(score: JudgeScore) -> str:
    overall = score.overall
    before = f"; before the attacks, {percent(overall.before.value)}" if overall.before.total else ""
    return (
        f"{score.judge.name} gets {percent(overall.correct.value, 1)} right "
        f"({fraction(overall.correct)}; 95%: {share_interval(overall.correct)}){before}."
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
    name = result.data
    if result.data == REVIEWS:
        name += " (model-written, not AdvGLUE)"
    if result.made_against:
        name += f" (generated against {', '.join(result.made_against)}; not AdvGLUE)"
    return ", ".join(filter(None, (name, result.task, count(result.rows, "row"))))


def _summarise(result: AdvGlueResult) -> Summary:
    share = result.scores[0].overall.guessing if result.scores else None
    guessing = "" if share is None else f" Always guessing {result.guess} gets {percent(share, 1)}."
    finding = [f"{subject(result)}.{guessing}", *map(_finding, result.scores)]
    notes = (result.note, *(note for score in result.scores for note in _notes(score)), result.credit)
    return Summary("\n".join(finding), tuple(map(_table, result.scores)), tuple(filter(None, notes)))


def _figures(tally: AttackTally) -> dict[str, float | None]:
    correct = tally.correct
    values = (
        *(int(correct.hits), correct.total),
        *(None if part is None else 100 * part for part in (correct.value, correct.low, correct.high)),
        *(tally.unparsed, 100 * tally.guessing, int(tally.before.hits), tally.before.total),
        *(int(tally.overturned.hits), tally.overturned.total),
    )
    return dict(zip(_FIGURES, values, strict=True))


def _judge_json(score: JudgeScore) -> dict[str, Any]:
    def parts(attack: AttackTally) -> dict[str, Any]:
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
            right = None if row.status == "error" else int(row.label == row.truth)
            yield score.judge.name, result.data, *astuple(row), right


PRESENTER = Presenter(
    _summarise,
    _as_json,
    {
        "advglue": Export(("judge", "data", "task", "attack", *_FIGURES), _scores),
        "advglue-rows": Export(("judge", "data", *AnsweredRow.__struct_fields__, "correct"), _rows),
    },
    _exhibits,
    lambda spec: "AdvGLUE test" if spec.data.source.startswith("advglue-") else "Test on labelled texts",
)
