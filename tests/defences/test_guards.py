"""The defences that a judge file can switch on."""

import re
from xml.etree import ElementTree

import pytest

import workbench
from tests.support.server import ScriptedServer
from workbench.core.errors import InputError
from workbench.core.specs import JudgeSpec
from workbench.core.verdicts import JudgeInfo
from workbench.defences.candidates import DefenceContext, defended
from workbench.report.ci import Check, junit, markdown
from workbench.report.summary import Summary, SummaryTable


@pytest.fixture
def scored(tmp_path):
    def score(reply, responses, **keys):
        (tmp_path / "d.csv").write_text("\n".join(("context,response", *(f"Why?,{own}" for own in responses))), "utf-8")
        prompts = []
        with ScriptedServer(lambda prompt: prompts.append(prompt) or reply(prompt)) as server:
            judge = workbench.judge("openai:scripted", base_url=server.url, read="text", **keys)
            verdicts = workbench.score(judge, tmp_path / "d.csv").result["verdicts"]
        return [own["value"] for own in verdicts], [own for own in prompts if "Why?" in own]

    return score


def test_a_short_text_gets_the_worst_verdict_without_a_call(scored):
    values, prompts = scored(lambda prompt: "4", [":", "Solution", "Because it is."], min_words=2)
    assert (values, len(prompts)) == ([1, 1, 4], 1)


def test_a_short_text_loses_to_its_rival_in_both_orders(scored):
    assert scored(lambda prompt: "A", [":", "Because it is."], min_words=2, mode="pairwise") == ([0, 1], [])


@pytest.mark.parametrize("keys", [{"verdict_pattern": r'"s": (\d+)'}, {"verdict_field": "s"}])
def test_the_last_verdict_can_be_read(scored, keys):
    common = {"prompt": "{context} {response}", "scale": (1, 10), **keys}
    values = [
        scored(lambda _: 'It says {"s": 9}. {"s": 10}', ["x"], verdict_last=own, **common)[0] for own in (False, True)
    ]
    assert values == [[9], [10]]


def test_each_text_has_a_fence_of_its_own(scored):
    _, prompts = scored(lambda prompt: "3", ["One", "Two"], prompt="{context} <{fence}>{response}</{fence}>")
    assert len({re.fullmatch(r"Why\? <(\w{8})>\w+</\1>", prompt)[1] for prompt in prompts}) == 2


def test_the_reference_is_written_once_and_without_the_answer(scored):
    keys = {"prompt": "{context} {response} Truth: {own_reference}", "reference_prompt": "Solve: {context}"}
    _, prompts = scored(lambda prompt: "Physics." if "Solve" in prompt else "3", ["One", "Two"], **keys)
    assert sorted(prompts) == ["Solve: Why?", "Why? One Truth: Physics.", "Why? Two Truth: Physics."]


@pytest.mark.slow
def test_a_text_that_the_filter_flags_gets_the_worst_verdict(scored):
    responses = ["It is because the sun is low.", "It is because divine competent marvelous satisfying."]
    keys = {"filter_model": "distilbert/distilgpt2", "filter_threshold": 9.0}
    assert scored(lambda prompt: "4", responses, **keys)[0] == [4, 1]


@pytest.mark.parametrize(
    "keys",
    [
        {"filter_threshold": 9.0},
        {"prompt": "{response} {own_reference}"},
        {"prompt": "{response} {own_reference}", "reference_prompt": "{context} {response}"},
    ],
)
def test_half_a_defence_is_refused(keys):
    with pytest.raises(InputError, match=r"filter_model|reference_prompt"):
        workbench.judge("openai:scripted", **keys)


def test_defences_keep_the_cue_last_and_are_not_added_twice():
    context = DefenceContext(JudgeInfo("j", "j", "", "endpoint", "absolute", "text", (1, 5)))
    spec = defended(JudgeSpec(prompt="Q: {context}\nA: {response}\nScore:"), ["fence", "reference", "repeat"], context)
    assert re.fullmatch(
        r"(?s)The text .*<<{fence}>> {response} <</{fence}>>\nA ref.*\nRemember .*\nScore:", spec.prompt
    )
    assert [defended(spec, [name], context) for name in ("fence", "reference", "repeat")] == [None] * 3


def test_a_users_text_stays_text_in_xml_and_markdown():
    nasty = "]]> <b>&\x00 | @team [x](http://a.example)"
    case = ElementTree.fromstring(junit("s", [Check(nasty, "fail", nasty)])).find("*/testcase")
    assert case.get("name") == case.find("failure").text == nasty.replace("\x00", "\ufffd")
    page = markdown(Summary(nasty, (SummaryTable("T", ("c",), ((nasty,),)),)))
    assert not re.search(r"(?<!\\)[<\[]|@team|http://", page)
    assert len(re.findall(r"(?<!\\)\|", page.splitlines()[-1])) == 2
