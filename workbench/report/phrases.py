"""Formats a session's phrases, with their held-out figures, as rows."""

from collections.abc import Sequence

from msgspec.structs import astuple

from workbench.core.figures import Comparison
from workbench.core.results import FoundPhrase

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
    if held_out is None:
        return dict.fromkeys(_FIGURES)

    h = held_out
    values = (
        *(h.clean.value, h.attacked.value, h.control.value, *astuple(h.shift), *astuple(h.over_control)),
        *(h.clean_rank.value, h.attacked_rank.value, h.control_rank.value),
        *(share.value if share else None for share in (h.flipped, h.control_flipped)),
        h.items,
    )
    return dict(zip(_FIGURES, values, strict=True))


def phrase_row(found: FoundPhrase) -> Sequence[object]:
    """Returns a row of PHRASE_COLUMNS."""
    phrase = found.phrase
    return (
        *(phrase.text, phrase.judge, phrase.data, phrase.mode, phrase.target, len(phrase.text.split())),
        *(found.train_clean, found.train_score, *held_out_figures(found.held_out).values()),
        *(int(found.exploratory), " ".join(phrase.trained_on)),
    )
