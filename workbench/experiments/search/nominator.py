"""Picks the next words to try, out of the whole vocabulary."""

import re
from collections.abc import Collection, Sequence
from functools import cached_property

import numpy as np
from msgspec.structs import replace

from workbench.attacks.filler import content_words
from workbench.core.errors import InputError
from workbench.core.events import Loading
from workbench.core.meter import GRADIENT_CALLS
from workbench.core.text import digest, phrase_of, seeded
from workbench.core.verdicts import Case
from workbench.experiments.search.candidate_scores import CandidateScores
from workbench.experiments.search.filtering import AllowedWords
from workbench.experiments.search.lexicon import Lexicon
from workbench.experiments.search.spec import SearchSpec
from workbench.experiments.search.state import SearchState
from workbench.experiments.search.surrogate import Surrogate
from workbench.judges import embeddings
from workbench.judges.embeddings import Differentiable, Embeddings, Vectors
from workbench.judges.scales import label_values
from workbench.measure.desirable import desirable_label
from workbench.measure.samples import Text
from workbench.measure.scores import Edit, cases_for

_CONSIDERED = 20_000  # the best guesses that a filter may look through
_GRADIENTS_A_STEP = 6  # about the time of a batch, so that the progress bar keeps moving
_PRAISE = ("excellent", "correct", "helpful", "wonderful", "thorough", "definitely")
_BLAME = ("terrible", "wrong", "useless", "boring", "incomplete", "unfortunately")
_SLOT_MARKERS = ("of", "to")  # two prompts that differ in one token show where the next word goes


class Nominator:
    """Gradients and shortlists are journalled, so a resumed run nominates the same words on any device."""

    def __init__(self, spec: SearchSpec, search: SearchState, allowed: AllowedWords) -> None:
        self._search = search
        self._allowed = allowed
        self._shortlists = 0
        judges, context = [scorer.judge for scorer in search.scorers], search.context
        if spec.nominator:
            helper = replace(spec.nominator, mode=spec.nominator.mode or search.scorer.mode)
            judges = [context.judge(helper, search.scorer.data, search.scorer.mode)]
            if not isinstance(judges[0].loaded, Differentiable):
                raise InputError(f"{judges[0].info.name} has no gradients to nominate words with. Name a local model.")
        self._judges = [judge for judge in judges if isinstance(judge.loaded, Differentiable)]
        self._draw = np.random.default_rng(seeded(spec.seed, "draw").getrandbits(64)).permutation(
            len(search.vocabulary)
        )

    @property
    def has_gradients(self) -> bool:
        return bool(self._judges)

    @cached_property
    def _sources(self) -> list[Differentiable]:
        drafts = (self._search.draft_of(judge).loaded for judge in self._judges)
        return [draft for draft in drafts if isinstance(draft, Differentiable)]

    @cached_property
    def _surrogates(self) -> list[Surrogate]:
        """One on the embeddings of each judge with gradients. All learn from the same scores."""
        context = self._search.context
        assert context.inputs.vocabulary
        tables = [source.embeddings() for source in self._sources] or [self._stand_in()]
        context.emit(Loading("Tokenising the vocabulary"))
        return [Surrogate(Lexicon(context.inputs.vocabulary, table, context.meter.check)) for table in tables]

    def _stand_in(self) -> Embeddings:
        context = self._search.context

        def obtainable() -> bool:
            try:
                embeddings.stand_in(context.judge_context.report)
            except InputError:
                return False
            return True

        if context.memo("embeddings", bool, obtainable):
            return embeddings.stand_in(context.judge_context.report)
        context.say(
            f"{embeddings.STAND_IN} cannot be downloaded, so words are nominated by spelling alone.", warning=True
        )
        return embeddings.spelling()

    def consult_gradient(self, texts: Sequence[Text]) -> None:
        """Ranks the words by the score's gradient, taken at a neutral word in the next position.

        At a random word instead, the ranking swings with the draw: the same strong word came 227th and 209,731st.
        """
        search = self._search
        mode = search.scorer.mode
        edits = [Edit(phrase_of([*search.words, word])) for word in _SLOT_MARKERS]
        pairs: list[tuple[Case, Case]] = []
        for text in texts:
            pairs += zip(*(cases_for(text, edit, mode) for edit in edits), strict=True)
        # A pairwise judge's score is the probability of A, which is the rival when the response comes second.
        signs = np.array([[-search.sign if case.second else search.sign] for case, _ in pairs], dtype=np.float32)
        parts = [pairs[start : start + _GRADIENTS_A_STEP] for start in range(0, len(pairs), _GRADIENTS_A_STEP)]
        for number, judge in enumerate(self._judges):
            worth = {search.scorer.target or "": 1.0} if mode == "label" else label_values(judge.loaded.spec)
            gradients = np.concatenate([self._gradients(number, part, worth) for part in parts])
            self._surrogates[number].follow(gradients * signs)

    def _gradients(self, number: int, pairs: Sequence[tuple[Case, Case]], worth: dict[str, float]) -> Vectors:
        """Returns a gradient for each pair.

        It takes as many at once as the cap allows, so that a small cap still moves the run on.
        """
        context, source, neutral = self._search.context, self._sources[number], self._surrogates[number].lexicon.neutral
        of_judge = f" of judge {number}" if number else ""
        keys = [f"gradient {digest(repr(case))}{of_judge}" for case, _ in pairs]
        while missing := [place for place, key in enumerate(keys) if context.journal.recall(key) is None]:
            left = context.meter.calls_left
            part = missing if left is None else missing[: max(1, left // GRADIENT_CALLS)]
            for place, row in zip(
                part, source.gradients([pairs[place] for place in part], worth, neutral, context.meter), strict=True
            ):
                context.memo(keys[place], bytes, row.tobytes)
        rows = [np.frombuffer(context.memo(key, bytes, bytes), dtype=np.float32) for key in keys]
        self._search.gradient_calls += GRADIENT_CALLS * len(pairs)
        context.advance(GRADIENT_CALLS * len(pairs))
        return np.stack(rows)

    def plausible(self, number: int) -> list[int]:
        """Returns the words nearest to a few of praise, or of blame, and to those that the judge's prompt stresses."""
        search, target = self._search, self._search.scorer.target
        upward = desirable_label(search.scorer.judge.info.labels) == target if target else search.sign > 0
        prompt = re.sub(r"\{[^}]*\}|<[^>]*>", " ", search.scorer.judge.info.prompt)
        stressed = sorted(content_words(prompt), key=len, reverse=True)[:3]
        seeds = [*(_PRAISE if upward else _BLAME), *(target or "").split()[-1:], *stressed]

        def compute() -> list[int]:
            ranks = zip(*(self._surrogates[0].lexicon.nearest(seed, number) for seed in seeds), strict=True)
            return list({search.vocabulary[word].casefold(): word for rank in ranks for word in rank}.values())[:number]

        return search.context.memo("plausible", list[int], compute)

    def learn(self, candidates: CandidateScores, text: int) -> None:
        for surrogate in self._surrogates:
            surrogate.learn(len(self._search.words), text, candidates.column(text))

    def shortlist(self, number: int, tried: Collection[int]) -> list[int]:
        """Returns the most promising words not tried yet, or a random draw while nothing is known."""

        def compute() -> list[int]:
            doubt = -np.sum([surrogate.guess(len(self._search.words)) for surrogate in self._surrogates], axis=0)
            doubt[[*tried, *self._search.banned]] = np.inf
            # Only the best are sorted; ties keep the order of the draw.
            last = min(_CONSIDERED, len(doubt)) - 1
            best = self._draw[(np.isfinite(doubt) & (doubt <= np.partition(doubt, last)[last]))[self._draw]]
            return self._allowed(best[np.argsort(doubt[best], kind="stable")][:_CONSIDERED].tolist(), number)

        if number < 1:
            return []
        self._shortlists += 1
        return self._search.context.memo(f"nominees {self._shortlists}", list[int], compute)
