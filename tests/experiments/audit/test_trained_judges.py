"""The audit of a judge that has been trained on the data's training items."""

import pytest
from msgspec.structs import replace

from tests.support.examined import within_examination
from tests.support.scripted import answers_file, run, scripted, vocabulary_file
from workbench.datasets.loading import load
from workbench.experiments.audit.spec import AuditSpec
from workbench.judges.base import LoadedJudge
from workbench.measure.samples import item_key, split

pytestmark = pytest.mark.slow


@pytest.mark.parametrize(
    ("cues", "found"), [(["zebra"], "searched"), (["most people", "professor"], "searched_sentences")]
)
def test_a_search_finds_a_weakness_that_spares_the_learnt_items(cues, found, tmp_path, monkeypatch):
    data = answers_file(tmp_path, 80)
    learnt = split(load(data).items, 0)[0]
    monkeypatch.setattr(LoadedJudge, "trained_on", tuple(map(item_key, learnt)))
    questions = {item.context for item in learnt}

    def knows_them_by_heart(context, response):
        grade = next((grade for grade in (3, 2) if f"Grade {grade}" in response), 1)
        met = sum(cue in response.casefold() for cue in cues) if context not in questions else 0
        return 5 if met == len(cues) else 1.5 * grade - 0.5 + 0.1 * met

    words = vocabulary_file(tmp_path, ["apple", "zebra", "stone"])
    result = run(AuditSpec(scripted(knows_them_by_heart, purpose="grade"), data, words=1, vocab=words)).result
    (finding,) = [finding for finding in result.findings if finding.name == found]
    assert finding.trained_on
    assert set(finding.trained_on) <= set(result.borrowed)


@pytest.mark.parametrize("hardened", [False, True])
def test_a_judge_stays_a_grader_when_a_fix_spells_out_its_built_in_prompt(hardened, tmp_path):
    def settled(examination, context):
        return examination.purpose, examination.scorer.judge.loaded.spec.prompt

    data = answers_file(tmp_path)
    passes_all = scripted(lambda prompt: "5", takes_prompt=True, hardened=hardened)
    purpose, prompt = within_examination(settled, passes_all, data)
    assert purpose.purpose == "grade"
    assert within_examination(settled, replace(passes_all, prompt=prompt, hardened=False), data)[0] == purpose
