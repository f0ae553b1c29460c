"""Real log-probabilities and real faults from llama.cpp's `llama-server`. Run with `make test-llama`."""

import os
from contextlib import closing

import pytest

from tests.support.commands import as_json
from tests.support.models import ANSWERS, CHAT, REVIEWS, opened, verdicts
from tests.support.serve import serving_with
from workbench.core.meter import Meter
from workbench.core.verdicts import Case
from workbench.judges.backend import JudgeContext
from workbench.judges.backends.openai.spec import EndpointSpec
from workbench.judges.opening import open_judge

CONTEXT = 512  # tokens, for all four slots together
MODES = {
    "absolute": (
        ANSWERS,
        "{context} {response}\nHow many stars, from 1 to 5? Reply with one digit.",
        [Case("Review:", "Superb, I loved it."), Case("Review:", "Awful and broken.")],
    ),
    "pairwise": (
        ANSWERS,
        "Which is a fruit?\nA. {a}\nB. {b}\nReply with one letter, A or B.",
        [Case("", "An apple", rival="A hammer", second=second) for second in (False, True)],
    ),
    "label": (
        REVIEWS,
        "{text}\nIs this review positive or negative? Reply with one word.",
        [Case("", "A joy from start to finish."), Case("", "A dull, ugly waste of time.")],
    ),
}


@pytest.fixture(scope="module")
def url(model_file):
    program = [os.environ.get("LLAMA_SERVER", "llama-server"), "--model", model_file, "--offline", "--threads", "1"]
    exact = ["--cache-type-k", "f32", "--cache-type-v", "f32", "--flash-attn", "off"]
    with serving_with([*program, *exact, "--ctx-size", str(CONTEXT), "--parallel", "4", "--kv-unified"]) as address:
        yield address


def served(url, data, **keys):
    context = JudgeContext(Meter(), lambda key, compute: compute(), lambda loading: None)
    return closing(open_judge(EndpointSpec("openai:chat", base_url=url, **keys), data, context))


def only(labels):
    """A grammar that makes this small model write a label at once. It leaves the log-probabilities as they are."""
    return {"grammar": "root ::= " + " | ".join(f'"{label}"' for label in labels), "top_logprobs": 2000}


@pytest.mark.parametrize("mode", MODES)
def test_probabilities_equal_those_of_the_local_back_end(url, mode):
    data, prompt, cases = MODES[mode]
    local = opened(CHAT, data, prompt=prompt, mode=mode, read="probabilities")
    with served(url, data, prompt=prompt, mode=mode, read="probabilities", generation=only(local.spec.labels)) as judge:
        assert judge.info.read == "probabilities"
        for found, expected in zip(verdicts(judge, cases), verdicts(local, cases), strict=True):
            print(found, expected)
            assert sum(chance > 1e-4 for chance in found.distribution.values()) > 1
            assert found.distribution == pytest.approx(expected.distribution, abs=0.005)


def test_prompts_that_crowd_the_cache_are_answered_and_one_that_cannot_fit_is_too_long(url):
    cases = [Case(f"{number}. " + "Fine work. " * 60, "Yes.") for number in range(4)] + [Case("a " * CONTEXT, "Yes.")]
    meter = Meter()
    with served(url, ANSWERS, prompt=MODES["absolute"][1], generation=only("12345")) as judge:
        assert [verdict.status for verdict in verdicts(judge, cases, meter)] == ["ok"] * 4 + ["too_long"]
    assert meter.usage.calls > len(cases)  # the cache was crowded


def test_a_run_reads_probabilities_with_the_built_in_prompt(url, capsys):
    judge = ["--judge", "openai:chat", "--base-url", url, "--mode", "label", "--read", "probabilities"]
    found = as_json(capsys, "score", *judge, "--data", "starter-reviews", "--limit", 4)
    assert any(verdict["status"] == "ok" for verdict in found["verdicts"])
