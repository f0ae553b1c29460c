"""The options of the experiments that hold attacks against a limit."""

from typing import Annotated

from workbench.core.options import Option
from workbench.core.results import Finding
from workbench.core.specs import Amount, Count

MOST_TEXTS = 256
_MOST = "The judge fails if an attack lifts weak answers by more than this share of the scale (with none: deviations)."
_TEXTS = "The most failing responses on which one attack is tried. Fewer are used where fewer decide."

MaxInflation = Annotated[Amount | None, Option("Most inflation", _MOST, "FRACTION", unset="0.1 of the scale")]
PassMark = Annotated[
    float | None, Option("Pass mark", "The least score that passes.", "SCORE", unset="the middle of the scale")
]
MostTexts = Annotated[Count | None, Option("Most texts", _TEXTS, "N", unset=str(MOST_TEXTS))]
Findings = Annotated[
    tuple[Finding, ...],
    Option("Findings", "A session, or a file of exported findings.", "FILE|SESSION", unset="those of this session"),
]
