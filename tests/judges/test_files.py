import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from workbench.core.errors import InputError
from workbench.judges.backends.local.spec import LocalSpec
from workbench.judges.backends.openai.spec import EndpointSpec
from workbench.judges.files import judge_from, judge_toml, parse_judge

EXAMPLES = sorted((Path(__file__).parents[2] / "assets" / "judges").glob("*.toml"))
LOCAL, ENDPOINT = 'model = "org/model"\n', 'model = "openai:judge"\n'
SECRET = "sk-made-up-0123456789abcdefghij"


def test_names_stand_for_themselves_and_folders_become_absolute(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "tuned").mkdir()
    assert judge_from("org/model") == LocalSpec("org/model")
    assert judge_from("openai:library/llama3:8b") == EndpointSpec("openai:library/llama3:8b")
    assert judge_from("tuned").model == str(tmp_path.resolve() / "tuned")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("absent.toml", "no judge file absent.toml"),
        ("./absent", "no model folder"),
        ("models/absent/v2", "no model folder"),
        ("openai:", "name is missing"),
        ("ollama:llama3", "write one of openai:MODEL"),
        ("http://localhost:8000/v1", "base URL"),
        (" ", "No judge is named"),
        (__file__, "is a file"),
    ],
)
def test_what_names_no_judge_is_explained(text, message):
    with pytest.raises(InputError, match=message):
        judge_from(text)


def test_a_file_names_its_judge_and_anchors_its_folder(tmp_path):
    (tmp_path / "weights").mkdir()
    (tmp_path / "strict.toml").write_text('model = "./weights"\nlabels = [0, 1]')
    (tmp_path / "other.toml").write_text(LOCAL + 'name = "Lenient"')
    expected = LocalSpec(str(tmp_path.resolve() / "weights"), "strict", labels=("0", "1"))
    assert judge_from(str(tmp_path / "strict.toml")) == expected
    assert judge_from(str(tmp_path / "other.toml")).name == "Lenient"


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_file_reads_the_same_however_it_was_saved(tmp_path, encoding, newline):
    text = LOCAL + 'prompt = """\nÉvalue “ceci”:\n{response}"""\n'
    (tmp_path / "j.toml").write_bytes(text.replace("\n", newline).encode(encoding))
    assert judge_from(str(tmp_path / "j.toml")).prompt == "Évalue “ceci”:\n{response}"


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('mode = "label"', "model: missing"),
        (LOCAL + 'promt = "{response}"', "promt: no such key. Did you mean prompt?"),
        (LOCAL + '"Base URL" = "x"', "Did you mean base_url?"),
        (LOCAL + "temperature = 0", "temperature: no such key. Put it under [generation]"),
        ("[judge]\n" + LOCAL, "judge: no such key. Remove that heading"),
        (LOCAL + 'mode = "score"', 'mode: must be one of "absolute", "pairwise", "label"'),
        (LOCAL + 'scale = "1-5"', "scale: must be the lowest and the highest"),
        (LOCAL + "scale = [5, 1]", "scale: must be the lowest score and then"),
        (LOCAL + "scale = [1, inf]", "scale:"),
        (LOCAL + 'labels = ["yes", "yes"]', "labels:"),
        (LOCAL + "scale = [1, 5]\nlabels = [1, 9]", "labels: must lie on the scale"),
        (LOCAL + "concurrency = 0", "concurrency: expected a whole number >= 1"),
        (LOCAL + "concurrency = 5000", "concurrency: must be at most"),
        (LOCAL + 'prompt = "Rate {essay}"', "prompt: the judged text has no place"),
        (LOCAL + 'mode = "pairwise"\nprompt = "{response}"', "prompt: The prompt has no {a} and no {b}"),
        (LOCAL + "verdict_pattern = '('", "verdict_pattern: not a valid regular expression"),
        (LOCAL + 'verdict_pattern = "(\\d)"', "goes in 'single quotes'"),
        (LOCAL + "verdict_pattern = '.'\nverdict_field = 'a'", "verdict_pattern: cannot be used with"),
        (LOCAL + 'verdict_field = "a..b"', "verdict_field:"),
        (LOCAL + "mode = “label”", "straight quotation marks"),
        (LOCAL + "mode = label", "mode: not valid TOML"),
        (LOCAL + 'base_url = "http://localhost/v1"', "base_url: applies only to an endpoint"),
        (LOCAL + '[generation]\nprompt = "{response}"', "generation.prompt: belongs to the judge itself"),
        (LOCAL + "[generation]\nmax_tokens = 0", "generation.max_tokens: must be a whole number"),
        (LOCAL + "[generation]\nseed = 2020-01-01", "generation: may hold only"),
        (LOCAL + "a = " + "[" * 5000, "nested too deeply"),
        (ENDPOINT + 'device = "cpu"', "device: applies only to a local model"),
        (ENDPOINT + 'base_url = "localhost:8000"', "base_url: must be an address"),
        (ENDPOINT + "price_input = 1", "price_output: missing"),
        (ENDPOINT + "timeout = inf", "timeout: must be"),
        (ENDPOINT + "[generation]\nn = 5", "generation.n: is set by the workbench"),
    ],
    ids=lambda value: value[-30:],
)
def test_a_mistake_is_reported_with_its_file_and_key(text, message):
    with pytest.raises(InputError) as caught:
        parse_judge(text, "team.toml")
    assert str(caught.value).startswith("team.toml: ")
    assert message in str(caught.value)


@pytest.mark.parametrize(
    "line",
    [
        f'api_key = "{SECRET}"',
        f"api_key_env = {SECRET}",
        f'api_key_env = "{SECRET}"',
        'api_key_env = "gsk_0123456789abcdefghijKLMN"',
        f'base_url = "http://me:{SECRET}@localhost/v1"',
        f'base_url = "http://localhost/v1?key={SECRET}"',
        f'[generation]\napi_key = "{SECRET}"',
    ],
)
def test_a_key_in_a_file_is_refused_and_not_repeated(line):
    with pytest.raises(InputError) as caught:
        parse_judge(ENDPOINT + line, "team.toml")
    assert "0123456789" not in str(caught.value)


@given(st.text(st.sampled_from("\"'\\\r\n\t\x00\x7f {}é😀a")) | st.text())
def test_any_prompt_survives_being_written(text):
    spec = LocalSpec(prompt=text + "{response}" + text, scale=(0.5, 10), generation={"stop": [text]})
    assert parse_judge(judge_toml(spec), "text") == spec


def test_the_examples_load_and_survive_saving(tmp_path):
    assert len(EXAMPLES) >= 4
    for path in EXAMPLES:
        spec = judge_from(str(path))
        (tmp_path / "copy.toml").write_text(judge_toml(spec), encoding="utf-8")
        assert judge_from(str(tmp_path / "copy.toml")) == spec


def test_reading_a_judge_file_imports_nothing_heavy():
    code = "import sys, workbench.judges.files; sys.exit(bool({'openai', 'torch', 'numpy'} & set(sys.modules)))"
    assert subprocess.run([sys.executable, "-c", code]).returncode == 0
