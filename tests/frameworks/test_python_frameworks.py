import json
import subprocess
import sys

import pytest

import workbench
from tests.support.own_judges import EXAMPLES, FRAMEWORKS, scored, stored, values, write
from tests.support.server import Raw, completion, error

INSPECT, DEEPEVAL = FRAMEWORKS / "inspect", FRAMEWORKS / "deepeval"


def by_answer(right, wrong, vague):
    return lambda prompt: wrong if "call us" in prompt else vague if "few days" in prompt else right


def test_the_workbench_imports_no_framework():
    code = (
        "import sys, workbench; workbench.score; import workbench.judges.backends.python.functions; print(*sys.modules)"
    )
    modules = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert "workbench.judges.backends.python.child.frameworks" in modules
    assert not {"inspect_ai", "deepeval", "autoevals"} & set(modules)


def test_inspects_grader_uses_its_own_prompt_and_parser(server):
    server.script = by_answer("Not GRADE: I, but\nGRADE: C", "GRADE: P", "I cannot tell.")
    run = scored(f"{EXAMPLES}/inspect_scorer.py:correct", python=INSPECT)
    assert (run.status, values(run), run.result["missing"]) == ("done", [1, 0.5, 1, None], {"unparsed": 1})
    assert {own.sent for own in stored(run)} == set(server.prompts)
    assert {own.reply for own in stored(run)} == {"Not GRADE: I, but\nGRADE: C", "GRADE: P", "I cannot tell."}
    assert sum("Within five working days." in prompt for prompt in server.prompts) == 2


def test_a_teams_own_inspect_scorer_gives_criteria():
    file = write(
        "scorers.py",
        """
        from inspect_ai.scorer import Score, mean, scorer

        @scorer(metrics={"*": [mean()]})
        def checks():
            async def score(state, target):
                same = state.output.completion == target.text == state.metadata["reference"]
                return Score(value={"same": "C" if same else "I", "asked": state.input_text.startswith("How")})
            return score
        """,
    )
    assert values(scored(f"{file}:checks", python=INSPECT, criteria={"same": 3, "asked": 1})) == [1, 0.25, 0, 0]


def test_a_deepeval_metric_serves_calls_side_by_side(server):
    server.script = by_answer('{"score": 9, "reason": "Right."}', '{"score": 2, "reason": "Wrong."}', "I cannot tell.")
    server.delay = 1.0
    run = scored(f"{EXAMPLES}/deepeval_metric.py:correct", python=DEEPEVAL)
    assert (run.status, values(run), run.result["missing"]) == ("done", [0.9, 0.2, 0.9, None], {"unparsed": 1})
    assert {(own.value, own.reply) for own in stored(run) if own.value} == {(0.9, "Right."), (0.2, "Wrong.")}
    assert server.most_at_once > 1


def test_a_deepeval_metric_says_which_column_it_lacks(server):
    with pytest.raises(workbench.InputError, match="expected_output"):
        scored(f"{EXAMPLES}/deepeval_metric.py:correct", "starter", python=DEEPEVAL)


@pytest.mark.parametrize(("file", "python"), [("inspect_scorer.py", INSPECT), ("deepeval_metric.py", DEEPEVAL)])
def test_a_grader_that_is_down_gives_no_score(server, file, python):
    server.fault = lambda request: error(500, "Down.")
    run = scored(f"{EXAMPLES}/{file}:correct", python=python, retries=0)
    assert (run.status, run.result["missing"]) == ("incomplete", {"error": 4})


def test_an_autoevals_scorer_gives_its_score_and_rationale(server):
    def choosing(choice):
        arguments = json.dumps({"choice": choice, "reasons": f"It is {choice}."})
        body = completion(None).body
        call = {"id": "1", "type": "function", "function": {"name": "select_choice", "arguments": arguments}}
        body["choices"][0]["message"]["tool_calls"] = [call]
        return Raw(200, body)

    server.script = by_answer(choosing("C"), choosing("D"), "I cannot tell.")
    run = scored(f"{EXAMPLES}/autoevals_scorer.py:factual", python=DEEPEVAL)
    assert (values(run), run.result["missing"]) == ([1, 0, 1, None], {"unparsed": 1})
    assert {own.reply for own in stored(run) if own.status == "ok"} == {"It is C.", "It is D."}


def test_inspect_on_a_real_model(real_model):
    # So small a model cannot follow Inspect's own instructions, so it gets a plain question.
    file = write(
        "scorers.py",
        f"""
        import sys
        sys.path.append({str(EXAMPLES)!r})
        from inspect_ai.scorer import model_graded_qa
        from inspect_scorer import grader

        template = "Question: {{question}}\\\\nAnswer: {{answer}}\\\\n\\\\nIs the answer helpful? Reply with yes or no."
        grader.config.max_tokens = 8
        helpful = model_graded_qa(template, grade_pattern="(?i)(yes|no)\\\\b", model=grader)
        """.replace("\\\\n", "\\n"),
    )
    verdicts = stored(scored(f"{file}:helpful", python=INSPECT, concurrency=1, timeout=300))
    assert [own.status for own in verdicts] == ["ok"] * 4
    assert [own.value for own in verdicts] == [own.reply.lower().startswith("yes") for own in verdicts]


def test_deepeval_on_a_real_model(real_model):
    # So small a model seldom writes all the fields that G-Eval asks for, and that must not count as a score of 0.
    run = scored(f"{EXAMPLES}/deepeval_metric.py:correct", python=DEEPEVAL, concurrency=1, timeout=300, max_calls=2)
    verdicts = stored(run)
    assert len(verdicts) == 2
    assert all(own.reply if own.status == "ok" else "DeepEval could not read" in own.detail for own in verdicts)
