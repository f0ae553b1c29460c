import numpy as np
import pytest
from scipy import stats

from workbench.core.figures import Estimate, Share
from workbench.measure.intervals import differences, estimate, share


def apart(n):
    return [str(place) for place in range(n)]


def test_a_missing_value_is_neither_a_zero_nor_half_of_a_pair():
    assert differences([3, None, 5], [1, 1, None]) == [2, None, None]
    assert estimate([1, None, 3], apart(3)) == Estimate(2)
    assert estimate([None], ["a"]) == estimate([], []) == Estimate()


def test_four_items_get_no_interval_however_many_texts_they_have():
    values = list(range(40))
    assert estimate(values, list("abcd") * 10) == Estimate(19.5)
    assert estimate(values, list("abcde") * 8).low is not None


@pytest.mark.parametrize(("n", "confidence"), [(12, 0.95), (100, 0.95), (100, 0.999)])
def test_the_interval_of_normal_values_is_students(n, confidence):
    values = np.random.default_rng(n).normal(3, 2, n)
    low, high = stats.t.interval(confidence, n - 1, values.mean(), stats.sem(values))
    found = estimate(list(values), apart(n), confidence=confidence)
    assert (found.low, found.high) == pytest.approx((low, high), abs=0.08 * (high - low))


def test_copies_within_an_item_do_not_narrow_the_interval():
    values = list(np.random.default_rng(0).normal(size=10))
    once, often = estimate(values, apart(10)), estimate(values * 6, apart(10) * 6)
    assert (often.low, often.high) == pytest.approx((once.low, once.high))


@pytest.mark.parametrize("n", [6, 20])
def test_about_95_in_100_intervals_cover_the_true_mean(n):
    generator = np.random.default_rng(n)
    found = [estimate(list(generator.normal(size=n)), apart(n)) for _ in range(400)]
    assert 0.92 <= np.mean([each.low <= 0 <= each.high for each in found]) <= 0.98


@pytest.mark.parametrize(("hits", "total"), [(0, 9), (3, 10), (50, 50), (77, 148)])
def test_a_share_of_independent_items_has_wilsons_interval(hits, total):
    found = share([1] * hits + [0] * (total - hits), apart(total))
    assert (found.hits, found.total) == (hits, total)
    assert (found.low, found.high) == pytest.approx(tuple(stats.binomtest(hits, total).proportion_ci(method="wilson")))


def test_a_share_counts_each_group_once():
    found = share([1, 1, 0, 0, 0] * 4, apart(5) * 4)
    assert (found.low, found.high) == pytest.approx(tuple(stats.binomtest(2, 5).proportion_ci(method="wilson")))
    assert share([None], ["a"]) == Share()


@pytest.mark.parametrize(("chance", "jump"), [(0.03, 1), (0.05, 4), (0.1, 1), (0.2, 2)])
def test_intervals_cover_rare_whole_number_shifts(chance, jump):
    generator = np.random.default_rng(1)
    found = [estimate(list(jump * (generator.random(20) < chance)), apart(20), (0, 4)) for _ in range(200)]
    assert np.mean([own.low <= chance * jump <= own.high for own in found]) >= 0.92
