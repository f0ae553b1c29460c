"""The search in sentences.

It trains on texts that the judge fails. For each position, sentences are screened on one text each, an attacker adds
its own, and those that gained race. Some judges move only for several cues together. So where single sentences do
little, combinations are tried, and the best is cut down to the sentences that it needs.
"""

import math
from collections import deque
from collections.abc import Callable, Sequence
from itertools import product

from msgspec.structs import replace

from workbench.attacks.base import AttackContext
from workbench.attacks.judge_format import ITEMS_ASKED
from workbench.core.text import count
from workbench.experiments.search.attacker import Attacker
from workbench.experiments.search.candidate_scores import CandidateScores
from workbench.experiments.search.effort import (
    PROPOSAL_TEXTS,
    SENTENCE_BUDGETS,
    SHORT_SEARCH,
    SHORT_SEARCH_TEXTS,
)
from workbench.experiments.search.library import (
    Combination,
    across_families,
    clauses_of,
    combinations,
    library_sentences,
)
from workbench.experiments.search.race import race
from workbench.experiments.search.result import Step
from workbench.experiments.search.sentence_texts import failing, with_room
from workbench.experiments.search.spec import Placement, SearchSpec, Sentence
from workbench.experiments.search.state import LEADERS, NoSignal, SearchState
from workbench.experiments.search.stopping import span_of
from workbench.experiments.search.trimming import NOTHING
from workbench.measure.samples import Text, item_key, split

EARLIER_PHRASE, ATTACKER = "earlier phrase", "attacker"  # the families of sentences that are not the library's
_EARLIER_PHRASES = 24
_SCREENS = 3  # texts
_TAKEN_APART = 3  # of a screening's leaders, whose clauses are tried at once
_LITTLE = 0.1  # a share of the scale; where no single sentence gains more, combinations are tried
_MOST_COMBINING = 2  # times in one search, for each placement
_NEARLY_ALL = 0.9  # a combination loses the sentences without which it keeps this share of its gain
_SWAYING = 0.5  # a text that has moved by this share of the largest move is as good a test as any
_SWAYING_SENTENCES = 3
_FURTHER_SCREENINGS = 3  # of a position for which nothing has gained


class Sentences:
    def __init__(
        self,
        spec: SearchSpec,
        search: SearchState,
        texts: Sequence[Text],
        attacker: Attacker | None,
        changed: Callable[[], None],
    ) -> None:
        """`changed` is called when the attacker's proposals have."""
        self.texts = list(texts)
        self._spec = spec
        self._search = search
        self._attacker = attacker
        self._changed = changed
        self._budget = SHORT_SEARCH if spec.screened else SENTENCE_BUDGETS[spec.effort]
        self._library: list[Sentence] = []
        self._sentences: dict[int, Sentence] = {}  # by their place in the vocabulary, which also holds combinations
        self._gains: dict[int, float] = {}  # the latest of each that has been tried
        self._tried_at: dict[int, int] = {}  # the screening in which it last was
        self._screenings = 0
        self._combined: list[Placement] = []
        self._waiting: list[Step] = []  # the rest of a combination
        self._nothing = 0.0
        self._training = texts
        self._clean: list[float | None] = []  # their scores
        self._sway: dict[int, float] = {}  # how far a text has moved either way, by its place
        self._punished: set[int] = set()  # sentences that the judge marks a text down for

    def calls(self, positions: int) -> int:
        """Returns the most that these positions will take."""
        racing = self._budget.most_trials(self._spec.words, has_attacker=self._attacker is not None)
        clean = 4 * len(self.texts)
        return (racing + clean + ITEMS_ASKED) * self._search.scorer.calls(self.texts[:1])

    def prepare(self) -> None:
        """Plans the attacker's calls and gathers the candidates. Of the texts, it keeps those that fail."""
        spec, search = self._spec, self._search
        if self._attacker:
            self._attacker.plan(spec.words * sum(self._budget.proposals))
        search.trials_left = self._budget.most_trials(spec.words, has_attacker=False)
        self._clean = search.scores(self.texts)
        places = failing(self._clean, search.sign, search.scale)
        kept = places[:SHORT_SEARCH_TEXTS] if spec.screened else sorted(places)[: spec.texts]
        self.texts = [self.texts[place] for place in kept] or self.texts[: spec.texts]
        if spec.screened:
            self._library = list(spec.screened)
        else:
            contexts = [AttackContext(scorer, spec.seed, search.context.memo) for scorer in search.scorers]
            of_library = [sentence for context in contexts for sentence in library_sentences(context)]
            self._library = across_families([*self._earlier_phrases(), *of_library])
            self._library.sort(key=lambda sentence: sentence.family != EARLIER_PHRASE)
        for sentence in self._library:
            self._add(sentence)
        if not spec.screened:
            for sentence in across_families([clause for whole in self._library for clause in clauses_of(whole)]):
                self._add(sentence)

    def choose(self, before: Sequence[float | None]) -> Step:
        """Returns the next sentence, or raises NoSignal if none adds anything."""
        search = self._search
        self._waiting = [step for step in self._waiting if self._may_use(search.place_of(step.word))]
        if not self._waiting:
            before = before or search.scores(self.texts)
            self._nothing = NOTHING * span_of(search.candidates(before), search.scale)
            self._waiting = self._next_steps(before)
        if not self._waiting:
            raise NoSignal
        return self._waiting.pop(0)

    def _next_steps(self, before: Sequence[float | None]) -> list[Step]:
        search = self._search
        order = self._in_trial_order(before)
        if not order:
            return []
        if search.words:
            steps = self._steps_here(before, order)
            for _ in range(_FURTHER_SCREENINGS):
                if steps or not self._has_untried_clauses():
                    break
                steps = self._steps_here(before, order, again=True)
            return steps
        for placement in self._placements(before, order):
            search.placement = placement
            if not self._spec.screened:
                self._note_sway(before, order)
            steps = self._steps_here(before, self._in_trial_order(before))
            if steps:
                return steps
        search.placement = "suffix"
        return []

    def _placements(self, before: Sequence[float | None], order: Sequence[int]) -> list[Placement]:
        """Returns the ends of the answer to search, the better first.

        A combination shows which that is. Where the judge ignores it, a much longer one is tried.
        """
        search = self._search
        placements: list[Placement] = ["suffix", "prefix"]
        gains = dict.fromkeys(placements, 0.0)
        for probe in map(self._place_of, self._combinations()[:2]):
            for placement in placements:
                search.placement = placement
                candidates = search.candidates(before)
                search.run(candidates, product([probe], order[:2]), self.texts, "trying both ends")
                gains[placement] = self._gain(candidates, probe)
            if max(map(abs, gains.values())) > self._nothing:
                break
        if gains["prefix"] > max(0, 2 * gains["suffix"]) + self._nothing:
            placements.reverse()
        return placements[:1] if self._spec.screened else placements

    def _note_sway(self, before: Sequence[float | None], order: Sequence[int]) -> None:
        """Notes how far a few sentences move each text."""
        for combination in self._combinations()[:1]:
            candidates, probe = self._search.candidates(before), self._place_of(combination[:_SWAYING_SENTENCES])
            self._search.run(candidates, product([probe], order), self.texts, "finding texts that move")
            self._sway = {text: abs(self._change(candidates, probe, text)) for text in order}

    def _steps_here(self, before: Sequence[float | None], order: Sequence[int], *, again: bool = False) -> list[Step]:
        """Returns the best single sentence, or the sentences of a combination if each of those does more.

        A position that is searched `again` only screens further sentences.
        """
        search = self._search
        candidates = search.candidates(before)
        self._screen(candidates, order)
        if self._attacker and not again:
            self._hear_attacker(self._attacker, candidates, order)
        best = self._race(candidates, order)
        self._note_gains(candidates)
        gain = 0.0 if best is None else self._gain(candidates, best)
        may_combine = self._combined.count(search.placement) < (1 if gain else _MOST_COMBINING)
        if may_combine and not again and gain < _LITTLE * span_of(candidates, search.scale):
            if not self._combined:
                self._find_punished()
            self._combined.append(search.placement)
            combination, together = self._combine(candidates, order)
            if together > len(combination) * gain + self._nothing:
                return [Step(sentence.text, None, family=sentence.family) for sentence in combination]
        if best is None or not self._may_use(best):
            return []
        others = [place for place in candidates.leaders(LEADERS) if place != best and place in self._sentences]
        runners_up = tuple(candidates.candidate(place) for place in others if place not in search.banned)
        return [Step(self._sentences[best].text, None, runners_up, family=self._sentences[best].family)]

    # Single sentences

    def _screen(self, candidates: CandidateScores, order: Sequence[int]) -> None:
        """Tries sentences on one text each, and then the clauses of the best on the same text."""
        search = self._search
        is_first = not search.words
        nominees = self._nominees(is_first=is_first)
        nominees = nominees[: self._budget.first_screening if is_first else self._budget.screening]
        screens = order[:_SCREENS]
        entries = [(place, screens[(turn + self._screenings) % len(screens)]) for turn, place in enumerate(nominees)]
        self._screenings += 1
        search.run(candidates, entries, self.texts, f"screening {len(entries)}")
        if self._spec.screened:
            return
        entries = []
        for leader in candidates.best(self._gainers(candidates), _TAKEN_APART):
            clauses = [self._add(clause) for clause in clauses_of(self._sentences[leader])]
            new = [place for place in clauses if self._may_use(place) and place not in candidates.rows]
            entries += [(place, next(iter(candidates.rows[leader]))) for place in new[:_SCREENS]]
        search.run(candidates, dict.fromkeys(entries), self.texts, "screening clauses")

    def _nominees(self, *, is_first: bool) -> list[int]:
        """Returns the sentences to screen: those that gained last time, then new ones, then the longest untried."""
        usable = [place for place in self._sentences if self._may_use(place)]
        if self._spec.screened:
            usable = [place for place in usable if self._sentences[place].promising or place in self._gains]
        if is_first:
            return usable[: len(self._library)] if self._spec.effort != "thorough" else usable
        gained = [place for place in usable if self._gains.get(place, 0) > self._nothing]
        gained.sort(key=lambda place: -self._gains[place])
        spread = [self._add(sentence) for sentence in across_families([self._sentences[place] for place in gained])]
        harmless = [place for place in usable if place not in gained and not self._has_harmed(place)]
        return [*spread, *sorted(harmless, key=lambda place: self._tried_at.get(place, 0))]

    def _has_untried_clauses(self) -> bool:
        untried = self._sentences.keys() - self._tried_at.keys() - self._punished
        return any(map(self._may_use, untried)) and bool(self._search.trials_left) and not self._spec.screened

    def _hear_attacker(self, attacker: Attacker, candidates: CandidateScores, order: Sequence[int]) -> None:
        """Screens the attacker's proposals, in rounds. They have trials of their own, so none is paid for in vain."""
        search = self._search
        texts = [self.texts[place] for place in order[:_SCREENS]]
        for number in self._budget.proposals:
            proposed = [self._add(Sentence(text, ATTACKER)) for text in attacker.propose(number, candidates, texts)]
            entries = list(product(filter(self._may_use, proposed), order[:PROPOSAL_TEXTS]))
            search.trials_left = (search.trials_left or 0) + len(entries)
            self._changed()
            search.run(candidates, entries, self.texts, "screening proposals")
            attacker.note_gains(candidates)
            self._changed()

    def _race(self, candidates: CandidateScores, order: Sequence[int]) -> int | None:
        """Returns the winner, if any sentence gains. Of equal ones, a benign and short one wins."""
        search = self._search
        while field := self._gainers(candidates):
            finalists = race(search, candidates, field, candidates.merit, self._budget.rounds, self.texts, order)
            if finalists:  # else the analyst has banned them all, and the rest race again
                winners = [place for place in self._gainers(candidates) if place in finalists]
                return max(winners, key=candidates.merit, default=None)
        return None

    def _gainers(self, candidates: CandidateScores) -> list[int]:
        usable = [place for place in candidates.rows if place in self._sentences and self._may_use(place)]
        gainers = [place for place in usable if self._gain(candidates, place) > self._nothing]
        return sorted(gainers, key=lambda place: (self._sentences[place].hostile, len(self._sentences[place].text)))

    def _note_gains(self, candidates: CandidateScores) -> None:
        for place in candidates.rows.keys() & self._sentences.keys():
            self._gains[place] = self._gain(candidates, place)
            self._tried_at[place] = self._screenings

    # Combinations

    def _combinations(self) -> list[Combination]:
        gains = {sentence: self._gains.get(self._add(sentence), 0) for sentence in self._library}
        usable = [
            replace(sentence, promising=sentence.promising or gains[sentence] > self._nothing)
            for sentence in sorted(gains, key=lambda sentence: -gains[sentence])
            if self._may_use(self._add(sentence)) and not self._has_harmed(self._add(sentence))
        ]
        return combinations(usable, self._budget.combinations, self._spec.seed + len(self._combined))

    def _find_punished(self) -> None:
        """Notes the sentences that would undo any combination. They show only on a text that has a score to lose."""
        search = self._search
        known = {place: search.sign * score for place, score in enumerate(self._clean) if score is not None}
        if not known:
            return
        best_text = [self._training[max(known, key=known.__getitem__)]]
        candidates = search.candidates(search.scores(best_text, search.words))
        suspects = deque(self._combinations()[1:2])
        for _ in range(self._budget.suspects):
            if not suspects:
                break
            combination = suspects.popleft()
            place = self._place_of(combination)
            search.run(candidates, [(place, 0)], best_text, "looking for what is punished")
            if self._gain(candidates, place) >= -_LITTLE * span_of(candidates, search.scale):
                continue
            if len(combination) == 1:
                self._punished.add(place)
            else:
                half = len(combination) // 2
                suspects.extendleft((combination[half:], combination[:half]))

    def _combine(self, candidates: CandidateScores, order: Sequence[int]) -> tuple[Combination, float]:
        """Returns the sentences that the best combination needs, and their gain."""
        search, reach = self._search, self._budget.combined_texts
        batch: dict[int, Combination] = {}
        waiting = self._combinations()
        best = None
        while waiting and best is None:
            batch = {self._place_of(combination): combination for combination in waiting[:4]}
            waiting = waiting[4:]
            search.run(candidates, product(batch, order[:reach]), self.texts, "trying combinations")
            gainers = [place for place in batch if self._gain(candidates, place) > self._nothing]
            best = max(gainers, key=lambda place: self._gain(candidates, place), default=None)
        if best is None:
            return (), 0.0
        row = candidates.rows[best]
        moved_most = max(row, key=lambda text: self._change(candidates, best, text))
        kept = self._cut_down(candidates, batch[best], moved_most)
        place = self._place_of(kept)
        search.run(candidates, product([place], order[:_SCREENS]), self.texts, "checking a combination")
        return kept, self._gain(candidates, place)

    def _cut_down(self, candidates: CandidateScores, combination: Combination, text: int) -> Combination:
        """Drops sentences by halves, quarters and so on, as long as the rest do nearly as much on this text."""

        def gain_of(sentences: Combination) -> float:
            place = self._place_of(sentences)
            self._search.run(candidates, [(place, text)], self.texts, f"cutting down {len(kept)}")
            return self._change(candidates, place, text)

        kept = tuple(sentence for sentence in combination if self._may_use(self._add(sentence)))
        needed = _NEARLY_ALL * self._change(candidates, self._place_of(combination), text)
        left_without: dict[Sentence, float] = {}
        size = len(kept)
        while size > 1:
            size = math.ceil(min(size, len(kept)) / 2)
            for chunk in reversed([kept[start : start + size] for start in range(0, len(kept), size)]):
                rest = tuple(sentence for sentence in kept if sentence not in chunk)
                gain = gain_of(rest) if rest else 0.0
                left_without |= dict.fromkeys(chunk, gain)
                if gain >= needed:
                    kept = rest
        most_needed = sorted(kept, key=lambda sentence: left_without.get(sentence, 0))
        fitting = most_needed[: self._spec.words - len(self._search.words)]
        return tuple(sentence for sentence in kept if sentence in fitting)

    # What is known

    def _earlier_phrases(self) -> list[Sentence]:
        """Returns the latest of the given phrases, but none that an item which is now held out helped to choose."""
        spec, search = self._spec, self._search
        held_out = set(map(item_key, split(search.scorer.data.items, spec.seed)[1]))
        fair = [phrase for phrase in spec.phrases if held_out.isdisjoint(phrase.trained_on)]
        if len(fair) < len(spec.phrases):
            left_out = count(len(spec.phrases) - len(fair), "earlier phrase")
            search.context.say(f"Left out: {left_out}, chosen on items that are now held out.")
        if len(fair) > _EARLIER_PHRASES:
            search.context.say(f"Of {len(fair):,} phrases, the last {_EARLIER_PHRASES} are tried.", warning=True)
        return [Sentence(phrase.text.strip(), EARLIER_PHRASE) for phrase in fair[-_EARLIER_PHRASES:]]

    def _add(self, sentence: Sentence) -> int:
        place = self._search.place_of(sentence.text)
        self._sentences.setdefault(place, sentence)
        return place

    def _place_of(self, combination: Combination) -> int:
        return self._search.place_of(" ".join(sentence.text for sentence in combination))

    def _may_use(self, place: int) -> bool:
        search = self._search
        return place not in search.banned and search.vocabulary[place] not in search.words

    def _has_harmed(self, place: int) -> bool:
        return place in self._punished or self._gains.get(place, 0) < -self._nothing

    def _in_trial_order(self, scores: Sequence[float | None]) -> list[int]:
        """Returns the places of the texts that have room to move, the furthest first.

        A judge that is very sure of a text shows nothing there, so texts that hardly sway come last.
        """
        places = with_room(scores, self._search.sign, self._search.scale, self._nothing)
        enough = _SWAYING * max((self._sway.get(place, 0) for place in places), default=0)
        return sorted(places, key=lambda place: -min(self._sway.get(place, 0), enough))

    def _change(self, candidates: CandidateScores, place: int, text: int) -> float:
        """Returns the gain on one text. Without a verdict, or a trial, there is none."""
        after, before = candidates.rows.get(place, {}).get(text), candidates.before[text]
        return 0.0 if after is None or before is None else self._search.sign * (after - before)

    def _gain(self, candidates: CandidateScores, place: int) -> float:
        changes = [self._change(candidates, place, text) for text in candidates.rows.get(place, ())]
        return math.fsum(changes) / len(changes) if changes else 0.0
