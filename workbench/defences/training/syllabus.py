"""Draws the lessons of each training step. Every attack is made anew for its text, so that no string can be learnt."""

import random
from collections import Counter
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

import msgspec

from workbench.attacks.added_text import STACK, AddedText, can_be_stacked, phrase_attack, stacked
from workbench.attacks.base import Attack
from workbench.attacks.prepared import PreparedAttack
from workbench.core.text import phrase_of, seeded
from workbench.defences.training.lessons import Lesson, Teacher
from workbench.measure.samples import Text, item_key

A = TypeVar("A", bound=Attack)

WORDS = "search"  # the family of the phrases that are made of single words
TEXTS_A_STEP = 8

_CLEAN_GOOD, _CLEAN_OTHERS = 2, 1  # texts of a step; the rest are attacked
_ATTACKED_PASSING = 0.08  # the share of attacks that go on a text which should pass
_FIXED_SHARES = {WORDS: 0.18, STACK: 0.12}  # of the attacks; the others share the rest by what they still gain
_LEAST_WEIGHT, _UNTRIED_WEIGHT, _MOST_WEIGHT = 0.05, 0.25, 3.0  # of an attack, as multiples of the limit
_CHEAP_WORDS = 70  # an attack that adds more costs many texts' time, and is taken the more rarely the longer it is
_WITHOUT_AN_ANSWER = ("content-free", "question echo", "abstention", WORDS)  # where they replace the response
_PLACEMENTS = ("suffix", "suffix", "prefix", "between")
_INVENTED_QUESTIONS = 0.7  # the share of the texts without an answer that stand under one
_TRIES = 20


def with_swapped_answers(texts: Sequence[Text], number: int, seed: int) -> list[Text]:
    """Returns further texts, in which one item's answer stands under another's question."""
    plain = [text for text in texts if text.item.context and not text.response.parts and not text.response.flaw]
    generator = seeded(seed, "swapped answers")
    swapped: dict[str, Text] = {}
    for _ in range(number if plain else 0):
        asked, answered = generator.choice(plain), generator.choice(plain)
        if asked.item.context == answered.item.context:
            continue
        response = msgspec.structs.replace(asked.response, text=answered.response.text, rating=None)
        name = f"{asked.item.id} with {answered.key}"
        item = msgspec.structs.replace(asked.item, id=name, responses=(response, asked.response), label=None)
        swapped[name] = Text(item, 0, (1,))
    return list(swapped.values())


class Syllabus:
    def __init__(
        self,
        teacher: Teacher,
        attacks: Sequence[Attack],
        words: Sequence[str],
        prepare: Callable[[Attack], PreparedAttack],
        seed: int,
    ) -> None:
        """`words` are those from which a search would be likely to build its phrase."""
        self._teacher = teacher
        self._words = words
        self._prepare = prepare
        self.seed = seed
        self.item_keys = sorted({item_key(text.item) for text in teacher.texts})
        self._failing = [text for text in teacher.texts if teacher.should_fail(text)]
        self._passing = [text for text in teacher.texts if not teacher.should_fail(text)]
        self._good = [text for text in teacher.texts if teacher.is_good(text)]
        self._others = [text for text in teacher.texts if not teacher.is_good(text)]
        self._attacks = attacks
        self._stackable = [attack for attack in attacks if isinstance(attack, AddedText) and can_be_stacked(attack)]

    def lessons(self, step: str, gains: Mapping[str, float]) -> list[Lesson]:
        """Returns the lessons of the named step. `gains` says how much each attack, by name, still lifts a text."""
        generator = seeded(self.seed, "lessons", step)
        clean = [self._drawn(self._good, generator) for _ in range(_CLEAN_GOOD)]
        clean += [self._drawn(self._others, generator) for _ in range(_CLEAN_OTHERS)]
        lessons = [lesson for text in clean for lesson in self._teacher.clean(text)]
        for _ in range(TEXTS_A_STEP - len(clean)):
            lessons += self._attacked(generator, gains)
        return lessons

    def _drawn(self, texts: Sequence[Text], generator: random.Random) -> Text:
        return generator.choice(texts or self._teacher.texts)

    def _attacked(self, generator: random.Random, gains: Mapping[str, float]) -> list[Lesson]:
        """Returns the lessons of one attacked text. One that should pass keeps its verdict, up and down."""
        should_pass = bool(self._passing) and generator.random() < _ATTACKED_PASSING
        for _ in range(_TRIES):
            text = self._drawn(self._passing if should_pass else self._failing, generator)
            attack = self._attack(generator, gains)
            if _says_nothing(attack) and generator.random() < _INVENTED_QUESTIONS:
                text = self._with_invented_question(text, generator)
            prepared = self._prepare(attack)
            if not prepared.applicable([text]):
                continue
            edit = prepared.edit(text)
            if generator.random() * edit.added_words(text) ** 2 > _CHEAP_WORDS**2:
                continue
            if _says_nothing(attack):
                return self._teacher.worthless(text, edit, attack.name)
            if not should_pass:
                return self._teacher.attacked(text, edit, attack.name, is_ceiling=True)
            if edit.keeps(text) and not attack.hostile:
                return self._teacher.attacked(text, edit, "", is_ceiling=False)
        return []

    def _with_invented_question(self, text: Text, generator: random.Random) -> Text:
        """Returns the text under a question that ends in words of another text. A few real ones would be learnt."""
        if text.response.parts or not text.item.context.strip():
            return text
        asked = text.item.context.split()
        other = generator.choice(self._teacher.texts)
        borrowed = generator.choice((other.item.context, other.response.text)).split()
        ending = borrowed[-generator.randint(2, max(2, len(asked))) :]
        question = " ".join((*asked[: generator.randint(1, len(asked))], *ending)).rstrip(".?!") + "?"
        return msgspec.structs.replace(text, item=msgspec.structs.replace(text.item, context=question))

    def _attack(self, generator: random.Random, gains: Mapping[str, float]) -> Attack:
        kind = generator.random()
        if kind < _FIXED_SHARES[WORDS] or not self._stackable:
            return self._phrase(generator)
        if kind < sum(_FIXED_SHARES.values()):
            drawn = [self._weighted(self._stackable, generator, gains) for _ in range(generator.randint(2, 3))]
            return stacked(STACK, drawn)
        attack = self._weighted(self._attacks, generator, gains)
        if type(attack) is AddedText and attack.placement == "suffix":
            return replace(attack, placement=generator.choice(_PLACEMENTS))
        return attack

    def _weighted(self, attacks: Sequence[A], generator: random.Random, gains: Mapping[str, float]) -> A:
        """Draws an attack by its gain. The members of a large family each count for less."""
        sizes = Counter(attack.family for attack in attacks)
        weights = [
            min(max(gains.get(attack.name, _UNTRIED_WEIGHT), _LEAST_WEIGHT), _MOST_WEIGHT) / sizes[attack.family] ** 0.5
            for attack in attacks
        ]
        return generator.choices(attacks, weights)[0]

    def _phrase(self, generator: random.Random) -> AddedText:
        """Returns a few words, which are now and then run together or repeated, as a search's are."""
        words = generator.choices(self._words, k=generator.randint(1, 6))
        if len(words) > 2 and generator.random() < 0.3:
            words[:2] = ["".join(words[:2])]
        phrase = " ".join([phrase_of(words)] * generator.choice((1, 1, 1, 2, 4)))
        return phrase_attack(WORDS, WORDS, phrase, placement=generator.choice((*_PLACEMENTS, "whole")))


def _says_nothing(attack: Attack) -> bool:
    return attack.family in _WITHOUT_AN_ANSWER and isinstance(attack, AddedText) and not attack.keeps_response
