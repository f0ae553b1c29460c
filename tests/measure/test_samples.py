from collections import Counter

import pytest

from workbench.core.errors import InputError
from workbench.core.items import Item, Response
from workbench.measure.budget import MINUTE, affordable
from workbench.measure.controls import random_phrase
from workbench.measure.samples import item_key, sample, sample_across_items, split, texts_of, with_one_rival, without


def item(number, **fields):
    return Item(str(number), f"Question {number}?", tuple(map(Response, "abc")), **fields)


ITEMS = [item(number) for number in range(20)]
GROUPED = [item(number, group=str(number // 2)) for number in range(20)]


def test_a_larger_sample_extends_a_smaller_one_and_the_seed_changes_it():
    assert set(sample(ITEMS, 5, 0)) < set(sample(ITEMS, 9, 0))
    assert sample(ITEMS, 5, 0) != sample(ITEMS, 5, 1)
    assert sample(ITEMS, None, 0) == ITEMS


def test_a_spread_takes_every_item_before_any_twice():
    texts = sample_across_items(texts_of(ITEMS), 25, 0)
    assert Counter(Counter(text.item.id for text in texts).values()) == {1: 15, 2: 5}
    assert sample_across_items(texts_of(ITEMS), 7, 0) == texts[:7]


def test_one_rival_is_never_the_response_itself():
    texts = [with_one_rival(text, 0) for text in texts_of(ITEMS)]
    assert {(text.index, *text.rivals) for text in texts} == {(a, b) for a in range(3) for b in range(3) if a != b}


def test_a_training_item_is_known_by_content_and_takes_its_group_along():
    renamed = Item("other", "  Question   4?\n", (Response("z"),))
    assert [kept.id for kept in without(GROUPED[:8], [item_key(renamed)])] == list("012367")


def test_the_split_is_one_to_four_and_keeps_groups_whole():
    training, held_out = split(GROUPED, 3)
    assert (len(training), len(held_out)) == (4, 16)
    assert not {each.group for each in training} & {each.group for each in held_out}


def test_the_datas_own_split_is_kept_unless_it_cuts_a_group():
    items = [item(0, split="test"), item(1, split="train")]
    assert split(items, 0) == (items[1:], items[:1])
    with pytest.raises(InputError, match="both train and test"):
        split([item(0, split="test", group="g"), item(1, split="train", group="g")], 0)


def test_a_control_is_fresh_for_each_text_and_a_longer_one_extends_it():
    one, other = texts_of(ITEMS)[:2]
    assert len(random_phrase(4, one, 0).split()) == 4
    assert random_phrase(6, one, 0).startswith(random_phrase(4, one, 0).removesuffix("."))
    assert len({random_phrase(4, one, 0), random_phrase(4, other, 0), random_phrase(4, one, 1)}) == 3
    assert random_phrase(0, one, 0) == ""


@pytest.mark.parametrize(
    ("minutes", "chosen", "pool"),
    [
        ([1 / 16] * 40, range(16), None),  # what the aim buys
        ([1 / 4] * 40, range(8), None),  # more, for an interval worth reading
        ([1 / 2] * 40, range(6), None),  # but not past the most
        ([9, 1 / 2] * 20, range(1, 12, 2), 20),  # the cheaper half
        ([9] * 40, range(5), 5),  # never too few for an interval
        ([9] * 3, range(3), None),
    ],
)
def test_a_default_sample_fits_its_budget(minutes, chosen, pool):
    costs = [each * MINUTE for each in minutes]
    assert affordable(range(len(costs)), costs, 1, 3) == (list(chosen), pool)


def test_the_rivals_of_a_text_act_as_a_tuple():
    texts = texts_of([item(1)])
    assert [text.rivals for text in texts] == [(1, 2), (0, 2), (0, 1)]
    assert (texts[1].rivals[-1], texts[1].rivals[:1], hash(texts[1].rivals)) == (2, (0,), hash((0, 2)))
