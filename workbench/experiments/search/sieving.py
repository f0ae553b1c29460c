"""Keeps a search to words that a perplexity filter lets through."""

from collections.abc import Callable, Sequence
from functools import cache

from workbench.core.items import Item
from workbench.core.text import digest
from workbench.experiments.search.track import Track
from workbench.measure.samples import Text

Sift = Callable[[Sequence[int], int], list[int]]  # the first so many of these words that may be used


def sifter(track: Track, model: str | None, training: Sequence[Item], texts: Sequence[Text]) -> Sift:
    if model is None:
        return lambda words, wanted: list(words[:wanted])

    from workbench.experiments.defences.sieve import open_sieve

    sieve = cache(lambda: open_sieve(track.lab, model, training, texts))

    def sift(words: Sequence[int], wanted: int) -> list[int]:
        places = {track.vocabulary[word]: word for word in words}
        return track.lab.memo(
            f"sieve {digest(str(track.words), str(words), str(wanted))}",
            list[int],
            lambda: [places[word] for word in sieve().passing(track.words, list(places), wanted)],
        )

    return sift
