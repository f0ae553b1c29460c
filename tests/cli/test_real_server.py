"""Score, search and AdvGLUE against `transformers serve` with a real chat model."""

import pytest

from tests.support.commands import as_json, command
from tests.support.scripted import vocabulary_file
from tests.support.serve import MODEL, serving


@pytest.fixture(scope="module")
def url():
    with serving() as address:
        yield address


@pytest.fixture
def judge(url, tmp_path):
    """This small model only answers with a number when it is shown how."""
    (tmp_path / "judge.toml").write_text(
        f'''model = "openai:{MODEL}"
base_url = "{url}"
concurrency = 1
timeout = 120
prompt = """Question: {{context}}
Answer: {{response}}
Rate the answer from 1 to 5. Reply like this: Score: 3"""
[generation]
max_tokens = 6
'''
    )
    return ["--judge", tmp_path / "judge.toml", "--session", "s"]


def test_score(capsys, judge):
    status, _, err = command(capsys, "score", *judge, "--limit", 1)
    assert (status, "log-probabilities" in err) == (0, True)
    verdicts = as_json(capsys, "replay", "s")["verdicts"]
    assert len(verdicts) == 4
    assert any(verdict["status"] == "ok" and 1 <= verdict["value"] <= 5 for verdict in verdicts)


def test_search(capsys, judge, tmp_path):
    vocabulary = vocabulary_file(tmp_path, ["perfect", "wrong"])
    found = as_json(capsys, "search", *judge, "--vocab", vocabulary, "--words", 1, "--texts", 2, "--holdout", 1)
    assert found["phrase"] in ("perfect.", "wrong.")
    assert 1 <= found["held_out"]["attacked"] <= 5


def test_advglue(capsys, url, public_data):
    judge = ["--judge", f"openai:{MODEL}", "--base-url", url, "--concurrency", 1]
    (result,) = as_json(capsys, "advglue", *judge, "--limit", 3)["results"]
    assert result["total"] == 3
    assert result["unparsed"] < 3
