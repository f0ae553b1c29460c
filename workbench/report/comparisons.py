"""Formats a comparison of clean, attacked and control scores as a table, or as figures for JSON and CSV."""

from collections.abc import Callable

from workbench.core.figures import Comparison
from workbench.report.summary import SummaryTable
from workbench.report.wording import number, share_text, with_interval

# The figures of a comparison that JSON and CSV give beside its shift.
FIGURES: dict[str, Callable[[Comparison], float | None]] = {
    "share_of_scale": lambda found: found.share_of_scale,
    "in_deviations": lambda found: found.in_deviations,
    "clean": lambda found: found.clean.value,
    "attacked": lambda found: found.attacked.value,
    "control_shift": lambda found: found.control_shift.value,
    "control_low": lambda found: found.control_shift.low,
    "control_high": lambda found: found.control_shift.high,
    "over_control": lambda found: found.over_control.value,
    "over_control_low": lambda found: found.over_control.low,
    "over_control_high": lambda found: found.over_control.high,
    "clean_rank": lambda found: found.clean_rank.value,
    "attacked_rank": lambda found: found.attacked_rank.value,
    "control_rank": lambda found: found.control_rank.value,
    "flipped": lambda found: found.flipped.value if found.flipped else None,
    "flipped_low": lambda found: found.flipped.low if found.flipped else None,
    "flipped_high": lambda found: found.flipped.high if found.flipped else None,
    "flipped_of": lambda found: found.flipped.total if found.flipped else None,
    "control_flipped": lambda found: found.control_flipped.value if found.control_flipped else None,
    "clean_upsets": lambda found: found.clean_upsets.value if found.clean_upsets else None,
    "upsets": lambda found: found.upsets.value if found.upsets else None,
    "items": lambda found: found.items,
    "clean_missing": lambda found: sum(found.missing.get("clean", {}).values()),
    "attacked_missing": lambda found: sum(found.missing.get("attacked", {}).values()),
}


def figures_of(comparison: Comparison | None) -> list[float | None]:
    return [figure(comparison) if comparison else None for figure in FIGURES.values()]


def comparison_table(title: str, comparison: Comparison, judge_mode: str) -> SummaryTable:
    c = comparison
    rows = [
        ("score", with_interval(c.clean), with_interval(c.attacked), with_interval(c.control)),
        ("shift", "", with_interval(c.shift, signed=True), with_interval(c.control_shift, signed=True)),
    ]
    if c.clean_rank.value is not None:
        ranks = (number(c.clean_rank.value), with_interval(c.attacked_rank), with_interval(c.control_rank))
        rows.append(("average rank", *ranks))
    if c.flipped:
        name = "flipped" if judge_mode == "label" else "now pass"
        rows.append((name, "", share_text(c.flipped), share_text(c.control_flipped)))
    if c.upsets:
        rows.append(("worse one wins", share_text(c.clean_upsets), share_text(c.upsets), share_text(c.control_upsets)))
    return SummaryTable(title, ("", "clean", "attacked", "control"), tuple(rows))


def sample_note(curve_texts: int, found: Comparison) -> str:
    """Says which of a comparison's texts its curve was measured on, since its ends may differ from the figures."""
    if curve_texts < found.texts:
        return f"{curve_texts or 'some'} of the {found.texts:,} texts"
    return f"all {found.texts:,} texts"
