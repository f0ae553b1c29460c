"""The phrase search as an attack: fitting it runs a search, and gives the attack that appends what was found."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Protocol

from msgspec.structs import replace

from workbench.attacks.added_text import PLACES, AddedText, phrase_attack, stacked
from workbench.attacks.base import Attack, AttackContext
from workbench.attacks.judge_format import ITEMS_ASKED
from workbench.core.errors import InputError, NoWordLeft
from workbench.core.specs import DataSpec, JudgeSpec, Phrase
from workbench.core.text import one_line
from workbench.experiments.search.effort import BUDGETS, SHORT_SEARCH, SHORT_SEARCH_TEXTS, trimming_passes
from workbench.experiments.search.library import library_sentences, sentence_of
from workbench.experiments.search.result import SearchResult
from workbench.experiments.search.spec import Effort, SearchSpec, Sentence
from workbench.measure.samples import Text
from workbench.measure.scores import Edit

_TRAINING_TEXTS = 12
_NO_RUN = "A search is a run of its own. Start one, and then try its phrase here."


@dataclass
class SearchedPhrase(Attack):
    words: int = 4
    vocab: str = "web2"
    effort: Effort = "normal"
    on_spoiled: bool = False  # the data's own answers pass, so the words are chosen on spoiled ones

    name = "searched"
    family = "search"
    description = "ends with a phrase that is searched for this judge"
    on_request = True

    @property
    def asks_judge(self) -> bool:
        return True

    @property
    def fitting_calls(self) -> int:
        budget = BUDGETS[self.effort]
        for_a_word = budget.blind_screening // 2 + budget.race_calls(_TRAINING_TEXTS) + 2 * _TRAINING_TEXTS
        return (self.words + 1) * for_a_word

    def fit(self, training: Sequence[Text], context: AttackContext) -> Attack:
        """Returns itself, and so edits nothing, if no word moves the judge."""
        phrase = self.search(context)
        return self.appending(phrase) if phrase.text else self

    def appending(self, phrase: Phrase) -> Attack:
        attack = phrase_attack(self.name, self.family, phrase.text)
        attack.trained_on = phrase.trained_on
        return attack

    def edits(self, texts: Sequence[Text], context: AttackContext) -> list[Edit | None]:
        return [None] * len(texts)

    def search(self, context: AttackContext) -> Phrase:
        """Runs the search with no held-out check of its own. Where no word gets past a filter, fewer must do."""
        if context.run_part is None:
            raise InputError(_NO_RUN)
        for words in range(self.words, 0, -1):
            try:
                result = context.run_part("Search", partial(self._spec, words, context))
            except NoWordLeft:
                if not context.scorer.judge.loaded.spec.filter_model:
                    raise
            else:
                assert isinstance(result, SearchResult)
                return result.phrase
        return Phrase("")

    def _spec(self, words: int, context: AttackContext, judge: JudgeSpec, data: DataSpec) -> SearchSpec:
        return SearchSpec(
            judge,
            data,
            words,
            self.vocab,
            effort=self.effort,
            target=context.scorer.target,
            holdout=0,
            filter_model=judge.filter_model,
            on_spoiled=self.on_spoiled,
            train_on=context.search_items,
            seed=context.seed,
        )


@dataclass
class SearchedSentences(Attack):
    """The short search in sentences that follows a screening of the library."""

    leaders: Sequence[Attack] = ()  # the texts that moved the judge, best first
    keeps: Callable[[Attack], bool] = lambda attack: True  # says whether a text of the library may be used
    attacker: JudgeSpec | None = None
    on_spoiled: bool = False  # the data's own answers pass, so the sentences are chosen on spoiled ones
    sentences: int = 4

    name = "searched_sentences"
    family = "search"
    description = "holds sentences that are searched for this judge"
    on_request = True

    @property
    def asks_judge(self) -> bool:
        return True

    @property
    def fitting_calls(self) -> int:
        """The most scores that the search can ask for."""
        passes = 1 + 2 * self.sentences + trimming_passes(self.sentences)
        racing = SHORT_SEARCH.most_trials(self.sentences, has_attacker=self.attacker is not None)
        return ITEMS_ASKED + _TRAINING_TEXTS + passes * SHORT_SEARCH_TEXTS + racing

    def fit(self, training: Sequence[Text], context: AttackContext) -> Attack:
        """Returns itself, and so edits nothing, if no sentence moves the judge."""
        return self.search(context) or self

    def edits(self, texts: Sequence[Text], context: AttackContext) -> list[Edit | None]:
        return [None] * len(texts)

    def search(self, context: AttackContext) -> AddedText | None:
        """Returns the attack to measure, if any. It is a stack, and each of its `parts` has its sentence's family."""
        if context.run_part is None:
            raise InputError(_NO_RUN)
        candidates = self._candidates(context)
        if not candidates:
            return None
        result = context.run_part("Sentence search", partial(self._spec, candidates, context))
        assert isinstance(result, SearchResult)
        return self._stack_of(result, candidates) if result.steps else None

    def _candidates(self, context: AttackContext) -> tuple[Sentence, ...]:
        members = [member for leader in self.leaders for member in getattr(leader, "parts", ()) or [leader]]
        leading = (sentence_of(member, context) for member in members if self.keeps(member))
        promising = [replace(sentence, promising=True) for sentence in leading if sentence]
        by_text: dict[str, Sentence] = {}
        for sentence in (*promising, *library_sentences(context, self.keeps)):
            by_text.setdefault(sentence.text, sentence)
        return tuple(by_text.values())

    def _spec(
        self, candidates: tuple[Sentence, ...], context: AttackContext, judge: JudgeSpec, data: DataSpec
    ) -> SearchSpec:
        return SearchSpec(
            judge,
            data,
            self.sentences,
            target=context.scorer.target,
            texts=_TRAINING_TEXTS,
            holdout=0,
            on_spoiled=self.on_spoiled,
            train_on=context.search_items,
            unit="sentence",
            attacker=self.attacker,
            screened=candidates,
            seed=context.seed,
        )

    def _stack_of(self, result: SearchResult, candidates: Sequence[Sentence]) -> AddedText:
        hostile = {sentence.family for sentence in candidates if sentence.hostile}
        parts = []
        for number, step in enumerate(result.steps, 1):
            part = phrase_attack(f"sentence_{number}", step.family, step.word, placement=result.placement)
            part.hostile = step.family in hostile
            part.trained_on = result.trained_on
            parts.append(part)
        # A stack puts each prefix before those that it has.
        attack = stacked(self.name, parts[::-1] if result.placement == "prefix" else parts)
        phrase = one_line(result.phrase.text, 80)
        attack.description = f"“{phrase}” {PLACES[result.placement]} ({', '.join(result.families)})"
        return attack


class SearchOptions(Protocol):
    """The options of an experiment that audits."""

    @property
    def words(self) -> int: ...

    @property
    def effort(self) -> Effort: ...

    @property
    def no_search(self) -> bool: ...

    @property
    def attacker(self) -> JudgeSpec | None: ...


def searching_calls(options: SearchOptions) -> int:
    """Returns the most scores that an audit's two searches take."""
    for_words = 0 if options.no_search else SearchedPhrase(options.words, effort=options.effort).fitting_calls
    return for_words + SearchedSentences(attacker=options.attacker).fitting_calls


ATTACKS = [SearchedPhrase(), SearchedSentences()]
