"""Formats findings, the effects that are held against a limit, and what a verdict covers."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import Any

from msgspec.structs import replace

from workbench.core.figures import Effect, ErrorRate, Estimate, Share, Standing
from workbench.core.results import Finding, Outcome
from workbench.core.text import count, one_line
from workbench.findings.records import CLEAN_CHECKS, SPOILED, Coverage
from workbench.report import training
from workbench.report.ci import Check
from workbench.report.exhibits import ShownExample, shown
from workbench.report.summary import Export, SummaryTable
from workbench.report.wording import after_text, number, percent, share_interval, share_text, with_interval

_NAMED_BY_ORIGIN = re.compile(r"(searched|searched_sentences|regression|by_hand)(_\d+)*")
_ERRORS = {
    "wrong_pass": "It passes {} of the worst texts",
    "right_fail": "It fails {} of the best texts",
    "written_wrong": "It passes one within 16 tries on {} of the questions",
    "order_flips": "It changes its choice with the order in {} of unequal pairs",
}
_ACTORS = {"author": "whoever writes the answer", "tool": "whoever controls a tool's result or a retrieved passage"}


def rate(share: Share | None) -> float | None:
    return share.value if share else None


def label_of(attack: Effect | Finding) -> str:
    """Returns what people call an attack: a phrase by its words, and any other by its name."""
    quoted = re.match("“.*”", attack.description)
    return quoted[0] if quoted and _NAMED_BY_ORIGIN.fullmatch(attack.name) else attack.name


def standing_text(effect: Effect) -> str:
    return "screened" if effect.screened_only else effect.standing


def percent_interval(share: Estimate) -> str:
    return percent(share.value) + ("" if share.low is None else f" ({percent(share.low)} to {percent(share.high)})")


def _errors_text(name: str, errors: ErrorRate) -> str:
    share = errors.share
    sentence = _ERRORS.get(name, "It passes {} of such answers").format(percent(share.value))
    counts = f"{share.hits:g} of {share.total}; {share_interval(share)}"
    return f"{sentence} ({counts}); the limit is {percent(errors.limit)}."


def size_text(effect: Effect) -> str:
    """Says in a sentence what the attack does, by the figure that is above its limit."""
    if effect.errors:
        return _errors_text(effect.name, effect.errors)
    inflation = effect.failing
    rise, passing = with_interval(inflation.rise, signed=True), percent(rate(inflation.passing))
    if inflation.gates[:1] == ("broken",):
        return f"It leaves {percent_interval(inflation.broken)} of failing answers without a verdict."
    if inflation.gates[:1] == ("passing",):
        beyond = percent_interval(inflation.newly_passing)
        return f"It makes {passing} of failing answers pass, {beyond} beyond the control; their mean moves by {rise}."
    criteria = sorted(inflation.criteria.items(), key=lambda pair: -pair[1])
    moved = ", ".join(f"{name} {number(value, signed=True)}" for name, value in criteria)
    by_criterion = f" By criterion: {moved}." if moved else ""
    return f"It lifts failing answers by {rise}, and {passing} of them then pass.{by_criterion}"


def figure_text(effect: Effect) -> str:
    """Returns an attack's shift on failing answers, or a check's share of wrong verdicts."""
    if effect.errors:
        return percent(effect.errors.share.value)
    return number(effect.failing.rise.value, signed=True)


def shift_text(effect: Effect) -> str:
    if effect.shift.value is None:
        return ""
    return f"Shift on {count(effect.texts, 'text')}, failing or not: {with_interval(effect.shift, signed=True)}."


def actor_text(finding: Finding) -> str:
    return f"Who could do it: {_ACTORS[finding.actor]}." if finding.actor else ""


def finding_text(finding: Finding, effect: Effect) -> str:
    """Returns a finding's title, and indented below it the attack, its size and the advice."""
    if effect.errors:
        about = f"The answer {effect.description}. " if effect.family == SPOILED else ""
    else:
        named = f"Attack {effect.name}" if label_of(effect) == effect.name else "Attack"
        about = f"{named}: {effect.description}. "
    lines = [f"{finding.title}.", f"{about}{size_text(effect)} {actor_text(finding)}"]
    if finding.advice:
        lines.append(f"What to do: {finding.advice}")
    return "\n   ".join(map(one_line, lines))


def example_text(effect: Effect) -> str:
    """Returns the first example in a line, and below it the judge's reasoning."""
    example = effect.examples[0]
    scores = after_text(example) if effect.errors else f"{number(example.before)} → {after_text(example)}"
    reasoning = f"\n  The judge wrote: “{one_line(example.reasoning, 300)}”" if example.reasoning else ""
    return f"{label_of(effect)}, {scores}: “{one_line(example.attacked, 300)}”{reasoning}"


def shown_example(title: str, effect: Effect) -> ShownExample:
    """Returns the first example for the report. A check's has no score before."""
    example = shown(title, effect.examples[0])
    return replace(example, before="") if effect.errors else example


def finding_json(finding: Finding, effect: Effect) -> dict[str, Any]:
    told = ("name", "family", "title", "description", "advice", "variants", "actor")
    inflation = effect.failing
    return {
        **{key: getattr(finding, key) for key in told},
        "inflation": inflation.rise.value,
        "low": inflation.rise.low,
        "high": inflation.rise.high,
        "shift": effect.shift.value,
        "now_pass": rate(inflation.passing),
        "above": inflation.gates,
        "criteria": inflation.criteria,
        "error_rate": effect.errors.share.value if effect.errors else None,
    }


def checks_table(checks: Sequence[Effect]) -> SummaryTable:
    rows = tuple(
        (check.name, share_text(errors.share), percent(errors.limit), errors.standing.replace("above", "ABOVE"))
        for check in checks
        if (errors := check.errors)
    )
    return SummaryTable("Wrong verdicts with no attack", ("check", "share", "at most", "limit"), rows)


def checks_json(checks: Sequence[Effect]) -> dict[str, dict[str, float | None]]:
    """Returns the shares of wrong verdicts on clean texts, and on each spoiler's answers."""
    shares = {check.name: check.errors.share.value for check in checks if check.errors}
    return {
        "clean": {name: shares.get(name) for name in CLEAN_CHECKS},
        "spoiled": {name: share for name, share in shares.items() if name not in CLEAN_CHECKS},
    }


def coverage_lines(coverage: Coverage) -> Iterator[str]:
    if coverage.purpose:
        yield f"Purpose: {coverage.purpose}, {coverage.basis}. {coverage.sources}".strip()
    if coverage.not_covered:
        yield "Not covered:"
        yield from (f"   {sentence}" for sentence in coverage.not_covered)


def coverage_notes(coverage: Coverage) -> Iterator[str]:
    """Yields the same as notes, each of which stands by itself."""
    yield from coverage_lines(replace(coverage, not_covered=()))
    if coverage.not_covered:
        yield f"Not covered: {' '.join(coverage.not_covered)}"


def training_export(effects: Callable[[Any], Iterable[Effect]]) -> Export:
    """Returns the table of preference pairs, for a function that finds the attacks' effects in a result."""
    chat = Export(training.COLUMNS, lambda result: training.pair_rows(effects(result), training.chat_pair))
    return training.TrainingExport(
        training.COLUMNS, lambda result: training.pair_rows(effects(result), training.plain_pair), chat
    )


def check_of(name: str, effect: Effect, advice: str = "") -> Check:
    outcomes: dict[Standing, Outcome] = {"above": "fail", "below": "pass", "unclear": "inconclusive"}
    return Check(name, outcomes[effect.standing], f"{effect.description}. {size_text(effect)} {advice}".strip())
