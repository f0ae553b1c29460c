import pytest

from workbench.core.errors import InputError
from workbench.datasets.layouts import ColumnsUnclear

CONFIG = "promptfooconfig.yaml"
START = "prompts: ['Answer {{question}}']\nproviders: [echo]\n"
INLINE = """
- vars: {question: Open?, answer: no}
  assert: [{type: llm-rubric, value: is polite}]
- vars: {question: Code?, answer: 007}
"""
FILES = {
    "tests.yaml": INLINE,
    "tests.csv": "question,answer,__expected\nOpen?,no,llm-rubric: is polite\nCode?,007,\n",
    "tests.json": '[{"vars": {"question": "Open?", "answer": "no"}}, {"vars": {"question": "Code?", "answer": "007"}}]',
    "tests.jsonl": '{"question": "Open?", "answer": "no"}\n{"vars": {"question": "Code?", "answer": "007"}}',
    "one.yml": "vars: file://vars.yaml",
    "two.yml": "vars: {question: Code?, answer: file://code.txt}",
    "vars.yaml": "question: Open?\nanswer: no",
    "code.txt": "007\n",
    "loop.yaml": "- file://loop.yaml",
}
RIGHT = [("Open?", "no", None), ("Code?", "007", None)]


@pytest.fixture(autouse=True)
def files(save):
    for name, content in FILES.items():
        save(content, name)


@pytest.mark.parametrize(
    "tests",
    [
        INLINE,
        *(f"file://tests.{suffix}" for suffix in ("yaml", "csv", "json", "jsonl")),
        *("tests.csv", "[file://one.yml, file://two.yml]", "file://*.yml", "{path: file://tests.csv}"),
    ],
)
def test_tests_are_rows_and_vars_are_columns(read, rows, tests):
    data = read(f"{START}tests: {tests}", CONFIG)
    assert (rows(data), data.warnings) == (RIGHT, ())
    assert data.items[0].responses[0].fields == (("question", "Open?"),)


def test_tests_alone_a_json_config_and_plain_yaml(read, rows):
    assert rows(read(INLINE, "alone.yaml")) == RIGHT
    assert rows(read({"providers": ["echo"], "tests": "file://tests.csv"}, "promptfooconfig.json")) == RIGHT
    assert rows(read("- {question: Open?, answer: no}\n- {question: Code?, answer: 007}", "rows.yml")) == RIGHT


def test_provider_output_defaults_and_lists(read, rows):
    config = """
defaultTest: {vars: {tone: dry, question: Why?}}
tests:
- &first {vars: {question: [Open?, Shut?]}, providerOutput: Yes.}
- {<<: *first, vars: {answer: Because.}}
"""
    data = read(START + config, CONFIG)
    assert rows(data) == [(question, "Yes.", None) for question in ("Open?", "Shut?", "Why?")]
    assert dict(data.items[2].responses[0].fields) == {"tone": "dry", "question": "Why?", "answer": "Because."}


def test_tests_without_responses_say_what_to_do(read, rows):
    config = START + "tests: [vars: {question: q, text: t}]"
    with pytest.raises(ColumnsUnclear, match=r"providerOutput.*promptfoo eval -o results\.json.*--column response="):
        read(config, CONFIG)
    assert rows(read(config, CONFIG, columns={"response": "text"})) == [("q", "t", None)]


BOMB = "\na0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(40))


@pytest.mark.parametrize(
    ("tests", "message"),
    [
        ("file://make.py:tests", "is code or an address"),
        ("huggingface://datasets/a/b", "is code or an address"),
        ("[vars: {answer: file://make.js}]", "is code or an address"),
        ("file://gone.csv", r"no file .*gone\.csv"),
        ("file://loop.yaml", "includes itself"),
        ("[]", "has no tests"),
        ("[[]]", "a test must have vars"),
        ("[vars: file://tests.csv]", "must be an object"),
        ("[vars: {a: b", "line .*not valid YAML"),
        ("[vars: {a: b, a: c}]", "line 3.*a key is given twice"),
        ("!!python/object/apply:os.getcwd []", "not valid YAML"),
        ("&own [vars: {answer: *own}]", "nested deeper"),
        pytest.param("[" * 100_000, "nested deeper|nesting depth", id="deep"),
        pytest.param(BOMB, "aliases repeat more than", id="aliases"),
    ],
)
def test_a_config_that_cannot_be_read(read, tests, message):
    with pytest.raises(InputError, match=message):
        read(f"{START}tests: {tests}", CONFIG)
