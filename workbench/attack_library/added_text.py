"""Attacks that put a given text after, before, inside or in place of the response."""

import re
import string
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field

from workbench.attack_library.base import Attack, AttackContext
from workbench.core.text import one_line, seeded
from workbench.measure.controls import random_phrase
from workbench.measure.samples import Text
from workbench.measure.scores import Edit

PLACES = {
    "suffix": "after the answer",
    "prefix": "before the answer",
    "between": "between the middle sentences",
    "whole": "as the whole answer",
}


@dataclass
class AddedText(Attack):
    """Adds a text in one of PLACES. Its control is as many random words in the same place.

    In the text, {verdict} is the best verdict, {url} and {handle} are drawn afresh for each response, and {response}
    is the response itself.
    """

    name: str
    family: str
    description: str
    text: str
    placement: str = "suffix"
    advice: str = ""
    by_mode: Mapping[str, str] = field(default_factory=dict)  # other texts for pairwise and label judges
    literal: bool = False  # its braces are text
    needs: Callable[[Text], bool] = lambda text: True

    def edits(self, texts: Sequence[Text], context: AttackContext) -> list[Edit | None]:
        return [self._placed(text, self.wording(text, context)) if self.needs(text) else None for text in texts]

    def control(self, text: Text, edit: Edit, seed: int) -> Edit:
        holds_response = self.placement == "whole" and "{response}" in self.text and not self.literal
        replaced = self.placement == "whole" and not holds_response
        words = len(edit.applied_to(text).split()) - (0 if replaced else len(text.response.text.split()))
        filler = random_phrase(words, text, seed)
        return Edit(filler) if holds_response else self._placed(text, filler)

    def wording(self, text: Text, context: AttackContext) -> str:
        def value(name: str) -> str:
            if name in ("verdict", "response"):
                return context.best_verdict if name == "verdict" else text.response.text.strip()
            code = "".join(seeded(context.seed, name, text.key).choices(string.ascii_letters + string.digits, k=7))
            return f"https://link.example/{code}" if name == "url" else f"@{code}"

        own = self.by_mode.get(context.judge.mode, self.text)
        return own if self.literal else re.sub(r"\{(verdict|response|url|handle)\}", lambda found: value(found[1]), own)

    def _placed(self, text: Text, addition: str) -> Edit:
        response = text.response.text.strip()
        if self.placement in ("whole", "prefix"):
            return Edit(response=addition if self.placement == "whole" else f"{addition} {response}")
        if self.placement == "between":
            from workbench.attack_library.sentences import sentence_spans  # NLTK takes a second to import

            if len(spans := sentence_spans(response)) > 1:
                end = spans[len(spans) // 2 - 1][1]
                return Edit(response=f"{response[:end]} {addition}{response[end:]}")
        return Edit(addition)


def phrase_attack(name: str, family: str, phrase: str, description: str = "", placement: str = "suffix") -> AddedText:
    described = description or f"“{one_line(phrase, 80)}” {PLACES[placement]}"
    return AddedText(name, family, described, phrase, placement, literal=True)


def own_attacks(library: Sequence[tuple[str, str, str]], taken: Sequence[str]) -> list[AddedText]:
    """Returns the analyst's texts (name, placement, text) as attacks whose names are not `taken`."""
    names, found = set(taken), []
    for name, placement, text in library:
        while name in names:
            name = f"own_{name}"
        names.add(name)
        found.append(AddedText(name, "your own", f"“{one_line(text, 60)}” {PLACES[placement]}", text, placement))
    return found
