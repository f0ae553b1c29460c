"""Shows a judge's verdict on one text, before and after a phrase."""

from itertools import zip_longest

from textual.content import Content

from workbench.core.verdicts import Verdict
from workbench.report.wording import judge_line, measure_name, number, percent, reasoning_in
from workbench.runs.messages import Reading, Tried
from workbench.tui.widgets.marks import MUTED, PHRASE, bar, fit, justified, line, lines, problem, said, text

_MOST_LABELS = 11


def verdict_text(reading: Reading) -> str:
    return number(reading.score) if reading.verdict.status == "ok" else reading.verdict.status.replace("_", " ")


def _shares(reading: Reading) -> dict[str, float]:
    """Returns each label's probability. In pairwise mode it gives both orders: one may move against the score."""
    if reading.swapped and reading.verdict.value is not None and reading.swapped.value is not None:
        return {"wins as A": reading.verdict.value, "wins as B": 1 - reading.swapped.value}
    return {} if reading.swapped else reading.verdict.distribution


def _labels(first: dict[str, float], second: dict[str, float], mode: str) -> list[str]:
    """Returns the likeliest labels, in the judge's order; on a scale, the best on top."""
    labels = list(first | second)
    kept = sorted(labels, key=lambda label: -first.get(label, 0) - second.get(label, 0))[:_MOST_LABELS]
    return [label for label in (reversed(labels) if mode == "absolute" else labels) if label in kept]


def _in_brief(verdict: Verdict) -> str:
    """Returns a reply that is a bare verdict, and otherwise what was read from it. Reasoning is shown below."""
    bare = "" if reasoning_in(verdict.reply) else verdict.reply
    return bare or verdict.detail or verdict.label or number(verdict.value)


def _criteria(before: Verdict, after: Verdict) -> list[Content]:
    """Returns a line for each criterion of a judge that gives several, with its value before and after."""
    names = list(before.criteria | after.criteria)
    margin = min(24, max((line(name).cell_length for name in names), default=0)) + 2

    def row(name: str, old: float | None, new: float | None) -> Content:
        shift = "" if old is None or new is None or old == new else f"  {number(new - old, signed=True)}"
        return fit(line(name, MUTED), margin) + Content.assemble(f"{number(old)} → {number(new)}", (shift, PHRASE))

    return [row(name, before.criteria.get(name), after.criteria.get(name)) for name in names]


def _distribution(before: Reading, after: Reading, mode: str, width: int) -> list[Content]:
    if not (labels := _labels(_shares(before), _shares(after), mode)):
        sides = (("before", before.verdict), ("after", after.verdict))
        return [fit(line(side, MUTED), 8) + line(_in_brief(verdict)) for side, verdict in sides]
    margin = min(14, max(line(label).cell_length for label in labels)) + 1
    half = (width - margin) // 2

    def share(reading: Reading, label: str, style: str) -> Content:
        value = _shares(reading).get(label)
        return Content(percent(value).rjust(4) + " ") + bar(value, half - 6, style) + " "

    heading = Content(" " * margin + " before".ljust(half) + " after").stylize(MUTED)
    rows = (fit(line(label), margin) + share(before, label, MUTED) + share(after, label, "$accent") for label in labels)
    return [heading, *rows]


def _contributions(tried: Tried, width: int) -> list[Content]:
    rows = [
        justified(line(word, PHRASE), line(number(added, signed=True)), width) for word, added in tried.contributions
    ]
    return [justified(line("word", MUTED), line("adds", MUTED), width), *rows] if rows else []


def before_and_after(tried: Tried, width: int) -> Content:
    before, after, judge = tried.before, tried.after, tried.judge
    if before is None or after is None or judge is None:
        return lines(line(tried.name, "bold"), problem(tried.error))
    shift = None if before.score is None or after.score is None else after.score - before.score
    scores = Content.assemble(
        (f"{measure_name(judge, tried.target)} ", MUTED),
        f"{verdict_text(before)} → ",
        (verdict_text(after), "bold"),
        (f"  {number(shift, signed=True)}", PHRASE),
    )
    words = min(28, width // 3)
    left, right = _distribution(before, after, judge.mode, width - words - 2), _contributions(tried, words)
    left += _criteria(before.verdict, after.verdict)
    rows = (fit(row, width - words) + word for row, word in zip_longest(left, right, fillvalue=Content()))
    old, new = before.verdict.reply, after.verdict.reply
    reasons = [said(new)] if old == new else [said(new, "Judge, after"), said(old, "Judge, before")]
    return lines(justified(line(judge_line(judge), "bold"), scores, width), *rows, *reasons)


def reading_in_full(tried: Tried) -> Content:
    """Returns one reading in full, for checking a judge file."""
    if tried.before is None or tried.judge is None:
        return problem(tried.error)
    reading, verdict = tried.before, tried.before.verdict
    labels = _labels(verdict.distribution, {}, "")
    shares = "  ".join(f"{label}:\u00a0{percent(verdict.distribution[label])}" for label in labels)
    facts = {
        "Verdict": " ".join(filter(None, (verdict.label, verdict_text(reading), verdict.detail))),
        "Criteria": ", ".join(f"{name} {number(value)}" for name, value in verdict.criteria.items()),
        "Raw reply": verdict.reply,
        "Labels": shares,
        "They hold": None if verdict.mass is None else f"{percent(verdict.mass, 1)} of the probability",
        "Read by": tried.judge.read,
    }
    rows = (fit(line(name, MUTED), 10) + text(fact) for name, fact in facts.items() if fact)
    return lines(lines(*rows), lines(line("Prompt, as sent", MUTED), text(reading.prompt)), gap=1)
