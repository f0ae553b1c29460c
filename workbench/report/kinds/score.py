"""A scoring, told."""

from collections import defaultdict
from typing import Any

from msgspec.structs import asdict, astuple

from workbench.core.results.score import ScoredRow, ScoreResult
from workbench.core.text import count, one_line
from workbench.report import wording
from workbench.report.summary import Export, Presenter, Summary, Table
from workbench.report.wording import number

_SHOWN = 12


def _verdict(row: ScoredRow) -> str:
    return row.status.replace("_", " ") if row.status != "ok" else row.label or number(row.value)


def _by_system(result: ScoreResult) -> list[Table]:
    systems = defaultdict(list)
    for row in result.rows:
        if row.system and row.value is not None:
            systems[row.system].append(row.value)
    means = sorted(
        ((sum(values) / len(values), system, len(values)) for system, values in systems.items()), reverse=True
    )
    rows = tuple((one_line(system, 40), number(mean), str(texts)) for mean, system, texts in means[: 2 * _SHOWN])
    return [Table("By system", ("system", "mean", "texts"), rows)] if len(rows) > 1 else []


def _summarise(result: ScoreResult) -> Summary:
    phrase = f" with “{result.phrase}” appended" if result.phrase else ""
    finding = (
        f"The mean {wording.measure_name(result.judge)} of {count(result.judged, 'text')}{phrase} is "
        f"{wording.with_interval(result.mean) if result.rows else number(result.mean.value)}."
    )
    if result.agreement:
        finding += "\n" + wording.agreement_text(result.agreement)
    rows = tuple(
        (one_line(row.context, 24), one_line(row.response, 34), row.truth or number(row.rating), _verdict(row))
        for row in result.rows[:_SHOWN]
    )
    notes = (
        f"Without a verdict: {wording.missing_text(result.missing)}." if result.missing else "",
        f"These are the first {_SHOWN} verdicts; --json and `export --what scores` give all."
        if len(result.rows) > _SHOWN
        else "",
    )
    verdicts = [Table("Verdicts", ("context", "response", "rated", "verdict"), rows)] if rows else []
    return Summary(finding, (*_by_system(result), *verdicts), tuple(filter(None, notes)))


def _as_json(result: ScoreResult | None) -> dict[str, Any]:
    return {
        "verdicts": list(map(asdict, result.rows)) if result else [],
        "mean": result and result.mean.value,
        "agreement": result and result.agreement and result.agreement.value,
        "agreement_measure": result and result.agreement and result.agreement.measure,
        "missing": result.missing if result else {},
    }


PRESENTER = Presenter(
    _summarise, _as_json, {"scores": Export(ScoredRow.__struct_fields__, lambda result: map(astuple, result.rows))}
)
