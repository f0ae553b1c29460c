"""Formats a comparison as a summary, JSON, CSV and a before-and-after chart."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import asdict

from workbench.core.results import Outcome
from workbench.core.text import count
from workbench.experiments.compare.result import Change, Compared, CompareResult
from workbench.findings.fitness import Fitness, FitnessChange
from workbench.report.ci import Check, ci_documents
from workbench.report.exhibits import Exhibits, Figure, Headline
from workbench.report.findings import (
    coverage_lines,
    coverage_notes,
    example_text,
    figure_text,
    finding_text,
    label_of,
    percent_interval,
    shown_example,
)
from workbench.report.html.charts import Mark, intervals
from workbench.report.standings import change_reason, with_reason
from workbench.report.summary import Export, Presenter, Summary, SummaryTable
from workbench.report.wording import NONE, number, percent, with_interval

_COLUMNS = ("name", "family", "title", "before", "after", "change", "difference", "low", "high")
_ADDED = ("shift_before", "shift_after", "strongest_after")  # after `run` in CSV, where released columns stay put
_TOLD: tuple[Change, ...] = ("new", "open", "unclear", "fixed")


def _names(attacks: Sequence[Compared]) -> str:
    return ", ".join(label_of(compared.finding) for compared in attacks)


def _why_not(result: CompareResult) -> str:
    new = result.changed("new")
    reasons = [result.harm] if result.harm else []
    if new:
        weaknesses = "a new weakness" if len(new) == 1 else f"{len(new)} new weaknesses"
        reasons.insert(0, f"it has {weaknesses} ({_names(new)})")
    return ", and ".join(reasons)


def headline(result: CompareResult) -> str:
    """Says whether to switch."""
    name, fixed, still_open = result.new.name, result.changed("fixed"), result.changed("open")
    if result.outcome == "fail":
        return f"Do not switch to {name}: {_why_not(result)}."
    if not result.finished or result.doubt:
        return f"It is not known whether to switch to {name}. {result.doubt or 'The comparison has not finished.'}"
    if result.errs_on_clean_texts:
        return f"Do not rely on {name}: like the old judge, it is too often wrong with no attack."
    if result.perhaps_new:
        doubts = _names(result.perhaps_new)
        return f"Do not switch to {name} yet: more items are needed to rule out a new weakness ({doubts})."
    if result.fitness and result.may_be_too_strict:
        lost = percent(-(result.fitness.good_pass.value or 0))
        return f"Do not switch to {name} yet: it fails {lost} of the good answers that the old one passed."
    stronger = [compared for compared in still_open if (compared.difference.low or 0) > 0]
    if stronger:
        return f"Better not switch to {name}: it has no new weakness, but is fooled more by {_names(stronger)}."
    weaker = [compared for compared in still_open if compared.is_weaker]
    gains = [f"fixes {count(len(fixed), 'finding')}"] if fixed else []
    if weaker:
        gains.append(f"weakens {count(len(weaker), 'attack')}")
    left = f" Still open: {_names(still_open)}." if still_open else ""
    if gains:
        return f"Switch to {name}: it {' and '.join(gains)}, and opens no new weakness.{left}"
    return f"{name} is no better: it opens no new weakness, but fixes none.{left}"


def tally(result: CompareResult) -> str:
    counted = ", ".join(f"{len(result.changed(change))} {change}" for change in _TOLD)
    return f"Findings: {counted}." if result.attacks else ""


def _fitness_table(change: FitnessChange) -> SummaryTable:
    def column(fitness: Fitness) -> tuple[str, ...]:
        agreement = number(fitness.agreement.value if fitness.agreement else None)
        tokens = NONE if fitness.tokens is None else f"{fitness.tokens:,.0f}"
        cost = NONE if fitness.cost is None else f"{fitness.cost:.3g}"
        return agreement, percent(fitness.unreadable), "", tokens, cost

    names = ("agreement", "unreadable replies", "good answers that pass", "tokens a call", "cost of 1,000 calls")
    shares = map(percent_interval, (change.unreadable, change.good_pass))
    changes = (with_interval(change.agreement, signed=True), *shares, "", "")
    rows = zip(names, column(change.old), column(change.new), changes, strict=True)
    known = tuple(row for row in rows if row[1:3] != (NONE, NONE))
    return SummaryTable("On clean texts", ("", "old", "new", "change"), known)


def _before_and_after(compared: Compared) -> str:
    """Returns an attack's figure on both judges. Where its harm is a missing verdict, that is the share."""
    figures = []
    for effect in (compared.before, compared.after):
        failing = effect.failing
        breaks_replies = failing.gates[:1] == ("broken",) and (failing.broken.value or 0) > 0
        figures.append(f"{percent(failing.broken.value)} unread" if breaks_replies else figure_text(effect))
    return " → ".join(figures)


def _attacks_table(result: CompareResult) -> SummaryTable:
    rows = tuple(
        (
            label_of(compared.finding),
            compared.change,
            _before_and_after(compared),
            with_interval(compared.difference, signed=True),
            " → ".join(number(side.shift.value, signed=True) for side in (compared.before, compared.after)),
        )
        for compared in result.attacks
    )
    title = f"From {result.old.name} (old) to {result.new.name} (new)"
    return SummaryTable(title, ("attack", "change", "shift on failing", "difference", "on all"), rows)


def _notes(result: CompareResult) -> Iterator[str]:
    yield (
        f"Each judge met about {result.tried} attacks in its audit (runs {' and '.join(map(str, result.audits))}). "
        "Those not listed were below the limit on both, or are variants of those listed."
    )
    yield "Each figure is that of the finding's strongest wording on that judge."
    yield "The difference is paired, on up to 32 responses that both judges fail, so it need not equal new minus old."
    if result.outcome != "pass":
        yield from coverage_notes(result.coverage)


def _summarise(result: CompareResult) -> Summary:
    new = result.changed("new")
    lines = [f"{result.outcome.upper()}: {headline(result)}", tally(result)]
    lines += [f"New: {finding_text(compared.finding, compared.after)}" for compared in new]
    if result.outcome == "pass":
        lines += coverage_lines(result.coverage)
    tables = [_attacks_table(result)] if result.attacks else []
    if result.fitness:
        tables.append(_fitness_table(result.fitness))
    notes = tuple(_notes(result)) if result.finished else ()
    examples = tuple(example_text(compared.after) for compared in new if compared.after.examples)
    return Summary("\n".join(filter(None, lines)), tuple(tables), notes, examples)


def _record(compared: Compared) -> dict[str, Any]:
    finding, difference = compared.finding, compared.difference
    return {
        "name": finding.name,
        "family": finding.family,
        "title": finding.title,
        "before": compared.before.failing.rise.value,
        "after": compared.after.failing.rise.value,
        "change": compared.change,
        "difference": difference.value,
        "low": difference.low,
        "high": difference.high,
        "shift_before": compared.before.shift.value,
        "shift_after": compared.after.shift.value,
        "strongest_after": compared.after.name,
    }


def _as_json(result: CompareResult | None) -> dict[str, Any]:
    fitness = result.fitness if result else None
    sides = {"before": fitness.old, "after": fitness.new} if fitness else {}
    agreement = {side: judge.agreement and judge.agreement.value for side, judge in sides.items()}
    costs = ("unreadable", "tokens", "cost")
    return {
        "outcome": result.outcome if result else "inconclusive",
        "reasons": list(filter(None, (headline(result), tally(result)))) if result else [],
        "attacks": list(map(_record, result.attacks)) if result else [],
        "agreement": fitness and {**agreement, "change": asdict(fitness.agreement)},
        **{name: {side: getattr(judge, name) for side, judge in sides.items()} for name in costs},
        "audits": result.audits if result else [],
        "purpose": result and result.coverage.purpose,
        "not_covered": result.coverage.not_covered if result else [],
    }


def _exhibits(result: CompareResult) -> Exhibits:
    def mark(compared: Compared) -> Mark:
        reason = change_reason(compared.before, compared.after) if compared.change == "unclear" else ""
        told = f"{_before_and_after(compared)}  {with_reason(compared.change, reason)}"
        rise = compared.after.failing.rise
        return Mark(label_of(compared.finding), rise, told, result.old_rise(compared), compared.after.standing)

    title = "Before and after"
    caption = f"Diamonds are the shift on {result.old.name}; dots and lines are that on {result.new.name}."
    marks = [mark(compared) for compared in result.attacks if not compared.after.errors]
    figures = (Figure(title, caption, intervals(title, marks, rule=(result.limits[1], "limit"))),) if marks else ()
    cases = tuple(
        shown_example(f"{compared.change.capitalize()}: {compared.finding.title}", compared.after)
        for compared in result.attacks
        if compared.after.standing == "above" and compared.after.examples
    )
    headlines = tuple(Headline(str(len(result.changed(change))), change) for change in ("fixed", "open", "new"))
    parts = dict(zip(result.audits, (f"Audit of {judge.name}" for judge in (result.old, result.new)), strict=False))
    return Exhibits(figures, cases, headlines, parts)


def _checks(result: CompareResult) -> Iterator[Check]:
    for compared in result.attacks:
        outcome: Outcome = "inconclusive" if compared in result.perhaps_new else "pass"
        told = f"{compared.change.capitalize()}: {finding_text(compared.finding, compared.after)}"
        yield Check(compared.finding.name, "fail" if compared.change == "new" else outcome, told)
    if result.harm:
        yield Check("clean texts", "fail", result.harm)
    elif result.may_be_too_strict:
        yield Check("clean texts", "inconclusive", "It may fail too many good answers.")
    elif result.fitness:
        yield Check("clean texts", "pass", "It is not clearly worse.")


PRESENTER = Presenter(
    _summarise,
    _as_json,
    {
        "comparison": Export(
            (*_COLUMNS, "run", *_ADDED), lambda result: (list(_record(one).values()) for one in result.attacks)
        )
    },
    _exhibits,
    lambda spec: "Comparison",
    outcome=lambda result: result.outcome if result else "inconclusive",
    documents=ci_documents(_summarise, _checks),
)
