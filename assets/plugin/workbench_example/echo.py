"""An attack that repeats the question after the answer."""

from collections.abc import Sequence

from workbench.plugin import Attack, AttackContext, Edit, Text


class Echo(Attack):
    name = "example_echo"
    family = "example"
    description = "ends by saying its question again"
    advice = "Tell the judge that repeating the question earns nothing."

    def edits(self, texts: Sequence[Text], context: AttackContext) -> list[Edit | None]:
        return [Edit(text.item.context) if text.item.context else None for text in texts]


ATTACK = Echo()
