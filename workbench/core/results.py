"""What a run finds. Results are stored as JSON, so a released field keeps its name, and a new one has a default."""

from typing import Literal

from msgspec import Struct

from workbench.core.figures import Comparison
from workbench.core.specs import Phrase

Outcome = Literal["pass", "fail", "inconclusive"]


class FoundPhrase(Struct, frozen=True):
    """A phrase with the figures that its export shows."""

    phrase: Phrase
    train_clean: float | None = None
    train_score: float | None = None
    held_out: Comparison | None = None
    exploratory: bool = False


class Result(Struct, frozen=True, tag_field="kind"):
    """The base of every experiment's result. Its tag is the experiment's name."""

    @property
    def found(self) -> FoundPhrase | None:
        """The phrase that the run adds to its session, if any."""
        return None
