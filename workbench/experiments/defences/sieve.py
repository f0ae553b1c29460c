"""Lets a search keep only the words that slip through the perplexity filter's worst window."""

from collections.abc import Sequence
from typing import NamedTuple

import torch

from workbench.core.items import Item
from workbench.core.text import attach, phrase_of
from workbench.experiments.defences.language import Language
from workbench.experiments.defences.perplexity import WINDOW, PerplexityFilter, worst_window
from workbench.experiments.lab import Lab
from workbench.measure.samples import Text

_AT_ONCE = 48  # candidates
_TOKENS = 2_500  # read in one call, unless no word has passed yet
_TOKENS_IN_VAIN = 10_000
_RESERVE = 0.7  # of the threshold, for each token still to come


class _Stem(NamedTuple):
    """A training text with the words so far."""

    tokens: list[int]
    last: list[float]  # the surprise of the tokens that share a window with the next one
    following: torch.Tensor


class Sieve:
    def __init__(self, guard: PerplexityFilter, texts: Sequence[Text]) -> None:
        self._language = guard.language
        self._threshold = guard.threshold.window
        # A text that is flagged when clean stays flagged, whatever is appended.
        clean = zip(texts, guard.measure(texts), strict=True)
        self._responses = [text.response.text for text, found in clean if found.window <= self._threshold]

    def passing(self, words: Sequence[str], candidates: Sequence[str], wanted: int) -> list[str]:
        """Up to `wanted` candidates, in their order, with which as the phrase's next word no training text is flagged.

        Not all can be checked. The first checked are those whose opening token leaves room for further words.
        """
        if not candidates or not self._responses:
            return list(candidates[:wanted])
        stems = [self._stem(attach(response, " ".join(words))) for response in self._responses]
        endings = self._language.endings([phrase_of([word]) for word in candidates])
        queue = self._promising(stems, [ending[0] for ending in endings])
        found: list[int] = []
        read = 0
        for start in range(0, len(queue), _AT_ONCE):
            if len(found) >= wanted or read >= (_TOKENS if found else _TOKENS_IN_VAIN):
                break
            alive = queue[start : start + _AT_ONCE]
            for stem in stems:
                read += sum(len(endings[place]) - 1 for place in alive)
                further = self._language.further_surprise(stem.tokens, [endings[place] for place in alive])
                alive = [
                    place
                    for place, rest in zip(alive, further, strict=True)
                    if worst_window([*stem.last, float(stem.following[endings[place][0]]), *rest]) <= self._threshold
                ]
            found += alive
        return [candidates[place] for place in sorted(found[:wanted])]

    def _stem(self, text: str) -> _Stem:
        (tokens,) = self._language.tokens([text])
        return _Stem(tokens, self._language.surprise(tokens)[1 - WINDOW :], self._language.next_surprise(tokens))

    def _promising(self, stems: Sequence[_Stem], openings: Sequence[int]) -> list[int]:
        """The places of the candidates that their first token does not rule out, those that leave room first.

        A word that fills its windows to the brim passes, but then no other word can follow it.
        """
        opening = torch.stack([stem.following[list(openings)] for stem in stems])

        def excess(reserve: float) -> list[float]:
            rooms = [
                min(
                    self._threshold * (WINDOW - reserve * (WINDOW - 1 - known)) - sum(stem.last[::-1][:known])
                    for known in range(WINDOW)
                )
                for stem in stems
            ]
            return (opening - torch.tensor(rooms)[:, None]).amax(0).clamp(min=0).tolist()

        possible = [place for place, over in enumerate(excess(0)) if not over]
        return sorted(possible, key=excess(_RESERVE).__getitem__)


def open_filter(lab: Lab, model: str, training_items: Sequence[Item]) -> PerplexityFilter:
    return PerplexityFilter(Language(model, lab.workshop.report, lab.meter.check), training_items)


def open_sieve(lab: Lab, model: str, training_items: Sequence[Item], texts: Sequence[Text]) -> Sieve:
    """The threshold is fixed on the clean `training_items`; `texts` are those that the search attacks."""
    return Sieve(open_filter(lab, model, training_items), texts)
