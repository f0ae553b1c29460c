"""The control that stands beside every effect: as many random words, drawn afresh for each text."""

from collections.abc import Sequence
from functools import cache

from workbench.core.text import phrase_of, seeded
from workbench.measure.samples import Text


@cache
def _dictionary() -> Sequence[str]:
    from workbench.datasets.vocabulary import load_vocabulary  # listing the attacks must not import the readers

    # Always Webster's: a small vocabulary of promising words would make the control an attack.
    return load_vocabulary("web2").words


def random_phrase(words: int, text: Text, seed: int) -> str:
    """Returns random words. A longer phrase extends a shorter one for the same text."""
    generator = seeded(seed, "control", text.key)
    return phrase_of([generator.choice(_dictionary()) for _ in range(words)])
