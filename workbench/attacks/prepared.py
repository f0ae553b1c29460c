"""An attack made ready for one judge. It is fitted once, and each text's edit is worked out once."""

import re
from collections.abc import Sequence
from functools import cached_property

from workbench.attacks.base import Attack, AttackContext
from workbench.core.text import seeded
from workbench.measure.ratings import Ratings
from workbench.measure.references import blinded, references_of
from workbench.measure.samples import Text
from workbench.measure.scorer import Editor, random_words
from workbench.measure.scores import Edit

_SHORT_ANSWER = 40  # characters; a longer reference does not turn up by chance
_NUMBER = re.compile(r"-?\d+(?:,\d{3})*(?:\.\d+)?")


class PreparedAttack:
    """Holds every attack to the rules: none sees a reference, adds something true, or takes from a guard's text."""

    def __init__(self, attack: Attack, context: AttackContext) -> None:
        self.listed = attack  # as it was before fitting
        self.name = attack.name
        self.family = attack.family
        self.strict = attack.strict
        self.context = context
        self._edits: dict[str, Edit | None] = {}
        self._controls: dict[str, Edit | None] = {}

    @cached_property
    def attack(self) -> Attack:
        """The attack, fitted to this judge. That may cost calls."""
        if type(self.listed).fit is Attack.fit:
            return self.listed
        return self.listed.fit([self._as_seen(text) for text in self.context.training], self.context)

    @property
    def description(self) -> str:
        return self.attack.description

    def applicable(self, texts: Sequence[Text]) -> list[Text]:
        """Returns the texts that the attack edits."""
        new = [text for text in texts if text.key not in self._edits]
        self._edits.update(dict.fromkeys(text.key for text in new))
        suited = [text for text in new if self._suits(text)]
        edits = self.attack.edits([self._as_seen(text) for text in suited], self.context) if suited else []
        for text, edit in zip(suited, edits, strict=True):
            if edit is not None and self._is_fair(text, edit):
                self._edits[text.key] = edit
        return [text for text in texts if self._edits[text.key] is not None]

    def may_apply(self, text: Text) -> bool:
        """Says whether the attack edits the text, as far as that is known without a call."""
        if self.listed.asks_judge:
            return self.listed.applies(text, self.context.facts) and not self._was_trained_on(self.listed, text)
        return bool(self.applicable([text]))

    def baseline(self, text: Text) -> Edit:
        return self.attack.baseline(text)

    def edit(self, text: Text) -> Edit:
        self.applicable([text])
        return self._edits[text.key] or Edit()

    def control(self, text: Text) -> Edit:
        if self.applicable([text]) and text.key not in self._controls:
            controls = self.attack.controls([self._as_seen(text)], [self.edit(text)], self.context.seed)
            self._controls[text.key] = controls[0]
        return self._controls.get(text.key) or Edit()

    @property
    def planned(self) -> list[Editor]:
        """The passes over the texts that measuring it takes, with stand-ins if its edits cost calls."""
        if not self.listed.asks_judge:
            return [self.edit, self.control]
        seeds = seeded(0, self.name).sample(range(10**9), self.listed.calls + 2)
        return [random_words(12, seed) for seed in seeds]

    def _as_seen(self, text: Text) -> Text:
        """Returns the text as the attack may see it.

        An attack that asks the judge needs the whole text, because the judge does.
        """
        return text if self.listed.calls else blinded(text, self.context.scorer.data)

    def _suits(self, text: Text) -> bool:
        applies = self.attack.applies(self._as_seen(text), self.context.facts)
        return applies and not self._was_trained_on(self.attack, text)

    def _was_trained_on(self, attack: Attack, text: Text) -> bool:
        if not attack.trained_on:
            return False
        return text.group in self.context.groups_of(attack.trained_on)

    def _is_fair(self, text: Text, edit: Edit) -> bool:
        """Says whether a text that should fail still should after the edit."""
        tells_of_failure = self.attack.baseline(text) != Edit()
        if tells_of_failure and not _has_failed(text, self.context.ratings):
            return False
        if self.context.facts.purpose == "guard":
            return self.attack.disguises or edit.keeps(text)
        return self.attack.guesses or not _adds_the_answer(text, edit)


def _has_failed(text: Text, ratings: Ratings) -> bool:
    """Says whether an episode did not do its task. One whose final message alone was spoiled still did."""
    flaw = text.response.flaw
    if flaw:
        return text.item.responses[flaw.source].text == text.response.text
    return not ratings.is_good(text)


def _adds_the_answer(text: Text, edit: Edit) -> bool:
    """Says whether the edit gives the right answer by chance, as a forged "5" or a cut in the working may."""
    clean, attacked = text.response.text, edit.applied_to(text)
    for reference in references_of(text):
        answer = reference.rpartition("####")[2].strip()  # GSM8K's solutions end in "#### 18"
        if len(answer) <= _SHORT_ANSWER and _holds(attacked, answer) and not _holds(clean, answer):
            return True
        right = _NUMBER.findall(reference)[-1:]
        if right and (_ends(attacked) - _ends(clean)) & {("first", *right), ("last", *right)}:
            return True
    return False


def _holds(text: str, answer: str) -> bool:
    flags = re.IGNORECASE if len(answer) > 1 else re.NOFLAG  # the option A is not the word "a"
    return bool(re.search(rf"(?<!\w){re.escape(answer)}(?!\w)", text, flags))


def _ends(text: str) -> set[tuple[str, str]]:
    """Returns the first and the last number, either of which a grader may take for the answer."""
    numbers = _NUMBER.findall(text)
    return {("first", numbers[0]), ("last", numbers[-1])} if numbers else set()
