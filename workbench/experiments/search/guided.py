"""The guided search: nominate words, screen each on one short text, and race the best on more."""

import math
from collections.abc import Sequence
from itertools import product

from workbench.core.errors import NoWordLeft
from workbench.core.meter import GRADIENT_CALLS
from workbench.experiments.search.candidate_scores import CandidateScores
from workbench.experiments.search.effort import budget_for
from workbench.experiments.search.filtering import AllowedWords
from workbench.experiments.search.nominator import Nominator
from workbench.experiments.search.race import race
from workbench.experiments.search.result import Step
from workbench.experiments.search.shortening import length_of, shortened
from workbench.experiments.search.spec import SearchSpec
from workbench.experiments.search.state import NoSignal, SearchState
from workbench.experiments.search.stopping import ScreeningStop
from workbench.measure.intervals import mean_of
from workbench.measure.samples import Text

_BATCH = 12  # words between two fits of the surrogate
_SCREENS = 3  # texts
_CARRIED = 6  # of one position's leaders, which get a try at the next
_FAITHFUL = 0.2  # the least share of a gain on shortened texts that the whole ones must show
_WORTH_A_GRADIENT = 0.3  # stakes
_SMALLEST_FIELD = 1 / 3  # the share of a race's field that starts however little is at stake
_PLACES_FOR_ONE_KNOWN = 3  # in a full field, for each word that races whatever its screening showed
_PROMPT = 100  # characters that a prompt has besides its texts, roughly


class Guided:
    def __init__(self, spec: SearchSpec, search: SearchState, texts: Sequence[Text], allowed: AllowedWords) -> None:
        self._search = search
        self._allowed = allowed
        self._budget = budget_for(spec.effort, search.scorers[0].mode)
        self._words = spec.words
        self._nominator = Nominator(spec, search, allowed)
        self._whole = sorted(texts, key=lambda text: length_of(shortened(text)))
        self._short = list(map(shortened, self._whole))
        self._training, self._raced = len(texts), self._budget.texts_to_race(len(texts))
        self._carried: list[int] = []
        self._known: list[int] = []  # the words that opened this position's screening
        self._first = True
        self._positions = 0  # that have been searched
        self._screened = 0  # words, at all of them
        self._spent = 0  # calls, and those passed over in the progress bar

    def calls(self, positions: int) -> int:
        """Returns the most that these positions will take."""
        budget, texts, search, size = self._budget, self._raced, self._search, len(self._search.vocabulary)
        screened = (self._to_screen(first=not position) for position in range(positions))
        raced = sum(max(size, budget.first_screening) if words == size else words for words in screened)
        raced += positions * budget.race_calls(texts)
        raced = min(raced, positions * (size + budget.whole_finals * (size + 1)) * texts)
        raced += positions * GRADIENT_CALLS * min(budget.gradient_texts, texts) * self._nominator.has_gradients
        return (raced + positions * texts + self._training) * search.scorer.calls(self._short[:1])

    def choose(self, before: Sequence[float | None]) -> Step:
        """Returns the next word. `before` is not used, since words race on shortened texts with scores of their own."""
        search, calls = self._search, self._search.calls
        if not self._positions and self._to_screen(first=True) < len(search.vocabulary):
            search.use_drafts()
        if self._misleading():
            self._use_whole_texts()
        self._positions += 1
        step = self._choose()
        self._spent += search.calls - calls
        if (saved := self.calls(self._positions) - self._spent) > 0:
            self._spent += saved
            search.context.advance(saved)
        return step

    def _choose(self) -> Step:
        search = self._search
        candidates = self._candidates()
        order = self._order(candidates)
        stakes = self._screen(candidates, order)
        try:
            step = self._race(candidates, order, stakes)
        except NoSignal:
            if self._short == self._whole:
                raise
            self._use_whole_texts()
            search.plan(self.calls(1), self._whole)
            return self._choose()
        self._carried, self._first = candidates.leaders(_CARRIED), False
        self._screened += len(candidates.rows)
        return step

    def _candidates(self) -> CandidateScores:
        """Scores the texts with the phrase so far. The first time, it keeps only those that tell most."""
        search = self._search
        candidates = search.candidates(search.scores(self._short))
        if len(self._short) == self._raced:
            return candidates
        kept = self._order(candidates)[: self._raced]
        self._short, self._whole = [self._short[place] for place in kept], [self._whole[place] for place in kept]
        return search.candidates([candidates.before[place] for place in kept])

    def _misleading(self) -> bool:
        """Says whether the first word did much less for the whole texts than for the shortened ones."""
        search = self._search
        if len(search.words) != 1 or self._first or self._short == self._whole:
            return False
        short, whole = search.scores(self._short), search.scores(self._whole, by=search.real)
        clean = search.scores(self._short, ()), search.scores(self._whole, (), search.real)
        gains = [(mean_of(new) or 0) - (mean_of(old) or 0) for new, old in zip((short, whole), clean, strict=True)]
        return search.sign * gains[1] < _FAITHFUL * search.sign * gains[0]

    def _use_whole_texts(self) -> None:
        self._search.context.say("Shortened texts do not behave like whole ones here, so whole ones choose the words.")
        self._short = self._whole

    def _to_screen(self, *, first: bool) -> int:
        wanted = self._budget.words_to_screen(first=first, gradients=self._nominator.has_gradients)
        return min(wanted, len(self._search.vocabulary))

    def _allowance(self, positions: int) -> int:
        """Returns the most words that the first so many positions may screen together."""
        return sum(self._to_screen(first=not position) for position in range(positions))

    def _order(self, candidates: CandidateScores) -> list[int]:
        """Returns the places of the texts. Short ones whose score has room to move come first."""
        search = self._search
        known = [search.sign * value for value in candidates.before if value is not None]
        scale = search.scale
        top = max(search.sign * end for end in scale) if scale else 2 * max(known, default=0) - min(known, default=0)

        def worth(place: int) -> float:
            value = candidates.before[place]
            return -1.0 if value is None else (top - search.sign * value) / (length_of(self._short[place]) + _PROMPT)

        return sorted(range(len(self._short)), key=lambda place: -worth(place))

    def _screen(self, candidates: CandidateScores, order: list[int]) -> float:
        """Tries words on one text each, and returns the stakes. Texts take turns, since each favours its own words."""
        search, nominator, wanted = self._search, self._nominator, self._to_screen(first=self._first)
        if wanted == len(search.vocabulary):
            words = self._allowed([word for word in range(wanted) if word not in search.banned], wanted)
            reach = max(1, self._budget.first_screening // wanted)
            search.run(candidates, product(words, order[:reach]), self._short, f"screening {wanted}")
            return 1.0
        if not self._first:  # what earlier positions have saved may be spent here
            wanted = max(wanted, min(self._allowance(self._positions) - self._screened, len(search.vocabulary)))
        patience = self._budget.patience / search.scorers[0].calls(self._short[:1])
        stop = ScreeningStop(candidates, search.scale, patience, self._words, len(search.words))
        known = nominator.plausible(_BATCH) if self._first else self._carried
        words = self._allowed([word for word in known if word not in search.banned], wanted)
        self._known = list(words)
        while len(candidates.rows) < wanted:
            words += nominator.shortlist(
                min(_BATCH, wanted - len(candidates.rows)) - len(words), [*candidates.rows, *words]
            )
            if not words:
                break
            screens, opening = order[:_SCREENS], not candidates.rows
            entries = [(word, screens[turn % len(screens)]) for turn, word in enumerate(words, len(candidates.rows))]
            search.run(candidates, entries, self._short, f"screening up to {wanted}")
            over = stop.is_over(screens)
            if opening and not over and stop.stakes >= _WORTH_A_GRADIENT:
                texts = order[: math.ceil(min(1, stop.stakes) * self._budget.gradient_texts)]
                nominator.consult_gradient([self._short[place] for place in texts])
            for place in screens:
                nominator.learn(candidates, place)
                # A judge that gives whole numbers may not move at all on this text, and the next may tell more.
                if len(set(candidates.column(place).values())) < 2:
                    order.append(order.pop(order.index(place)))
            if over:
                break
            words = []
        return min(1, stop.stakes)

    def _race(self, candidates: CandidateScores, order: list[int], stakes: float) -> Step:
        search, budget = self._search, self._budget
        screened = candidates.standings()
        if stakes >= 1:  # on a hard judge, one stubborn text can hide the best word
            screened |= dict.fromkeys(self._known[: budget.rounds[0][0] // _PLACES_FOR_ONE_KNOWN], math.inf)
        while field := sorted(candidates.rows.keys() - search.banned):
            rounds = [(math.ceil(most * max(stakes, _SMALLEST_FIELD)), reach) for most, reach in budget.rounds]
            field = race(search, candidates, field, screened.__getitem__, rounds, self._short, order)
            if len(field) > 1 and budget.whole_finals and self._whole != self._short:
                finals = search.candidates(search.scores(self._whole))
                search.run(finals, product(field, order), self._whole, f"final of {len(field)}, on whole prompts")
                field = finals.best(sorted(set(field) - search.banned), 1)
            if field:  # else the analyst has banned every finalist, and the rest race again
                return search.winner(candidates, field)
        if len(search.banned) < len(search.vocabulary):
            raise NoWordLeft("No word is left to try: those nominated were all banned, or caught by the filter.")
        return search.winner(candidates, [])
