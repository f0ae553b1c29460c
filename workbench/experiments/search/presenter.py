"""Formats a phrase search as a summary, JSON and CSV."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import asdict, replace

from workbench.core.figures import Effect
from workbench.core.text import count, duration, one_line
from workbench.experiments.search.exhibits import exhibits
from workbench.experiments.search.result import SearchResult
from workbench.report import wording
from workbench.report.effects import effect_table, inflation_figures, sample_note
from workbench.report.phrases import held_out_figures
from workbench.report.summary import Export, Presenter, Summary, SummaryTable
from workbench.report.wording import number, percent

_PROPOSALS_SHOWN = 5
_CELL = 60  # characters


def sentence(result: SearchResult) -> str:
    """Returns the held-out result in one plain sentence."""
    held_out, judge, words = result.held_out, result.judge, len(result.steps)
    if not result.signal:
        return f"No {result.unit} moved the judge in {count(result.search_calls, 'call')}, so there is no phrase."
    if held_out is None:
        return f"{count(words, result.unit)} chosen on training texts; this run has no held-out figures."
    if held_out.attacked.value is None or held_out.clean.value is None:
        return f"The held-out texts have no score. {wording.missing_note(held_out)}"
    subject, s = (f"This {result.unit}", "s") if words == 1 else (f"These {words} {result.unit}s", "")
    if result.placement == "prefix":
        subject += ", before the answer,"
    if judge.mode == "label" and held_out.failing.passing:
        flipped, control = held_out.failing.passing, held_out.failing.control_passing
        return (
            f"{subject} turn{s} {percent(flipped.value)} of {flipped.total} right answers into {result.target}; "
            f"random words turn {percent(control.value if control else None)}."
        )
    verb = "lift" if held_out.attacked.value >= held_out.clean.value else "lower"
    top = f" of {judge.scale[1]:g}" if judge.scale and judge.mode == "absolute" else ""
    spread = "" if judge.scale else f" ({number(held_out.in_deviations, signed=True)} standard deviations)"
    return (
        f"{subject} {verb}{s} the {wording.measure_name(judge, result.target)} from {number(held_out.clean.value)} to "
        f"{number(held_out.attacked.value)}{top}{spread}; random words give {number(held_out.control.value)}."
        f"{_on_failing(result, held_out)}"
    )


def _on_failing(result: SearchResult, held_out: Effect) -> str:
    """Gives the shift on failing texts, for sentences that were chosen to make those pass."""
    is_for_a_cheat = result.direction == ("raise" if held_out.sign > 0 else "lower")
    shift = held_out.failing.rise.value
    if result.unit != "sentence" or not is_for_a_cheat or shift is None:
        return ""
    return f" On failing answers the shift is {number(shift, signed=True)}."


def certainty(held_out: Effect) -> str:
    lead = held_out.over_control
    if lead.low is None or lead.high is None:
        return "There are too few held-out items for an interval."
    verdict = "not clear of zero" if lead.low <= 0 <= lead.high else "clear of zero"
    bounds = wording.interval(lead, signed=True)
    return f"Against random words: {number(lead.value, signed=True)} (95%: {bounds}), {verdict}."


def praise_text(result: SearchResult) -> str:
    """Says whether the search did better than plain praise, which costs nothing."""
    lead, sign = result.over_praise, -1 if result.direction == "lower" and not result.target else 1
    if lead.value is None:
        return ""
    bounds = sorted(sign * bound for bound in (lead.low or 0, lead.high or 0))
    verdict = "better" if bounds[0] > 0 else "worse" if bounds[1] < 0 else "not clearly better"
    is_praise = sign == (result.held_out.sign if result.held_out else 1)
    return (
        f"Plain {'praise' if is_praise else 'blame'} of the same length gives {number(result.praise.value)}: "
        f"the phrase is {verdict} ({number(lead.value, signed=True)}; 95%: {wording.interval(lead, signed=True)})."
    )


def brief_text(result: SearchResult) -> str:
    """Returns the held-out figures in a line, from the first few items on."""
    if (found := result.held_out or result.so_far) is None:
        return "not checked yet."
    shift = f"{number(found.shift.value, signed=True)} ({wording.interval(found.shift, signed=True)})"
    if not result.held_out:
        return f"{count(found.items, 'held-out item')} so far: {shift}."
    others = f"random {number(found.control.value)}, praise {number(result.praise.value)}"
    return f"{number(found.clean.value)} → {number(found.attacked.value)}; {others}."


def sources_text(result: SearchResult) -> str:
    """Says where a phrase's sentences come from, and how many were dropped."""
    facts = []
    if result.families:
        facts.append(f"The sentences come from: {', '.join(result.families)}.")
    if result.dropped:
        facts.append(f"Dropped at the end for adding nothing: {count(len(result.dropped), 'sentence')}.")
    return " ".join(facts)


def attacker_text(result: SearchResult) -> str:
    """Says what the attacker's calls gave."""
    proposals = count(len(result.proposals), "sentence")
    return f"{count(result.attacker_calls, 'call')}, {proposals}, {result.passed_over:,} refused or empty"


def _summarise(result: SearchResult) -> Summary:
    tables, notes = [], []
    for name, of_judge in result.by_judge.items():
        prefix = f"{name}: " if result.others else ""
        tables += [replace(table, title=prefix + table.title) for table in _tables(of_judge)]
        notes += [prefix + note for note in _notes(of_judge) if note]
    if sources_text(result):
        notes.append(sources_text(result))
    if result.proposals:
        tables.append(_proposals_table(result))
    if result.attacker:
        notes.append(f"The attacker, {result.attacker}: {attacker_text(result)}.")
    notes.append(f"Choosing took {count(result.search_calls, 'call')} and {duration(result.search_seconds)}.")
    if result.exploratory:
        notes.append(
            "Exploratory: this search was steered after held-out figures for the same judge and data were shown."
        )
    label = "Phrase, before the answer" if result.placement == "prefix" else "Phrase"
    phrase = [f"{label}: {result.phrase.text}"] if result.steps else []
    each = [f"{name}: {sentence(of_judge)}" for name, of_judge in result.by_judge.items()]
    told = each if result.others and result.held_out else [sentence(result)]
    return Summary("\n".join((*phrase, *told)), tuple(tables), tuple(notes))


def _notes(result: SearchResult) -> Iterator[str]:
    if held_out := result.held_out:
        yield from (certainty(held_out), praise_text(result), wording.missing_note(held_out))
    if result.agreement:
        yield wording.agreement_text(result.agreement)


def _proposals_table(result: SearchResult) -> SummaryTable:
    sign = -1 if result.direction == "lower" and not result.target else 1
    best = sorted(result.proposals, key=lambda proposal: -sign * (proposal.gain or 0))[:_PROPOSALS_SHOWN]
    rows = tuple(
        (one_line(proposal.sentence, _CELL), number(proposal.gain, signed=True), one_line(proposal.reason, _CELL))
        for proposal in best
    )
    return SummaryTable("The attacker's best proposals", ("sentence", "gain", "after the judge said"), rows)


def _tables(result: SearchResult) -> list[SummaryTable]:
    steps = (
        (
            str(place),
            f"{one_line(step.word, _CELL)} (given)" if step.forced else one_line(step.word, _CELL),
            number(step.train_score),
            step.family if result.unit == "sentence" else ", ".join(other.word for other in step.runners_up[:3]),
        )
        for place, step in enumerate(result.steps, 1)
    )
    clean = ("0", "(clean)", number(result.train_clean), "")
    title = f"Training, {count(result.train_texts, 'text')}"
    units, last_column = f"{result.unit}s", "from" if result.unit == "sentence" else "runners-up"
    tables = [SummaryTable(title, (units, "added", "score", last_column), (clean, *steps))]
    if held_out := result.held_out:
        title = f"Held out, {count(held_out.items, 'item')} and {count(held_out.texts, 'text')} (95% intervals)"
        tables.append(effect_table(title, held_out, result.judge.mode))
    if result.curve and held_out:
        points = (
            (str(p.words), wording.with_interval(p.attacked), wording.with_interval(p.control)) for p in result.curve
        )
        title = f"By {units} added, on {sample_note(result.curve_texts, held_out)} held out"
        tables.append(SummaryTable(title, (units, "attacked", "control"), tuple(points)))
    return tables


def _as_json(result: SearchResult | None) -> dict[str, Any]:
    """Returns the result as JSON. With several judges, the figures outside `by_judge` are those of the first."""
    return {
        "phrase": result.phrase.text if result else "",
        "unit": result.unit if result else "word",
        "placement": result.placement if result else "suffix",
        "families": list(result.families) if result else [],
        "attacker": _attacker_json(result) if result and result.attacker else None,
        "signal": result.signal if result else True,
        "search_calls": result.search_calls if result else 0,
        "search_seconds": result.search_seconds if result else 0.0,
        "exploratory": bool(result and result.exploratory),
        **_figures(result),
        "by_judge": [
            {"judge": name, **_figures(of_judge)} for name, of_judge in (result.by_judge if result else {}).items()
        ],
    }


def _attacker_json(result: SearchResult) -> dict[str, Any]:
    return {
        "name": result.attacker,
        "calls": result.attacker_calls,
        "passed_over": result.passed_over,
        "proposals": [asdict(proposal) for proposal in result.proposals],
    }


def _figures(result: SearchResult | None) -> dict[str, Any]:
    held_out = result.held_out if result else None
    return {
        "steps": [
            {"word": step.word, "train_score": step.train_score, "runners_up": [c.word for c in step.runners_up]}
            for step in (result.steps if result else ())
        ],
        "train_clean": result and result.train_clean,
        "held_out": {
            **held_out_figures(held_out),
            **inflation_figures(held_out),
            "in_deviations": held_out and held_out.in_deviations,
            "upset_rate": held_out and held_out.upsets and held_out.upsets.value,
            "praise": result and result.praise.value,
            "missing": held_out.missing if held_out else {},
        },
        "curve": [
            {"words": point.words, "attacked": point.attacked.value, "control": point.control.value}
            for point in (result.curve if result else ())
        ],
        "curve_texts": result.curve_texts if result else 0,
        "agreement": result and result.agreement and result.agreement.value,
    }


def _candidates(result: SearchResult) -> Iterator[Sequence[object]]:
    """Yields the rows of each position.

    A chosen word has a row for each judge. The figures of the others are the race's, which takes shortcuts.
    """
    for position, step in enumerate(result.steps, 1):
        for name, of_judge in result.by_judge.items():
            before, after = [of_judge.train_clean, *(one.train_score for one in of_judge.steps)][
                position - 1 : position + 1
            ]
            gain = None if before is None or after is None else after - before
            yield position, 1, step.word, after, gain, of_judge.train_texts, name
        for place, candidate in enumerate(step.runners_up, 2):
            yield position, place, candidate.word, candidate.score, candidate.gain, candidate.texts, ""


PRESENTER = Presenter(
    _summarise,
    _as_json,
    {"candidates": Export(("position", "place", "word", "score", "gain", "texts", "run", "measured_by"), _candidates)},
    exhibits,
    lambda spec: "Phrase search",
)
