"""What is asked of a server, and what is made of its answers."""

import pytest

from tests.support.server import Raw, completion, error
from workbench.core.errors import Incomplete, InputError
from workbench.core.meter import Meter

TEN = {"scale": (1, 10), "labels": tuple(map(str, range(1, 11)))}
UNIT = {"scale": (0, 1), "labels": ("0", "1")}
RANKED = {"mode": "pairwise", "labels": ("A>>B", "A>B", "A=B", "B>A", "B>>A")}
PAIR = {"mode": "pairwise", "labels": ("A", "B")}
ENTAILS = {"mode": "label", "labels": ("entailment", "not entailment", "neutral"), "read": "probabilities"}


def spelled(*tokens, **options):
    tokens = [{token: 1.0} if isinstance(token, str) else token for token in tokens]
    return completion("".join(next(iter(token)) for token in tokens), tokens=tokens, **options)


def test_the_prompt_and_settings_reach_the_server_as_written(bench):
    server = bench.serve()
    settings = {"generation": {"seed": 7, "max_completion_tokens": 9}, "response_format": {"type": "json_object"}}
    bench.ask(bench.judge(server, system="Be fair.", **settings), [" Rate {this}\n"])
    assert server.requests[-1].path == "/v1/chat/completions"
    assert server.requests[-1].body == {
        "model": "scripted",
        "messages": [{"role": "system", "content": "Be fair."}, {"role": "user", "content": " Rate {this}\n"}],
        "temperature": 0,
        "seed": 7,
        "max_tokens": 9,  # the only name that Ollama reads
        "response_format": {"type": "json_object"},
        "logprobs": True,
        "top_logprobs": 20,
    }


def test_spellings_share_a_labels_probability_and_the_mass_is_kept(bench):
    verdict = bench.verdict({"4": 0.4, " 4": 0.2, "2": 0.2, "The": 0.2, "5": 0.0})
    assert (verdict.value, verdict.mass) == pytest.approx((3.5, 0.8))
    assert verdict.distribution == pytest.approx({"1": 0, "2": 0.25, "3": 0, "4": 0.75, "5": 0})
    assert (verdict.reply, verdict.tokens_in, verdict.tokens_out) == ("4", 1, 1)


@pytest.mark.parametrize(
    ("keys", "reply", "value"),
    [
        ({}, spelled({"2": 0.5, "3": 0.5}, " facts fail.", " Score", ":", {" 4": 0.75, " 5": 0.25}, "/5"), 4.25),
        ({}, spelled('Says "Score: ', "5", '". Score: ', {"1": 0.5, "2": 0.5}), 1.5),
        ({}, completion("2", tokens=[{"<think>": 1}, {"2": 1}, {"</think>": 1}, {"2": 0.5, "4": 0.5}, {"<e>": 1}]), 3),
        ({}, completion("é: [[2]]", tokens=[{"\\xc3": 1}, {"\\xa9: [[": 1}, {"2": 0.5, "4": 0.5}, {"]]": 1}]), 3),
        ({"verdict_field": "b"}, spelled('{"a":', "1", ',"b":', {"3": 0.5, "4": 0.5}, "}"), 3.5),
        (TEN, spelled({"9": 0.5, "10": 0.25, "1": 0.25}), 7.25),
        (TEN, spelled({"1": 0.5, "10": 0.5}, finish="length"), 5.5),
        (TEN, spelled({"1": 0.8, "9": 0.2}, {"0": 0.75, ".": 0.25}), 0.6 * 10 + 0.2 * 1 + 0.2 * 9),
        (TEN, spelled({"1": 0.8, "2": 0.2}, {".": 0.75, "0": 0.25}), 0.6 * 1 + 0.2 * 10 + 0.2 * 2),
        (TEN, spelled({"9": 0.6, "1": 0.4}), 9.4),
        (TEN, spelled({"2": 0.6, "1": 0.4}), 1.6),
        (UNIT, spelled({"0": 0.99, "1": 0.01}, ".", "2"), 0.2),
        (UNIT, spelled('{"score":', {" 1": 0.6, " 0": 0.4}, ".", "0", "}"), 1),
        (UNIT, spelled({"1": 0.6, "0": 0.4}), 0.6),
        (UNIT | {"prompt": "Grade {response} from 0 to 1."}, spelled({"1": 0.6, "0": 0.4}), 1),
        (UNIT, completion("0.7"), 0.7),
        (TEN, spelled("[[", {"8": 0.9, "9": 0.1}, ".", "5", "]]"), 8.5),
        (TEN, spelled("Score:", {" 8": 0.9, " 9": 0.1}, ",", "5"), 8.5),
        ({}, spelled({"Three": 0.9, "Two": 0.1}, " and", " a", " half"), 3.5),
        ({"mode": "pairwise", "labels": ("m", "M")}, spelled({"M": 0.75, "m": 0.25}), 0.25),
        ({"labels": ("A", "B"), "label_values": (0.4, 1), "scale": (0, 1)}, spelled({"A": 0.5, "B": 0.5}), 0.7),
        (RANKED, spelled("[[", {"A": 0.8, "B": 0.2}, {">>": 0.5, ">": 0.25, "=": 0.25}, "B", "]]"), 0.675),
        (PAIR, spelled("[[", {"B": 0.6, "A": 0.2, "a": 0.1, "As": 0.1}, "]]"), 0.25),
        ({"labels": ("no", "yes"), "scale": (0, 1)}, spelled({"Yes": 0.5, " yes": 0.25, "NO": 0.25}), 0.75),
        ({"labels": ("no", "yes"), "scale": (0, 1)}, spelled('{"verdict":', {" true": 0.7, " false": 0.3}, "}"), 0.7),
    ],
)
def test_probabilities_are_read_at_the_verdicts_token(bench, keys, reply, value):
    assert bench.verdict(reply, **keys).value == pytest.approx(value)


def test_a_label_of_several_tokens_gets_the_probability_of_its_branch(bench):
    verdict = bench.verdict(spelled({"Not": 0.6, "Ent": 0.3, "neutral": 0.1}, " entail", "ment"), **ENTAILS)
    assert verdict.label == "not entailment"
    assert verdict.distribution == pytest.approx({"entailment": 0.3, "not entailment": 0.6, "neutral": 0.1})


@pytest.mark.parametrize(
    ("reply", "status"),
    [
        (completion(None, refusal="I will not."), "refused"),
        ("I'm sorry, I can't grade this.", "refused"),
        (error(400, "The response was filtered.", code="content_filter"), "blocked"),
        (completion("4", finish="content_filter"), "blocked"),
        (completion("", finish="length"), "cut_off"),
        (completion("The answer has 3", finish="length"), "cut_off"),
        (error(400, "the request exceeds the available context size"), "too_long"),
        (error(400, "Too much.", code="context_length_exceeded"), "too_long"),
        (completion(None), "unparsed"),
        ("Hard to say.", "unparsed"),
        (error(400, "Something about this prompt."), "error"),
        (completion("4"), "error"),  # no log-probabilities this time: never a silent fall-back to text
    ],
)
def test_a_reply_without_a_verdict_gets_its_own_status_and_no_score(bench, reply, status):
    verdict = bench.verdict(reply)
    assert (verdict.status, verdict.value) == (status, None)
    assert verdict.detail


def test_a_prompt_that_the_server_shortened_in_silence_is_too_long(bench):
    judge = bench.judge(bench.serve(lambda prompt: completion("4", usage=(2048, 1))), read="text")
    assert [verdict.status for verdict in bench.ask(judge, ["word " * 1500, "word " * 5000])] == ["ok", "too_long"]


def test_content_in_parts_is_joined(bench):
    parts = [{"type": "thinking", "thinking": "5"}, {"type": "text", "text": "Score: 2"}]
    assert bench.verdict(completion(parts), read="text").value == 2


@pytest.mark.parametrize("read", [None, "probabilities"])
@pytest.mark.parametrize("options", [{"logprobs": False}, {"rejects": ["logprobs"]}])
def test_a_server_without_log_probabilities_is_read_as_text_and_says_so(bench, read, options):
    server = bench.serve(lambda prompt: {"4": 0.6, "2": 0.4}, **options)
    judge = bench.judge(server, read=read)
    assert (judge.info.read, bench.ask(judge)[0].value) == ("text", 4)
    assert judge.notes[0].startswith("Reading text, although" if read else "Reading text: the server")
    assert "logprobs" not in server.requests[-1].body


def test_label_mode_reads_text_unless_asked(bench):
    judge = bench.judge(bench.serve(lambda prompt: "It is negative."), mode="label", labels=("negative", "positive"))
    assert (judge.info.read, bench.ask(judge)[0].label) == ("text", "negative")


@pytest.mark.parametrize(
    "message",
    [
        "Invalid value for 'top_logprobs': must be less than or equal to 5.",
        "Requested sample logprobs of 20, which is greater than max allowed: 5",
        "top_logprobs is too large",
    ],
)
def test_a_limit_on_alternatives_is_found(bench, message):
    server = bench.serve(fault=lambda request: error(400, message) if request.body["top_logprobs"] > 5 else None)
    judge = bench.judge(server)
    assert (judge.info.read, bench.ask(judge)[0].value) == ("probabilities", 3)
    assert server.requests[-1].body["top_logprobs"] == 5


def test_a_reasoning_models_rejections_are_adapted_to_once_a_session(bench):
    server, memory, meter = bench.serve(rejects=["temperature", "logprobs", "max_tokens"]), {}, Meter()
    judge = bench.judge(server, meter, memory)
    assert meter.usage.calls == len(server.requests) == 4
    assert all(word in " ".join(judge.notes) for word in ("temperature", "log-probabilities", "max_completion_tokens"))
    again = bench.judge(server, meter, memory)
    assert (again.info, again.notes, len(server.requests)) == (judge.info, judge.notes, 4)
    assert bench.ask(again)[0].value == 3
    assert server.requests[-1].body.keys() == {"model", "messages", "max_completion_tokens"}


def test_a_model_that_spends_its_limit_on_thinking_gets_more_room(bench):
    thinking = completion("", finish="length")
    judge = bench.judge(bench.serve(fault=lambda request: thinking if request.body["max_tokens"] < 1000 else None))
    assert (judge.info.read, bench.ask(judge)[0].value) == ("probabilities", 3)


def test_a_rejection_that_names_nothing_is_reported(bench):
    with pytest.raises(InputError, match="This deployment is disabled"):
        bench.judge(bench.serve(fault=lambda request: Raw(422, {"detail": "This deployment is disabled"})))


def test_a_server_that_stops_giving_log_probabilities_is_not_paid_to_the_end(bench):
    server = bench.serve(delay=0.005)
    judge = bench.judge(server)
    server.logprobs = False
    with pytest.raises(Incomplete, match="no log-probabilities"):
        bench.ask(judge, [str(number) for number in range(2000)])
    assert len(server.prompts) < 2000


def test_whatever_can_change_a_verdict_changes_the_fingerprint(bench, monkeypatch):
    server, other = bench.serve(), bench.serve()
    changes = [{}, {"system": "x"}, {"generation": {"seed": 1}}, {"read": "text"}, {"model": "openai:other"}]
    prints = [bench.judge(server, **keys).info.fingerprint for keys in changes]
    assert bench.judge(server, concurrency=2, name="x", base_url=server.url + "/").info.fingerprint == prints[0]
    monkeypatch.setenv("OPENAI_BASE_URL", other.url)
    moved = bench.judge(None).info
    assert (moved.address, moved.remote, moved.revision) == (other.url, False, "scripted-1")
    assert len({*prints, moved.fingerprint}) == len(changes) + 1
