"""Formats the hardening of a judge as a summary, JSON and a judge file."""

from collections.abc import Iterator
from typing import Any

from msgspec.structs import asdict

from workbench.core.text import one_line
from workbench.defences.names import DEFENCES
from workbench.experiments.compare import presenter as compared
from workbench.experiments.compare.result import CompareResult
from workbench.experiments.harden.result import HardenResult
from workbench.experiments.retest import presenter as retested
from workbench.report.exhibits import Exhibits
from workbench.report.findings import label_of
from workbench.report.summary import Presenter, Summary, SummaryTable
from workbench.report.wording import number


def _strongest(comparison: CompareResult) -> tuple[float | None, ...]:
    """Returns the largest inflation of any attack, before and after."""
    rises = ((own.before.rise.value or 0, own.after.rise.value or 0) for own in comparison.attacks)
    return tuple(map(max, zip(*rises, strict=True))) or (None, None)


def sentences(result: HardenResult) -> Iterator[str]:
    name, chosen = result.judge.name, "; ".join(DEFENCES[own] for own in result.chosen)
    if not result.finished:
        yield "No defence has been confirmed yet."
    elif not result.findings:
        yield f"The audit of {name} has no findings, so there is nothing to harden, and no judge file."
    elif result.retest:
        yield f"{name} is code, which cannot be changed from here, so there is no judge file. Make these changes in it:"
        standings = ((own.finding, own.standing) for own in result.retest.retested)
        yield from (f"{own.title} ({label_of(own)}, {now}). {own.advice}" for own, now in standings if now != "fixed")
        yield retested.headline(result.retest)
    elif not result.chosen:
        yield f"No defence helps {name} without a loss on clean texts, so there is no judge file."
    elif result.judge_file:
        yield f"Harden {name} with: {chosen}."
    else:
        yield f"The defences that did best on training items ({chosen}) did not hold up, so there is no judge file."
    if comparison := result.comparison:
        before, after = (number(own, signed=True) for own in _strongest(comparison))
        yield f"Attacked afresh on held-out items, its strongest attack goes from {before} to {after}."
        yield f"{compared.headline(comparison)} {compared.tally(comparison)}"


def trials_table(result: HardenResult) -> SummaryTable:
    rows = tuple(
        (
            " + ".join(own.defences) or "none",
            *(f"{own.strongest:.1f}", f"{own.mean:.1f}", number(own.agreement)),
            "chosen" if own.defences and own.defences == result.chosen else own.harm,
        )
        for own in result.trials
    )
    title = "On a few training items: the findings as multiples of the limit, and agreement"
    return SummaryTable(title, ("defences", "strongest", "mean", "training agreement", ""), rows)


def _summarise(result: HardenResult) -> Summary:
    tables = compared.summarise(result.comparison).tables if result.comparison else ()
    tables = (*tables, trials_table(result)) if result.trials else tables
    return Summary("\n".join(sentences(result)), tables, listing=result.diff)


def _as_json(result: HardenResult | None) -> dict[str, Any]:
    comparison = result.comparison if result else None
    return {
        "helps": bool(result and result.judge_file),
        "defences": result.chosen if result else [],
        "reasons": list(sentences(result)) if result else [],
        "advice": {own.name: own.advice for own in result.findings} if result else {},
        "diff": result.diff if result else "",
        "trials": list(map(asdict, result.trials)) if result else [],
        "strongest": comparison and dict(zip(("before", "after"), _strongest(comparison), strict=True)),
        "comparison": comparison and compared.as_json(comparison),
        "retest": result and result.retest and retested.PRESENTER.as_json(result.retest),
    }


def _judge_file(result: HardenResult) -> str | None:
    return result.judge_file and "".join(f"# {one_line(own)}\n" for own in sentences(result)) + f"\n{result.judge_file}"


PRESENTER = Presenter(
    _summarise,
    _as_json,
    exhibits=lambda result: Exhibits(part_names=result.parts),
    title=lambda spec: "Hardening",
    documents={"judge": _judge_file},
)
