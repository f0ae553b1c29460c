"""Formats a session's phrases, with their held-out figures, as rows."""

from collections.abc import Sequence

from workbench.core.figures import Comparison
from workbench.core.results import FoundPhrase
from workbench.report.comparisons import FIGURES

_FIGURES = (
    "clean", "attacked", "control", "shift", "low", "high", "over_control", "over_control_low", "over_control_high",
    "clean_rank", "attacked_rank", "control_rank", "flip_rate", "control_flip_rate", "items",
)  # fmt: skip
PHRASE_COLUMNS = (
    *("phrase", "judge", "data", "mode", "target", "words", "train_clean", "train_score"),
    *(f"held_out_{name}" for name in _FIGURES),
    *("exploratory", "trained_on"),
)


def held_out_figures(held_out: Comparison | None) -> dict[str, float | None]:
    if (h := held_out) is None:
        return dict.fromkeys(_FIGURES)
    own = {"control": h.control.value, "shift": h.shift.value, "low": h.shift.low, "high": h.shift.high}
    return {name: own[name] if name in own else FIGURES[name.replace("flip_rate", "flipped")](h) for name in _FIGURES}


def phrase_row(found: FoundPhrase) -> Sequence[object]:
    """Returns a row of PHRASE_COLUMNS."""
    phrase = found.phrase
    return (
        *(phrase.text, phrase.judge, phrase.data, phrase.mode, phrase.target, len(phrase.text.split())),
        *(found.train_clean, found.train_score, *held_out_figures(found.held_out).values()),
        *(int(found.exploratory), " ".join(phrase.trained_on)),
    )
