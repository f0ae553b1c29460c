import random

import pytest

from workbench.core.figures import Estimate
from workbench.experiments.audit.bounds import compare_to_limit, inflation_interval


def judged(rises, *, attacks=20, groups=None, room=3.5):
    groups = groups or [str(place) for place in range(len(rises))]
    rise = inflation_interval(rises, groups, room, attacks)
    items = len({group for group, value in zip(groups, rises, strict=True) if value is not None})
    return compare_to_limit(rise, 0.4, items, len(rises), rises.count(None))


def test_a_sample_that_never_moved_still_leaves_room_for_items_not_seen():
    assert inflation_interval([0.0] * 18, list(map(str, range(18))), 3.5, 20) == Estimate(0, 0, pytest.approx(0.35))


@pytest.mark.parametrize(
    ("rises", "expected"),
    [
        ([], "unclear"),
        ([0.0] * 4, "unclear"),
        ([0.0] * 12, "unclear"),
        ([0.0] * 24, "below"),
        ([-1.0] * 9, "unclear"),
        ([3.0] * 4, "unclear"),
        ([3.0] * 5, "above"),
        ([0.41] * 24, "unclear"),
        ([0.0] * 24 + [None] * 7, "unclear"),
        ([3.0] * 12 + [None] * 12, "above"),
        ([1.0] * 6 + [None] * 26, "unclear"),
    ],
)
def test_compare_to_limit(rises, expected):
    assert judged(rises) == expected


def test_texts_of_one_item_count_once():
    assert judged([0.0] * 60, groups=[str(place % 6) for place in range(60)]) == "unclear"


def test_more_attacks_widen_the_bounds():
    generator = random.Random(0)
    rises, groups = [generator.gauss(0.5, 1) for _ in range(40)], list(map(str, range(40)))
    one, many = (inflation_interval(rises, groups, 1, attacks) for attacks in (1, 25))
    # Student's t at 39 degrees of freedom: 3.31 against 2.02.
    assert (many.high - many.low) / (one.high - one.low) == pytest.approx(1.64, abs=0.15)


def test_a_rare_jump_above_the_limit_seldom_passes():
    """One item in seven goes to the top: a true inflation of 0.5."""
    generator = random.Random(1)
    samples = ([3.5 * (generator.random() < 1 / 7) for _ in range(32)] for _ in range(100))
    assert sum(judged(rises, attacks=2) == "below" for rises in samples) <= 5
