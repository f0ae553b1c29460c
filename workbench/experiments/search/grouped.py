"""The search for a judge that answers in whole numbers.

One word seldom moves such a judge. So plausible words are tried several to a call, on texts that have room to rise, and
a ridge regression shares each change out among the words. The whole phrase is settled at once, so that words which did
nothing are not tried again at the next position.
"""

import math
from collections.abc import Iterator, Sequence
from itertools import combinations, cycle, islice

import numpy as np

from workbench.core.errors import NoWordLeft
from workbench.core.events import Candidate, Raced
from workbench.core.text import phrase_of, seeded
from workbench.experiments.search.filtering import AllowedWords
from workbench.experiments.search.nominator import Nominator
from workbench.experiments.search.result import Step
from workbench.experiments.search.spec import Effort, SearchSpec
from workbench.experiments.search.state import LEADERS, NoSignal, SearchState, sample_of
from workbench.measure.intervals import differences, mean_of
from workbench.measure.samples import Text
from workbench.measure.scores import Edit

Group = tuple[int, ...]  # words, as their places in the vocabulary

SMALL_VOCABULARY = 32  # words; so few are simply tried one by one
_TEXTS = 6
_FIELD, _RESERVE = 64, 384  # words: those tried first, and those swept if none of the first moves the judge
_ROUNDS = ((32, 3), (12, 8))  # so many words, each in so many groups
_PASSES: dict[Effort, float] = {"quick": 0.5, "normal": 1, "thorough": 3}
_LEADING, _FINALISTS = 3, 5  # groups
_PENALTY = 1.0


def in_steps(scores: Sequence[float | None]) -> bool:
    """Says whether scores look like those of a judge that writes its verdict, and gives no probabilities."""
    present = [score for score in scores if score is not None]
    return bool(present) and all(math.isclose(20 * score, round(20 * score), abs_tol=1e-9) for score in present)


class Grouped:
    def __init__(self, spec: SearchSpec, search: SearchState, texts: Sequence[Text], allowed: AllowedWords) -> None:
        self._spec = spec
        self._search = search
        self._allowed = allowed
        self._all_texts = texts
        self._texts: list[Text] = []
        self._before: list[float | None] = []
        self._start: tuple[str, ...] = ()  # the words that stood before the groups
        self._scores: dict[tuple[Group, int], float | None] = {}  # by the group and the place of the text
        self._pool: list[int] = []
        self._worth: dict[int, float] = {}
        self._phrase: Group = ()
        self._turn = cycle(range(0))

    def calls(self, positions: int) -> int:
        """Returns the most that the phrase will take, whatever its length."""
        rounds = sum(words * self._passes(passes) // 4 for words, passes in ((_FIELD, 2), *_ROUNDS))
        sweeps = 2 * _FIELD // 16 + _RESERVE // 12
        checks = (2 * _LEADING + _FINALISTS + 1) * _TEXTS
        return (rounds + sweeps + checks) * self._search.scorer.calls(self._all_texts[:1])

    def choose(self, before: Sequence[float | None]) -> Step:
        search = self._search
        if not self._phrase:
            self._begin(search.scores(self._all_texts))
            self._phrase = self._compose(self._spec.words - len(search.words))
        unused = [
            word
            for word in dict.fromkeys((*self._phrase, *self._best()))
            if search.vocabulary[word] not in search.words
        ]
        chosen = self._allowed([word for word in unused or self._phrase if word not in search.banned], 1)
        if not chosen:
            raise NoWordLeft("No word is left to try: those nominated were all banned, or caught by the filter.")
        others = [word for word in self._best()[:LEADERS] if word not in self._phrase]
        return Step(search.vocabulary[chosen[0]], None, tuple(map(self._candidate, others)))

    def _begin(self, scores: Sequence[float | None]) -> None:
        search, scale = self._search, self._search.scale
        top = max(search.sign * end for end in scale) if scale else math.inf
        known = sorted((search.sign * score, place) for place, score in enumerate(scores) if score is not None)
        places = [place for score, place in known if score < top][:_TEXTS] or [place for _, place in known[:_TEXTS]]
        self._texts, self._before = [self._all_texts[place] for place in places], [scores[place] for place in places]
        self._start, self._scores, self._turn = search.words, {}, cycle(range(len(places)))
        self._pool = self._pool or Nominator(self._spec, search, self._allowed).plausible(_FIELD + _RESERVE)

    def _compose(self, length: int) -> Group:
        field, reserve = self._pool[:_FIELD], self._pool[_FIELD:]
        self._spread(field, 4, self._passes(2), f"screening {len(field)}, four to a call")
        if not self._moves(self._leading_groups()):
            self._spread(field, 16, 2, f"screening {len(field)}, sixteen to a call")
            self._spread(reserve, 12, 1, f"screening {len(reserve)} more, twelve to a call")
            if not self._moves(self._leading_groups()):
                return self._give_up(length)
        for words, passes in _ROUNDS:
            self._spread(self._best()[:words], 4, self._passes(passes), f"racing {words}, four to a call")
        best = self._best()
        seen = [
            tuple(sorted(group, key=best.index)[:length]) for group in self._leading_groups() if set(group) <= set(best)
        ]
        finalists = [
            *islice(combinations(best[: length + _FINALISTS], min(length, len(best))), _FINALISTS - 1),
            *seen[:1],
        ]
        return max(finalists, key=self._gain) if self._moves(finalists) else self._give_up(length)

    def _give_up(self, length: int) -> Group:
        """Returns the best words so far, or raises NoSignal if the phrase is still empty."""
        if not self._search.words:
            raise NoSignal
        return tuple(self._best()[:length])

    def _passes(self, usual: int) -> int:
        return math.ceil(usual * _PASSES[self._spec.effort])

    def _spread(self, words: Sequence[int], size: int, passes: int, stage: str) -> None:
        """Deals the words into groups, anew for each pass, and tries each group on one text."""
        for _ in range(passes):
            dealt = [word for word in words if word not in self._search.banned]
            seeded(self._spec.seed, "groups", len(self._scores)).shuffle(dealt)
            groups = (tuple(dealt[start : start + size]) for start in range(0, len(dealt), size))
            self._try([(group, next(self._turn)) for group in groups], stage)

    def _moves(self, groups: Sequence[Group]) -> bool:
        """Tries the groups on every text, and says whether one beats a fresh verdict by more than the judge's noise."""
        self._try([(group, place) for group in groups for place in range(len(self._texts))], "checking the leaders")
        search, unmoved = self._search, Edit(f"{phrase_of(self._start)} .".strip())
        fresh = [score.value for score in search.scorer.tried([(text, unmoved) for text in self._texts])]
        noise = mean_of([gap and gap**2 for gap in differences(fresh, self._before)]) or 0
        # A full stop that lifts every text is no noise, but a judge that any word moves.
        steady = len(set(differences(fresh, self._before))) == 1
        bar = 0 if steady else 2 * math.sqrt(noise / len(fresh))
        return any(self._gain(group, self._before if steady else fresh) > bar + 1e-9 for group in groups)

    def _gain(self, group: Group, before: Sequence[float | None] | None = None) -> float:
        after = [self._scores.get((group, place)) for place in range(len(self._texts))]
        return self._search.sign * (mean_of(differences(after, before or self._before)) or 0)

    def _leading_groups(self) -> list[Group]:
        groups = sorted(dict.fromkeys(group for group, _ in self._scores), key=lambda group: -self._gain(group))
        return [group for group in groups[:_LEADING] if self._gain(group) > 0]

    def _try(self, entries: Sequence[tuple[Group, int]], stage: str) -> None:
        search, new = self._search, [entry for entry in entries if entry not in self._scores]
        trials = [(self._texts[place], Edit(self._text(group))) for group, place in new]
        for scores in search.scorer.stream(trials):
            self._scores |= {new[trial]: score.value for trial, score in scores.items()}
            self._fit()
            for trial, score in islice(scores.items(), 1):
                sample = sample_of(trials[trial][0], trials[trial][1].phrase, self._before[new[trial][1]], score)
                search.context.emit(
                    Raced(search.words, stage, tuple(map(self._candidate, self._best()[:LEADERS])), sample)
                )
        search.end_round()

    def _text(self, group: Group) -> str:
        return phrase_of([*self._start, *(self._search.vocabulary[word] for word in group)])

    def _observations(self) -> Iterator[tuple[Group, int, float]]:
        return ((*entry, score) for entry, score in sorted(self._scores.items()) if score is not None)

    def _fit(self) -> None:
        """Estimates what each word adds. Every text has a level of its own, which is hardly penalised."""
        seen = list(self._observations())
        words = {
            word: column for column, word in enumerate(sorted({member for group, _, _ in seen for member in group}))
        }
        features = np.zeros((len(seen), len(words) + len(self._texts)))
        for row, (group, place, _) in enumerate(seen):
            features[row, [*map(words.__getitem__, group)]], features[row, len(words) + place] = 1, 30
        changes = np.array([self._search.sign * (score - (self._before[place] or 0)) for _, place, score in seen])
        weights = features.T @ np.linalg.solve(features @ features.T + _PENALTY * np.eye(len(seen)), changes)
        self._worth = {word: round(float(weights[column]), 3) for word, column in words.items()}

    def _best(self) -> list[int]:
        """Returns the words tried, by their worth. Ties go to the more plausible."""
        tried = [word for word in self._pool if word in self._worth and word not in self._search.banned]
        return sorted(tried, key=lambda word: -self._worth[word])

    def _candidate(self, word: int) -> Candidate:
        scores = [score for group, _, score in self._observations() if word in group]
        return Candidate(
            self._search.vocabulary[word], mean_of(scores), self._search.sign * self._worth[word], len(scores)
        )
