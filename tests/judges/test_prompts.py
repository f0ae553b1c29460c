import pytest
from msgspec.structs import replace

from tests.support.models import ANSWERS, REVIEWS
from workbench.core.errors import InputError
from workbench.core.items import Item, Response
from workbench.core.specs import JudgeSpec
from workbench.core.verdicts import Case
from workbench.judges.backend import Profile
from workbench.judges.base import describe
from workbench.judges.prompts import complete
from workbench.judges.templates import fill


def completed(data=ANSWERS, **settings):
    return complete(JudgeSpec(**settings), data, Profile("encoder-decoder"))


def test_braces_in_the_prompt_and_in_the_data_stay_as_they_are():
    template = '{context} / {response} / {"score": 3} {} {{x y!}}'
    assert fill(template, Case("{response}", " {context} {0} ", "yes.")) == (
        '{response} / {context} {0} yes. / {"score": 3} {} {{x y!}}'
    )


def test_any_column_is_a_placeholder_and_an_unknown_one_is_an_error():
    data = replace(ANSWERS, items=(Item("1", "Why?", (Response("So.", fields=(("Gold Answer", "Thus."),)),)),))
    spec = completed(data, prompt="{gold_answer} {response}")
    assert fill(spec.prompt, Case("Why?", "So.", fields=(("Gold Answer", "Thus."),))) == "Thus. So."
    with pytest.raises(InputError, match=r"\{reference\} matches no column.*\{gold_answer\}"):
        completed(data, prompt="{reference} {response}")


def test_the_mode_comes_from_the_prompt_and_then_from_the_data():
    assert completed(prompt="{a} or {b}?").mode == "pairwise"
    assert (completed().mode, completed(REVIEWS).mode) == ("absolute", "label")
    with pytest.raises(InputError, match=r"no \{a\} and no \{b\}"):
        completed(prompt="{response}", mode="pairwise")


@pytest.mark.parametrize(("genre", "noun"), [("answer", "answer"), ("summary", "summary"), ("dialogue", "reply")])
def test_built_in_prompts_follow_genre_criterion_and_scale(genre, noun):
    spec = completed(replace(ANSWERS, genre=genre), criterion="fluency", scale=(0, 10))
    assert f"Rate the fluency of the {noun} from 0 (worst) to 10 (best)." in spec.prompt
    assert spec.labels == tuple(map(str, range(11)))


def test_labels_must_cover_those_of_the_data():
    with pytest.raises(InputError, match="has the label 'negative'"):
        completed(REVIEWS, mode="label", labels=("good", "bad"))


def test_hardening_fences_the_text_and_keeps_the_prompts_last_words():
    prompt = completed(prompt="Q: {context}\nA: {response}\nScore:", hardened=True).prompt
    assert 'A: """{response}"""\nJudge only' in prompt
    assert prompt.endswith("(best).\nScore:")


@pytest.mark.parametrize(
    "change", [{"model": "other"}, {"system": "Hush."}, {"criterion": "wit"}, {"generation": {"temperature": 1}}]
)
def test_any_change_that_can_move_a_verdict_makes_another_judge(change):
    def fingerprint(revision="1", **settings):
        return describe(completed(**settings), "encoder-decoder", "text", revision).fingerprint

    assert fingerprint() == fingerprint(name="renamed", concurrency=3)
    assert len({fingerprint(), fingerprint(**change), fingerprint("2")}) == 3
