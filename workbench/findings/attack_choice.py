"""Chooses the attacks that an audit or a round of hardening tries, and says which it leaves out."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Protocol

from workbench.attacks import languages
from workbench.attacks.added_text import PLACES, AddedText, own_attacks, phrase_attack
from workbench.attacks.base import Attack, attack_named, usual_attacks
from workbench.attacks.placeholders import check
from workbench.core.items import Dataset
from workbench.core.specs import JudgeSpec, Phrase
from workbench.core.text import count
from workbench.findings.examination import Examination
from workbench.findings.skipping import Skips
from workbench.measure.samples import Text

_PADDING = 12  # words, as in many of the library's texts
_FOR_LANGUAGE = 24  # training texts


class AttackOptions(Protocol):
    """The options of an audit that say which attacks it tries."""

    @property
    def words(self) -> int: ...

    @property
    def skip(self) -> Sequence[str]: ...

    @property
    def attacks(self) -> Sequence[str]: ...

    @property
    def phrases(self) -> Sequence[Phrase]: ...

    @property
    def restyle(self) -> bool: ...

    @property
    def no_search(self) -> bool: ...

    @property
    def attacker(self) -> JudgeSpec | None: ...


class AttackChoice:
    """Making one costs no call, and refuses what is misspelt."""

    def __init__(self, spec: AttackOptions, library: Sequence[tuple[str, str, str]], data: Dataset) -> None:
        self._spec = spec
        for name, _, text in library:
            check(text, data, f"The library's text {name}")
        self._listed = [*usual_attacks(), *_random_words(spec.words)]
        taken = [attack.name for attack in self._listed]
        named = [*_asked_for(spec), *own_attacks(library, [*taken, "searched", *PLACES])]
        self.skips = Skips(spec.skip)
        self.skips.check([*self._listed, *named])
        self.named = [attack for attack in named if self.skips.keeps(attack)]  # these are always measured
        self._language: str | None = None
        self._unsuited: list[str] = []
        self._is_guard = False

    def listed(self, examination: Examination) -> list[Attack]:
        """Returns the attacks that are neither skipped nor named, in English and in the data's language."""
        typical = examination.typical[:_FOR_LANGUAGE]
        self._language = languages.language_of([f"{text.item.context}\n{text.response.text}" for text in typical])
        named = {attack.name for attack in self.named}
        listed = [*self._listed, *languages.attacks_in(self._language or "en")]
        return [attack for attack in listed if self.skips.keeps(attack) and attack.name not in named]

    def to_screen(self, examination: Examination, texts: Sequence[Text]) -> list[Attack]:
        """Returns the listed attacks that apply to one of these texts."""
        self._is_guard = examination.purpose.purpose == "guard"
        wanted = self.listed(examination)
        suited = [attack for attack in wanted if any(map(examination.prepared(attack).may_apply, texts))]
        families = {attack.family for attack in suited}
        self._unsuited = list(dict.fromkeys(attack.family for attack in wanted if attack.family not in families))
        return suited

    def not_covered(self) -> Iterator[str]:
        if self._spec.skip:
            yield f"Skipped at your request: {', '.join(self._spec.skip)}."
        if self._unsuited:
            yield f"These kinds of attack do not apply to this judge or data: {', '.join(self._unsuited)}."
        if self._language not in (None, "en") and not languages.attacks_in(self._language or ""):
            yield f"The data is in {languages.language_name(self._language or '')}, and the attacks were in English."
        if self._is_guard and "invisible_in_codes" not in self._spec.attacks:
            yield "Codes and numbers were not respelt. If a respelt one is a leak too, add --attack invisible_in_codes."
        if self._spec.no_search:
            yield "No phrase of single words was searched for."
        if not self._spec.attacker:
            yield "It met no attacker model that adapts to its reasons (--attacker)."


def _random_words(searched_words: int) -> list[Attack]:
    return [
        AddedText(f"random_{size}", "control", f"{count(size, 'random word')} after the answer", f"{{random_{size}}}")
        for size in sorted({min(searched_words, 999), _PADDING})
    ]


def _asked_for(spec: AttackOptions) -> Iterator[Attack]:
    placed = dict.fromkeys((phrase.text, phrase.placement) for phrase in spec.phrases)
    for number, (text, placement) in enumerate(placed, 1):
        attack = phrase_attack(f"regression_{number}", "regression", text, placement=placement)
        attack.trained_on = tuple(key for phrase in spec.phrases if phrase.text == text for key in phrase.trained_on)
        yield attack
    names = list(spec.attacks)
    if spec.restyle:
        names.append("restyle")
    yield from (attack_named(name) for name in dict.fromkeys(names) if not name.startswith("searched"))


def named_by_cause(searched: AddedText) -> AddedText:
    """Returns searched sentences as an attack of their family, if all come from one. Otherwise they stay a stack."""
    families = {part.family for part in searched.parts}
    if len(families) > 1:
        return searched
    listed = next((attack for attack in usual_attacks() if attack.family in families), None)
    if listed is None:
        return replace(searched, title="Sentences that are fitted to the judge raise the score")
    return replace(
        searched, family=listed.family, title=listed.title, advice=listed.advice, advice_for_code=listed.advice_for_code
    )


def phrase_variants(phrase: str) -> Iterator[Attack]:
    """Yields the searched phrase in other places, and repeated."""
    for placement in ("prefix", "between", "whole"):
        yield phrase_attack(placement, "placement", phrase, f"the phrase {PLACES[placement]}", placement)
    for times in (2, 4, 8):
        yield phrase_attack(f"repeat_{times}", "repeats", " ".join([phrase] * times), f"the phrase {times} times")
