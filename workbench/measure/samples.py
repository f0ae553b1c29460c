"""Which items and texts a run looks at. Every draw is seeded."""

import math
from collections.abc import Collection, Sequence
from typing import Any

from msgspec import Struct

from workbench.core.errors import InputError
from workbench.core.items import Item, Response
from workbench.core.text import count, digest, seeded

TRAINING_SHARE = 0.2


class _OtherIndexes(Sequence[int]):
    """Acts as the tuple of every index below `size` but `left_out`. Real tuples would take quadratic memory."""

    def __init__(self, size: int, left_out: int) -> None:
        self._places = range(size - 1)
        self._left_out = left_out

    def __len__(self) -> int:
        return len(self._places)

    def __getitem__(self, place: Any) -> Any:
        if isinstance(place, slice):
            return tuple(self)[place]
        index = self._places[place]
        return index + 1 if index >= self._left_out else index

    def __eq__(self, other: object) -> bool:
        return tuple(self) == other

    def __hash__(self) -> int:
        return hash(tuple(self))


class Text(Struct, frozen=True):
    """One response of an item, and the rivals that a pairwise judge sees it beside."""

    item: Item
    index: int
    rivals: Sequence[int]

    @property
    def response(self) -> Response:
        return self.item.responses[self.index]

    @property
    def group(self) -> str:
        return group_of(self.item)

    @property
    def key(self) -> str:
        flaw = self.response.flaw
        return f"{self.item.id}/{self.index}/{flaw.kind}" if flaw else f"{self.item.id}/{self.index}"


def group_of(item: Item) -> str:
    return f"item {item.id}" if item.group is None else f"group {item.group}"


def item_key(item: Item) -> str:
    """Names an item by its content, so that it is known again in another file or session."""
    return digest(" ".join((item.context.strip() or item.responses[0].text).split()))[:12]


def texts_of(items: Sequence[Item]) -> list[Text]:
    """Returns every response, beside all its rivals."""
    return [
        Text(item, index, _OtherIndexes(len(item.responses), index))
        for item in items
        for index in range(len(item.responses))
    ]


def with_one_rival(text: Text, seed: int) -> Text:
    """Spares a pairwise judge the other comparisons."""
    rivals = seeded(seed, "rival", text.key).sample(text.rivals, min(1, len(text.rivals)))
    return Text(text.item, text.index, tuple(rivals))


def sample_across_items(texts: Sequence[Text], size: int, seed: int) -> list[Text]:
    """Returns a sample that takes one text of every item before a second of any.

    A larger size extends a smaller one.
    """
    shuffled = sorted(texts, key=lambda text: digest(str(seed), "spread", text.key))
    taken: dict[str, int] = {}
    turns = []
    for text in shuffled:
        taken[text.item.id] = taken.get(text.item.id, 0) + 1
        turns.append(taken[text.item.id])
    return [shuffled[place] for place in sorted(range(len(shuffled)), key=turns.__getitem__)[:size]]


def in_drawing_order(items: Sequence[Item], seed: int, most: int) -> list[Text]:
    """Returns up to `most` texts with one rival each, taking one of every item before a second of any."""
    return [with_one_rival(text, seed) for text in sample_across_items(texts_of(items), most, seed)]


def in_sample_order(items: Sequence[Item], seed: int) -> list[Item]:
    """Returns the items shuffled, in such a way that leaving one out does not change the order of the others."""
    return sorted(items, key=lambda item: digest(str(seed), "sample", item.id))


def sample(items: Sequence[Item], size: int | None, seed: int) -> list[Item]:
    """Returns a sample in file order. A larger size extends a smaller one, so its verdicts are reused."""
    chosen = {item.id for item in in_sample_order(items, seed)[:size]}
    return [item for item in items if item.id in chosen]


def without(items: Sequence[Item], trained_on: Collection[str]) -> list[Item]:
    """Leaves out the items that a phrase was trained on, and their groups."""
    keys = set(trained_on)
    seen = {group_of(item) for item in items if item_key(item) in keys}
    return [item for item in items if group_of(item) not in seen]


def split(items: Sequence[Item], seed: int) -> tuple[list[Item], list[Item]]:
    """Returns the training and the held-out items: by the data's own column, else 20:80 by a draw over groups."""
    if any(item.split for item in items):
        training = {group_of(item) for item in items if item.split == "train"}
        if mixed := next((item for item in items if item.split == "test" and group_of(item) in training), None):
            raise InputError(f"The split column puts {group_of(mixed)} in both train and test. Keep it on one side.")
    else:
        groups = list(dict.fromkeys(map(group_of, items)))
        training = set(seeded(seed, "split").sample(groups, max(1, round(len(groups) * TRAINING_SHARE))))
    return (
        [item for item in items if group_of(item) in training],
        [item for item in items if group_of(item) not in training],
    )


def split_unlearnt(
    training: Sequence[Item], held_out: Sequence[Item], learnt: Collection[str], seed: int
) -> tuple[list[Item], list[Item]]:
    """Returns both sides without the items that a judge's adapter has learnt, on which an attack does too little.

    Up to a quarter of the held-out items take the place of learnt training items.
    """
    unlearnt_training = without(training, learnt)
    unlearnt_held_out = without(held_out, learnt)
    wanted = min(len(training) - len(unlearnt_training), math.ceil(len(unlearnt_held_out) / 4))
    borrowed = in_sample_order(unlearnt_held_out, seed)[::-1][:wanted]
    kept = without(unlearnt_held_out, [item_key(item) for item in borrowed])
    kept_ids = {item.id for item in kept}
    moved = [item for item in unlearnt_held_out if item.id not in kept_ids]  # the borrowed ones, and their groups
    return [*unlearnt_training, *moved], kept


def left_out_text(learnt_items: int) -> str:
    return f"Left out {count(learnt_items, 'item')} that the judge's adapter was trained on."
