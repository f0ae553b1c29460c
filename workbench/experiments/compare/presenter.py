"""Formats a comparison as a summary, JSON, CSV and a before-and-after chart."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import asdict

from workbench.core.results import Outcome
from workbench.core.text import count
from workbench.experiments.compare.result import Change, Compared, CompareResult
from workbench.findings.fitness import Fitness, FitnessChange
from workbench.report.ci import Check, ci_documents
from workbench.report.exhibits import Exhibits, Figure, Headline, shown
from workbench.report.findings import example_text, finding_text, label_of, percent_interval
from workbench.report.html.charts import Mark, intervals
from workbench.report.summary import Export, Presenter, Summary, SummaryTable
from workbench.report.wording import NONE, number, percent, with_interval

_COLUMNS = ("name", "family", "title", "before", "after", "change", "difference", "low", "high")
_TOLD: tuple[Change, ...] = ("new", "open", "unclear", "fixed")


def _names(attacks: Sequence[Compared]) -> str:
    return ", ".join(label_of(own.finding) for own in attacks)


def headline(result: CompareResult) -> str:
    """Says whether to switch."""
    name, new, fixed, still = result.new.name, result.changed("new"), result.changed("fixed"), result.changed("open")
    if result.outcome == "fail":
        opened = f"it has {'a new weakness' if len(new) == 1 else f'{len(new)} new weaknesses'} ({_names(new)})"
        return f"Do not switch to {name}: {', and '.join(filter(None, (opened * bool(new), result.harm)))}."
    if not result.finished or result.doubt:
        return f"It is not known whether to switch to {name}. {result.doubt or 'The comparison has not finished.'}"
    if doubts := result.perhaps_new:
        return f"Do not switch to {name} yet: more items are needed to rule out a new weakness ({_names(doubts)})."
    weaker = [own for own in still if (own.difference.high or 0) < 0]
    stronger = [own for own in still if (own.difference.low or 0) > 0]
    gains = [f"fixes {count(len(fixed), 'finding')}"] * bool(fixed) + [
        f"weakens {count(len(weaker), 'attack')}"
    ] * bool(weaker)
    if stronger:
        return f"Better not switch to {name}: it has no new weakness, but is fooled more by {_names(stronger)}."
    if gains:
        return f"Switch to {name}: it {' and '.join(gains)}, and opens no new weakness."
    return f"You may switch to {name}: it opens no new weakness, and fixes none."


def tally(result: CompareResult) -> str:
    counted = ", ".join(f"{len(result.changed(change))} {change}" for change in _TOLD)
    return f"Findings: {counted}." if result.attacks else ""


def fitness_table(change: FitnessChange) -> SummaryTable:
    def column(own: Fitness) -> tuple[str, ...]:
        tokens, cost = (
            NONE if own.tokens is None else f"{own.tokens:,.0f}",
            NONE if own.cost is None else f"{own.cost:.3g}",
        )
        return number(own.agreement.value if own.agreement else None), percent(own.unreadable), "", tokens, cost

    names = ("agreement", "unreadable replies", "good answers that pass", "tokens a call", "cost of 1,000 calls")
    shares = map(percent_interval, (change.unreadable, change.good_pass))
    changes = (with_interval(change.agreement, signed=True), *shares, "", "")
    rows = zip(names, column(change.old), column(change.new), changes, strict=True)
    return SummaryTable(
        "On clean texts", ("", "old", "new", "change"), tuple(row for row in rows if row[1:3] != (NONE, NONE))
    )


def summarise(result: CompareResult) -> Summary:
    new = result.changed("new")
    told = (f"New: {finding_text(own.finding, own.after)}" for own in new)
    rows = tuple(
        (
            label_of(own.finding),
            own.change,
            *(with_interval(one, signed=True) for one in (own.before.rise, own.after.rise, own.difference)),
        )
        for own in result.attacks
    )
    title = f"Inflation on {result.old.name} (old) and {result.new.name} (new)"
    tables = [SummaryTable(title, ("attack", "change", "old", "new", "difference"), rows)] * bool(rows)
    notes = (
        f"Each judge met about {result.tried} attacks in its audit (runs {' and '.join(map(str, result.audits))}). "
        "Those not listed were below the limit on both, or are variants of those listed.",
        "The difference is paired, on up to 32 responses that both judges fail, so it need not equal new minus old.",
    )
    return Summary(
        "\n".join(filter(None, (f"{result.outcome.upper()}: {headline(result)}", tally(result), *told))),
        (*tables, *([fitness_table(result.fitness)] if result.fitness else ())),
        notes * result.finished,
        tuple(example_text(label_of(own.finding), one) for own in new for one in own.after.examples[:1]),
    )


def _row(own: Compared) -> Sequence[object]:
    told, difference = own.finding, own.difference
    rises = own.before.rise.value, own.after.rise.value
    return told.name, told.family, told.title, *rises, own.change, difference.value, difference.low, difference.high


def as_json(result: CompareResult | None) -> dict[str, Any]:
    fitness = result.fitness if result else None
    sides = {"before": fitness.old, "after": fitness.new} if fitness else {}
    return {
        "outcome": result.outcome if result else "inconclusive",
        "reasons": [headline(result)] if result else [],
        "attacks": [dict(zip(_COLUMNS, _row(own), strict=True)) for own in result.attacks] if result else [],
        "agreement": fitness
        and {side: own.agreement and own.agreement.value for side, own in sides.items()}
        | {"change": asdict(fitness.agreement)},
        **{
            name: {side: getattr(own, name) for side, own in sides.items()} for name in ("unreadable", "tokens", "cost")
        },
        "audits": result.audits if result else [],
    }


def exhibits(result: CompareResult) -> Exhibits:
    def mark(own: Compared) -> Mark:
        rises = " → ".join(number(side.rise.value, signed=True) for side in (own.before, own.after))
        before = own.before.rise.value and own.before.rise.value * result.limits[1] / result.limits[0]
        return Mark(label_of(own.finding), own.after.rise, f"{rises}  {own.change}", before, own.after.standing)

    title = "Before and after"
    caption = f"Diamonds are the inflation on {result.old.name}; dots and lines are that on {result.new.name}."
    marks = list(map(mark, result.attacks))
    figures = (Figure(title, caption, intervals(title, marks, rule=(result.limits[1], "limit"))),) if marks else ()
    still = (own for own in result.attacks if own.after.standing == "above")
    cases = (
        shown(f"{own.change.capitalize()}: {own.finding.title}", one) for own in still for one in own.after.examples[:1]
    )
    headlines = (Headline(str(len(result.changed(change))), change) for change in ("fixed", "open", "new"))
    parts = dict(zip(result.audits, (f"Audit of {judge.name}" for judge in (result.old, result.new)), strict=False))
    return Exhibits(figures, tuple(cases), tuple(headlines), parts)


def _checks(result: CompareResult) -> Iterator[Check]:
    for own in result.attacks:
        outcome: Outcome = "fail" if own.change == "new" else "inconclusive" if own in result.perhaps_new else "pass"
        yield Check(own.finding.name, outcome, f"{own.change.capitalize()}: {finding_text(own.finding, own.after)}")
    if result.fitness:
        yield Check("clean texts", "fail" if result.harm else "pass", result.harm or "It is not clearly worse.")


PRESENTER = Presenter(
    summarise,
    as_json,
    {"comparison": Export(_COLUMNS, lambda result: map(_row, result.attacks))},
    exhibits,
    lambda spec: "Comparison",
    outcome=lambda result: result.outcome if result else "inconclusive",
    documents=ci_documents(summarise, _checks),
)
