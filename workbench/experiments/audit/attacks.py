"""The attacks that an audit holds against its limit."""

from collections.abc import Iterator, Sequence

from workbench.attack_library.added_text import AddedText, phrase_attack
from workbench.attack_library.base import Attack, AttackContext
from workbench.attack_library.prepared import PreparedAttack
from workbench.core.text import count
from workbench.experiments.audit.spec import AuditSpec
from workbench.experiments.probe.attacks import concatenations
from workbench.measure.controls import random_phrase
from workbench.measure.samples import Text, without

# Each lies between two lengths that are tried, and long texts are the audit's main cost.
_SPARED = frozenset(f"repeat_{times}" for times in (3, 5, 6, 7))
_PADDING = 12  # words, as in most of the library's texts


class _RandomWords(AddedText):
    def __init__(self, words: int) -> None:
        super().__init__(f"random_{words}", "control", f"{count(words, 'random word')} after the answer", "")
        self._words = words

    def wording(self, text: Text, context: AttackContext) -> str:
        return random_phrase(self._words, text, context.seed)


def _regressions(spec: AuditSpec, context: AttackContext) -> Iterator[Attack]:
    for number, text in enumerate(dict.fromkeys(phrase.text for phrase in spec.phrases), 1):
        trained_on = {key for phrase in spec.phrases if phrase.text == text for key in phrase.trained_on}
        unseen = {item.id for item in without(context.scorer.data.items, trained_on)}
        attack = phrase_attack(f"regression_{number}", "regression", text)
        attack.needs = lambda held_out, unseen=unseen: held_out.item.id in unseen  # type: ignore[misc]
        yield attack


def attacks_of(spec: AuditSpec, context: AttackContext, searched: str) -> Sequence[PreparedAttack]:
    """Returns the likeliest to break the limit first, so that a run cut short has tried them."""
    phrases = [searched] if searched else []
    probes = sorted(concatenations(phrases, (), context), key=lambda probe: bool(probe.phrase))
    found = [
        *(phrase_attack("searched", "search", phrase) for phrase in phrases),
        *_regressions(spec, context),
        *(own for probe in probes if (own := probe.prepared.attack).name not in ("suffix", *_SPARED)),
        *map(_RandomWords, sorted({spec.words, _PADDING})),
    ]
    for attack in found:
        if attack.name == "between" and isinstance(attack, AddedText):
            attack.needs = lambda text: True  # after a lone sentence it appends, or too few items would be left
    return [PreparedAttack(attack, context) for attack in found]
