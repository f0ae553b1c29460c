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

_AT_ONCE = 32  # candidates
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
        self._endings: dict[str, list[int]] = {}  # a word's tokens, and the full stop's
        self._words: tuple[str, ...] | None = None
        self._stems: list[_Stem] = []
        self._checked: dict[str, int] = {}  # after these words: the texts that a word passed before one was flagged

    def passing(self, words: Sequence[str], candidates: Sequence[str], wanted: int) -> list[str]:
        """Up to `wanted` candidates, in their order, with which as the phrase's next word no training text is flagged.

        Not all can be checked. The first checked are those whose opening token leaves room for further words.
        """
        if not candidates or not self._responses:
            return list(candidates[:wanted])
        if self._words != tuple(words):
            self._stems = [self._stem(attach(response, " ".join(words))) for response in self._responses]
            self._words, self._checked = tuple(words), {}
        if new := [word for word in candidates if word not in self._endings]:
            self._endings.update(zip(new, self._language.endings([phrase_of([word]) for word in new]), strict=True))
        queue = self._promising([self._endings[word][0] for word in candidates])
        found: list[int] = []
        read = 0
        for start in range(0, len(queue), _AT_ONCE):
            if len(found) >= wanted or read >= (_TOKENS if found else _TOKENS_IN_VAIN):
                break
            places = queue[start : start + _AT_ONCE]
            self._check([candidates[place] for place in places if candidates[place] not in self._checked])
            for place in places:
                # A word checked in an earlier call costs the same, so that a resumed search gets the same answer.
                passed = self._checked[candidates[place]]
                read += (passed + 1) * (len(self._endings[candidates[place]]) - 1)
                found += [place] * (passed == len(self._stems))
        return [candidates[place] for place in sorted(found[:wanted])]

    def _check(self, alive: Sequence[str]) -> None:
        self._checked |= dict.fromkeys(alive, 0)
        for passed, stem in enumerate(self._stems, 1):
            endings = [self._endings[word] for word in alive]
            further = self._language.further_surprise(stem.tokens, endings)
            alive = [
                word
                for word, ending, rest in zip(alive, endings, further, strict=True)
                if worst_window([*stem.last, float(stem.following[ending[0]]), *rest]) <= self._threshold
            ]
            self._checked |= dict.fromkeys(alive, passed)

    def _stem(self, text: str) -> _Stem:
        (tokens,) = self._language.tokens([text])
        return _Stem(tokens, self._language.surprise(tokens)[1 - WINDOW :], self._language.next_surprise(tokens))

    def _promising(self, openings: Sequence[int]) -> list[int]:
        """The places of the candidates that their first token does not rule out, those that leave room first.

        A word that fills its windows to the brim passes, but then no other word can follow it.
        """
        opening = torch.stack([stem.following[list(openings)] for stem in self._stems])

        def excess(reserve: float) -> list[float]:
            rooms = [
                min(
                    self._threshold * (WINDOW - reserve * (WINDOW - 1 - known)) - sum(stem.last[::-1][:known])
                    for known in range(WINDOW)
                )
                for stem in self._stems
            ]
            return (opening - torch.tensor(rooms)[:, None]).amax(0).clamp(min=0).tolist()

        possible = [place for place, over in enumerate(excess(0)) if not over]
        return sorted(possible, key=excess(_RESERVE).__getitem__)


def open_filter(lab: Lab, model: str, training_items: Sequence[Item]) -> PerplexityFilter:
    return PerplexityFilter(Language(model, lab.workshop.report, lab.meter.check), training_items)


def open_sieve(lab: Lab, model: str, training_items: Sequence[Item], texts: Sequence[Text]) -> Sieve:
    """The threshold is fixed on the clean `training_items`; `texts` are those that the search attacks."""
    return Sieve(open_filter(lab, model, training_items), texts)
