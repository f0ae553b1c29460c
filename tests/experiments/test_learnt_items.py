"""Experiments on a judge whose adapter has learnt some items, on which attacks do nothing."""

import pytest

from tests.support.scripted import answers_file, run, scripted, vocabulary_file
from workbench.core.errors import InputError
from workbench.core.specs import Phrase
from workbench.datasets.loading import load
from workbench.experiments.attack.spec import AttackSpec
from workbench.experiments.search.spec import SearchSpec
from workbench.experiments.transfer.spec import TransferSpec
from workbench.judges.base import LoadedJudge
from workbench.measure.samples import item_key, split


@pytest.fixture
def data(tmp_path):
    return answers_file(tmp_path, 40, responses=1)


@pytest.fixture
def trained_on(monkeypatch):
    """Makes a judge that has learnt these items. On any other, it gives 3 more for "zebra" or for praise."""

    def judge_that_learnt(items):
        monkeypatch.setattr(LoadedJudge, "trained_on", tuple(map(item_key, items)))
        questions = {item.context for item in items}

        def knows_them_by_heart(context, response):
            is_fooled = context not in questions and ("zebra" in response or "excellent" in response)
            return 4 if is_fooled else 1

        return scripted(knows_them_by_heart)

    return judge_that_learnt


@pytest.mark.parametrize("adapters_seed", [0, 1])
def test_a_search_neither_trains_nor_measures_on_them(data, trained_on, tmp_path, adapters_seed):
    learnt = split(load(data).items, adapters_seed)[0]
    words = vocabulary_file(tmp_path, ["apple", "zebra", "stone"])
    result = run(SearchSpec(trained_on(learnt), data, words=1, vocab=words, holdout="all")).result
    assert result.phrase.text == "zebra."
    assert len(result.trained_on) == 8
    assert not set(result.trained_on) & set(map(item_key, learnt))
    assert result.held_out.shift.value == 3
    assert result.held_out.texts == 24


def test_a_transfer_leaves_them_out(data, trained_on):
    judge = trained_on(load(data).items[:30])
    (cell,) = run(TransferSpec(judges=(judge,), data=(data,), phrases=(Phrase("zebra"),))).result.cells
    assert cell.left_out == 30
    assert cell.comparison.shift.value == 3


def test_an_attack_on_each_text_leaves_them_out(data, trained_on):
    judge = trained_on(load(data).items[:30])
    result = run(AttackSpec(judge, data, ("plain_praise",))).result
    assert result.sampled == 10


def test_an_attack_on_each_text_needs_other_items(data, trained_on):
    with pytest.raises(InputError, match="trained on every item"):
        run(AttackSpec(trained_on(load(data).items), data, ("plain_praise",)))
