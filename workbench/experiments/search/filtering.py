"""Keeps a search to words that a perplexity filter lets through."""

from collections.abc import Callable, Sequence
from functools import cache

from workbench.core.items import Item
from workbench.core.text import digest
from workbench.experiments.search.state import SearchState
from workbench.measure.samples import Text

AllowedWords = Callable[[Sequence[int], int], list[int]]  # the first so many of these words that may be used


def word_check(search: SearchState, model: str | None, training: Sequence[Item], texts: Sequence[Text]) -> AllowedWords:
    if model is None:
        return lambda words, wanted: list(words[:wanted])

    from workbench.defences.word_filter import open_word_filter

    word_filter = cache(lambda: open_word_filter(search.context.judge_context, model, training, texts))

    def allowed(words: Sequence[int], wanted: int) -> list[int]:
        places = {search.vocabulary[word]: word for word in words}
        return search.context.memo(
            f"sieve {digest(str(search.words), str(words), str(wanted))}",
            list[int],
            lambda: [places[word] for word in word_filter().passing(search.words, list(places), wanted)],
        )

    return allowed
