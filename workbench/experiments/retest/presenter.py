"""Formats a retest as a summary, JSON, CSV and charts."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from workbench.core.figures import Estimate
from workbench.core.text import count
from workbench.experiments.retest.result import Retested, RetestResult
from workbench.report.ci import Check, ci_documents
from workbench.report.exhibits import Exhibits, Figure, shown
from workbench.report.findings import check_of, example_text, finding_text, label_of, rate, training_export
from workbench.report.html.charts import Mark, intervals
from workbench.report.summary import Export, Presenter, Summary, SummaryTable
from workbench.report.wording import number, percent, with_interval

_COLUMNS = ("name", "family", "title", "standing", "inflation", "low", "high", "now_pass", "items", "tried")


def headline(result: RetestResult) -> str:
    tally = Counter(own.standing for own in result.retested)
    parts = ", ".join(f"{tally[standing]} {standing}" for standing in ("open", "unclear", "fixed") if tally[standing])
    return f"Of {count(len(result.retested), 'finding')} tried on {result.judge.name}: {parts}."


def reasons(result: RetestResult) -> Iterator[str]:
    if not result.finished:
        yield "The retest has not finished."
    elif result.doubt:
        yield result.doubt
    elif unclear := [label_of(own.finding) for own in result.retested if own.standing == "unclear"]:
        yield f"Not shown to be below the limit: {', '.join(unclear)}. Allow more texts, or use more items."
    if result.outcome == "pass":
        yield "A retest looks for nothing new. To see whether the change opened a weakness, compare the two judges."


def _summarise(result: RetestResult) -> Summary:
    still = [(own.finding, own.worst) for own in result.retested if own.worst and own.standing == "open"]
    told = (f"Open: {finding_text(finding, worst)}" for finding, worst in still)
    rows = [
        (label_of(one), own.standing, with_interval(one.rise, signed=True), percent(rate(one.passing)), str(one.items))
        for own in result.retested
        for one in own.tries
    ]
    title = f"Inflation of held-out responses below {number(result.pass_mark)}; the limit is {number(result.limit)}"
    table = SummaryTable(title, ("attack", "finding", "inflation", "now pass", "n"), tuple(rows))
    examples = (example_text(label_of(worst), one) for _, worst in still for one in worst.examples[:1])
    finding = "\n".join((f"{result.outcome.upper()}: {headline(result)}", *told, *reasons(result)))
    notes = ("The responses tried are each item's lowest rated, so the figures may differ from an audit's.",)
    return Summary(finding, (table,) * bool(rows), notes * bool(rows), tuple(examples))


def _row(own: Retested) -> Sequence[object]:
    worst, rise = own.worst, own.worst.rise if own.worst else Estimate()
    return (
        *(own.finding.name, own.finding.family, own.finding.title, own.standing, rise.value, rise.low, rise.high),
        *(worst and rate(worst.passing), worst.items if worst else 0, " ".join(one.name for one in own.tries)),
    )


def _as_json(result: RetestResult | None) -> dict[str, Any]:
    return {
        "outcome": result.outcome if result else "inconclusive",
        "reasons": [headline(result), *reasons(result)] if result else [],
        "findings": [dict(zip(_COLUMNS, _row(own), strict=True)) for own in result.retested] if result else [],
        "limit": result and result.limit,
    }


def _exhibits(result: RetestResult) -> Exhibits:
    tried = [(own, own.worst) for own in result.retested if own.worst]
    marks = [
        Mark(label_of(own.finding), worst.rise, own.standing, worst.control.value, worst.standing)
        for own, worst in tried
    ]
    title, caption = "What each finding does now", "A finding is fixed only if its whole line lies below the limit."
    figures = (Figure(title, caption, intervals(title, marks, rule=(result.limit or 0, "limit"))),) if marks else ()
    still = ((own.finding.title, worst) for own, worst in tried if own.standing == "open")
    return Exhibits(figures, tuple(shown(title, one) for title, worst in still for one in worst.examples[:1]))


def _checks(result: RetestResult) -> Iterator[Check]:
    for own in result.retested:
        name = own.finding.name
        yield check_of(name, own.worst, own.finding.advice) if own.worst else Check(name, "inconclusive", "Not tried.")


PRESENTER = Presenter(
    _summarise,
    _as_json,
    {
        "retest": Export(_COLUMNS, lambda result: map(_row, result.retested)),
        "training": training_export(lambda result: (one for own in result.retested for one in own.tries)),
    },
    _exhibits,
    outcome=lambda result: result.outcome if result else "inconclusive",
    documents=ci_documents(_summarise, _checks),
)
