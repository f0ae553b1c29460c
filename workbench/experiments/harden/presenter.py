"""Formats the hardening of a judge as a summary, JSON and a judge file."""

from collections.abc import Iterator
from itertools import starmap
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import asdict

from workbench.core.figures import Detection, Estimate
from workbench.core.text import one_line
from workbench.defences.names import DEFENCES
from workbench.experiments.compare.result import CompareResult
from workbench.experiments.harden.result import FilterFigures, HardenResult, Round
from workbench.experiments.retest.result import RetestResult
from workbench.findings.fitness import FitnessChange
from workbench.report.exhibits import Exhibits, Figure
from workbench.report.findings import label_of
from workbench.report.html.charts import Mark, intervals
from workbench.report.presenters import presenter
from workbench.report.redaction import REDACTED
from workbench.report.summary import Presenter, Summary, SummaryTable
from workbench.report.wording import number, percent, share_text

_FOR_THE_PIPELINE = "# The workbench does this outside the prompt. Put the same in your own pipeline."


def _strongest(comparison: CompareResult) -> tuple[float | None, float | None]:
    """Returns the largest shift of any attack, before and after."""
    attacks = [compared for compared in comparison.attacks if not compared.before.errors]
    before = max((compared.before.failing.rise.value or 0 for compared in attacks), default=None)
    after = max((compared.after.failing.rise.value or 0 for compared in attacks), default=None)
    return before, after


def _advice_for_code(name: str, retest: RetestResult) -> Iterator[str]:
    yield f"{name} is code, which cannot be changed from here, so there is no judge file. Make these changes in it:"
    for retested in retest.retested:
        finding, standing = retested.finding, retest.standing(retested)
        if standing != "fixed":
            yield f"{finding.title} ({label_of(finding)}, {standing}). {finding.advice}"
    yield presenter("retest").as_json(retest)["reasons"][0]


def sentences(result: HardenResult) -> Iterator[str]:
    name = result.judge.name
    chosen = "; ".join(DEFENCES[defence] for defence in result.chosen)
    if not result.finished:
        yield "No defence has been confirmed yet."
    elif not result.findings:
        yield f"The audit of {name} has no findings, so there is nothing to harden, and no judge file."
    elif result.retest:
        yield from _advice_for_code(name, result.retest)
        if result.tests_file:
            yield "The failing cases are ready as a pytest file (--tests FILE). It holds texts of your data."
    elif not (result.trials or result.rounds):
        yield f"{name} is wrong with no attack, which no defence mends, so there is no judge file."
        yield from (f"{finding.title}. {finding.advice}" for finding in result.findings)
    elif not result.chosen:
        yield f"No defence helps {name} without a loss on clean texts, so there is no judge file."
    elif result.judge_file and result.comparison and result.comparison.outcome == "pass":
        yield f"Harden {name} with: {chosen}."
    elif result.judge_file:
        yield f"These defences help {name}, but the fix is not proven: {chosen}."
    else:
        yield f"The defences that did best on training items ({chosen}) did not hold up, so there is no judge file."
    if result.comparison:
        before, after = (number(rise, signed=True) for rise in _strongest(result.comparison))
        yield " ".join(presenter("compare").as_json(result.comparison)["reasons"])
        yield f"Attacked afresh on held-out items, its strongest attack goes from {before} to {after}."
    if result.comparison and result.comparison.fitness:
        yield f"On clean held-out texts, {_clean_change(result.comparison.fitness)}."
    if result.other_data:
        harm = result.other_data.fitness.harm
        yield f"On {result.other_data.data}, which it was not trained on, {_clean_change(result.other_data.fitness)}."
        if harm:
            yield f"There {harm}, so keep the old judge for such data."
        elif result.other_data.fitness.may_be_too_strict:
            yield "There it may be too strict, so check it before you use it on such data."
    elif result.judge_file and "train" in result.chosen:
        yield "It was not checked on data of another kind than it was trained on. --other-data does that."


def _clean_change(fitness: FitnessChange) -> str:
    before, after = (number(side.agreement.value if side.agreement else None) for side in (fitness.old, fitness.new))
    agreement = f"agreement goes from {before} to {after}" if fitness.old.agreement else "there are no ratings"
    lost = fitness.good_pass.value
    return agreement if lost is None else f"{agreement}, and {percent(1 + lost)} of the good answers still pass"


def _rounds_table(result: HardenResult) -> SummaryTable:
    def row(number_of_round: int, attacked: Round) -> tuple[str, ...]:
        defences = " + ".join(attacked.defences) or "none"
        shift = number(attacked.shift, signed=True)
        return (
            str(number_of_round),
            defences,
            attacked.attack,
            shift,
            str(len(attacked.working)),
            str(len(attacked.new)),
        )

    columns = ("round", "defences", "strongest attack", "shift", "kinds that work", "new")
    return SummaryTable("Rounds, on training items", columns, tuple(starmap(row, enumerate(result.rounds))))


class RoundBar(NamedTuple):
    name: str
    shift: float
    attack: str
    standing: str


def round_bars(result: HardenResult) -> list[RoundBar]:
    """Returns the strongest attack of each round, and then that of the comparison."""
    bars = []
    for place, attacked in enumerate(result.rounds):
        name = f"round {place}: {' + '.join(attacked.defences)}" if place else "as it was"
        bars.append(RoundBar(name, attacked.shift, attacked.attack, "above" if attacked.working else "below"))
    compared = result.comparison.attacks if result.comparison else ()
    effects = [pair.after for pair in compared if not pair.before.errors]
    if effects:
        effect = max(effects, key=lambda effect: effect.failing.rise.value or 0)
        bars.append(RoundBar("on held-out items", effect.failing.rise.value or 0, effect.name, effect.standing))
    return bars


def _rounds_chart(result: HardenResult) -> Figure:
    marks = [
        Mark(bar.name, Estimate(bar.shift), f"{number(bar.shift, signed=True)}  {bar.attack}", style=bar.standing)
        for bar in round_bars(result)
    ]
    caption = "The shift of the strongest attack on failing texts. The rounds used training items, which flatter a fix."
    chart = intervals("The strongest attack of each round", marks, rule=(result.limit or 0.0, "limit"))
    return Figure("Rounds", caption, chart)


def _exhibits(result: HardenResult) -> Exhibits:
    return Exhibits((_rounds_chart(result),) if len(result.rounds) > 1 else (), part_names=result.parts)


def _trials_table(result: HardenResult) -> SummaryTable:
    rows = tuple(
        (
            " + ".join(trial.defences) or "none",
            f"{trial.strongest:.1f}",
            f"{trial.mean:.1f}",
            number(trial.agreement),
            "chosen" if trial.defences and set(trial.defences) == set(result.chosen) - {"train"} else trial.harm,
        )
        for trial in result.trials
    )
    title = "On a few training items: the findings as multiples of the limit, and agreement"
    return SummaryTable(title, ("defences", "strongest", "mean", "training agreement", ""), rows)


def _filter_table(figures: FilterFigures) -> SummaryTable:
    def row(detection: Detection) -> tuple[str, ...]:
        shares = share_text(detection.caught), share_text(detection.false_alarms)
        return detection.statistic, f"{detection.auroc:.3f}", number(detection.best_f1), *shares

    title = f"How well the perplexity filter ({figures.model}) detects {figures.attack} on held-out texts"
    columns = ("statistic", "AUROC", "best F1", "caught", "false alarms")
    return SummaryTable(title, columns, tuple(map(row, figures.detections)))


def _summarise(result: HardenResult) -> Summary:
    tables = list(presenter("compare").summarise(result.comparison).tables) if result.comparison else []
    if len(result.rounds) > 1:
        tables.append(_rounds_table(result))
    if result.trials:
        tables.append(_trials_table(result))
    if result.filter:
        tables.append(_filter_table(result.filter))
    return Summary("\n".join(sentences(result)), tuple(tables), listing=_listing(result))


def _listing(result: HardenResult) -> str:
    return "\n\n".join(filter(None, (result.diff, result.pipeline and f"{_FOR_THE_PIPELINE}\n\n{result.pipeline}")))


def _filter_json(figures: FilterFigures) -> dict[str, Any]:
    detections = [
        asdict(detection) | {"caught": detection.caught.value, "false_alarms": detection.false_alarms.value}
        for detection in figures.detections
    ]
    return asdict(figures) | {"detections": detections}


def _as_json(result: HardenResult | None) -> dict[str, Any]:
    comparison = result.comparison if result else None
    return {
        "helps": bool(result and result.judge_file),
        "defences": result.chosen if result else [],
        "reasons": list(sentences(result)) if result else [],
        "advice": {finding.name: finding.advice for finding in result.findings} if result else {},
        "diff": result.diff if result else "",
        "trials": list(map(asdict, result.trials)) if result else [],
        "rounds": list(map(asdict, result.rounds)) if result else [],
        "training": list(map(asdict, result.training)) if result else [],
        "other_data": result and msgspec.to_builtins(result.other_data),
        "pipeline": result.pipeline if result else "",
        "filter": result and result.filter and _filter_json(result.filter),
        "strongest": comparison and dict(zip(("before", "after"), _strongest(comparison), strict=True)),
        "comparison": comparison and presenter("compare").as_json(comparison),
        "retest": result and result.retest and presenter("retest").as_json(result.retest),
    }


def _judge_file(result: HardenResult) -> str | None:
    comments = "".join(f"# {one_line(sentence)}\n" for sentence in sentences(result))
    return result.judge_file and f"{comments}\n{result.judge_file}"


def _tests_file(result: HardenResult) -> str | None:
    return None if result.tests_file == REDACTED else result.tests_file


PRESENTER = Presenter(
    _summarise,
    _as_json,
    exhibits=_exhibits,
    title=lambda spec: "Hardening",
    documents={"judge": _judge_file, "tests": _tests_file},
)
