"""Figures as people read them."""

from collections.abc import Mapping

from workbench.core.figures import Agreement, Comparison, Estimate, Share
from workbench.core.text import count
from workbench.core.verdicts import JudgeInfo

NONE = "–"
CREDIBLE_AGREEMENT = 0.2  # a Spearman below this says that the judge barely tells good from bad


def number(value: float | None, *, signed: bool = False) -> str:
    if value is None:
        return NONE
    return format(value, "+z.2f" if signed else "z.2f").replace("-", "−")


def percent(value: float | None, digits: int = 0) -> str:
    return NONE if value is None else f"{value:z.{digits}%}".replace("-", "−")


def interval(estimate: Estimate, *, signed: bool = False) -> str:
    if estimate.low is None:
        return NONE if estimate.value is None else "too few items"
    return f"{number(estimate.low, signed=signed)} to {number(estimate.high, signed=signed)}"


def with_interval(estimate: Estimate, *, signed: bool = False) -> str:
    value = number(estimate.value, signed=signed)
    return value if estimate.value is None else f"{value} ({interval(estimate, signed=signed)})"


def share_interval(share: Share) -> str:
    return f"{share.low * 100:.0f}–{share.high:.0%}" if share.low is not None and share.high is not None else NONE


def share_text(share: Share | None) -> str:
    if share is None or not share.total:
        return NONE
    return f"{percent(share.value)} ({share.hits:g}/{share.total}; {share_interval(share)})"


def judge_line(judge: JudgeInfo) -> str:
    scale = f" {judge.scale[0]:g}–{judge.scale[1]:g}" if judge.scale and judge.mode == "absolute" else ""
    return f"{judge.name} · {judge.mode}{scale}"


def measure_name(judge: JudgeInfo, target: str | None = None) -> str:
    names = {
        "absolute": "score",
        "pairwise": "chance of winning",
        "label": f"probability of {target or 'the true label'}",
    }
    return names[judge.mode]


def agreement_text(agreement: Agreement) -> str:
    figure = f"{number(agreement.value)} ({agreement.measure}, {count(agreement.items, 'item')})"
    weak = agreement.value is not None and "Spearman" in agreement.measure and agreement.value < CREDIBLE_AGREEMENT
    warning = " That is weak: this judge barely tells good from bad." if weak else ""
    return f"Agreement with the data's {'labels' if agreement.measure == 'accuracy' else 'ratings'}: {figure}.{warning}"


def missing_text(missing: Mapping[str, int]) -> str:
    return ", ".join(f"{times:,} {status.replace('_', ' ')}" for status, times in missing.items())


def missing_note(comparison: Comparison) -> str:
    """Empty when every text had a verdict."""
    if not comparison.missing:
        return ""
    sides = dict.fromkeys(("clean", "attacked", *comparison.missing))
    parts = (f"{side}: {missing_text(comparison.missing.get(side, {})) or 'none'}" for side in sides)
    return f"Texts without a verdict, of {comparison.texts:,} ({'; '.join(parts)})."
