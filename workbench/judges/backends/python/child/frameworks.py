"""Turns a framework's scorer, metric or reward function into a plain function of named texts.

A framework is imported only when the team's own code has already imported it.
"""

from __future__ import annotations

import copy
import importlib
import inspect
import json
import math
import re
import sys
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from .calling import parameters_of, plain

_REFERENCES = ("target", "reference", "expected_output", "expected", "ground_truth", "ideal", "reference_answer")
_INSPECT_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_INSPECT_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


@dataclass
class Adapted:
    function: Callable[..., Any]
    parameters: list[dict[str, str]]
    framework: str = ""  # with its version, where the framework itself holds the prompt or the parser
    scale: tuple[float, float] | None = None
    reference: bool = False  # it compares with a reference answer, if the data has one


class Unusable(Exception):
    """The judge cannot work on this data, whatever the text."""


def adapt(judge: Any) -> Adapted:
    """Returns the judge as a function whose parameters can be filled by name."""
    if _is_a(judge, "deepeval.metrics", "BaseMetric"):
        return _framework("deepeval", _deepeval(judge() if isinstance(judge, type) else judge))
    if _is_a(judge, "autoevals.score", "Scorer"):
        return _framework("autoevals", _autoevals(judge() if isinstance(judge, type) else judge))
    if not callable(judge):
        raise TypeError(f"it is of the type {type(judge).__name__}, and a judge must be a function or another callable")
    if isinstance(judge, type):
        raise TypeError("it is a class. Make an instance of it in the file, and name that")
    parameters = parameters_of(judge)
    names = [own["name"] for own in parameters]
    if "inspect_ai" in sys.modules and (names == ["state", "target"] or _makes_scorer(judge)):
        return _framework("inspect_ai", _inspect(judge if names == ["state", "target"] else judge()))
    if "completions" in names:
        return _trl(judge, parameters)
    if "solution_str" in names:
        return _verl(judge, parameters)
    return Adapted(judge, parameters)


def _is_a(judge: Any, module: str, name: str) -> bool:
    base = getattr(sys.modules.get(module), name, None)
    return base is not None and issubclass(judge if isinstance(judge, type) else type(judge), base)


def _framework(package: str, function: Callable[..., Any]) -> Adapted:
    version = importlib.import_module("importlib.metadata").version(package)
    return Adapted(function, parameters_of(function), f"{package} {version}", (0.0, 1.0), reference=True)


def _column(columns: Mapping[str, str], *names: str) -> str | None:
    folded = {re.sub(r"[\W_]", "", name).casefold(): value for name, value in columns.items()}
    return next((folded[name.replace("_", "")] for name in names if name.replace("_", "") in folded), None)


def reference_column(columns: list[str]) -> str | None:
    """Returns the column that a framework's judge gets as the reference answer."""
    return _column({name: name for name in columns}, *_REFERENCES)


def _makes_scorer(judge: Any) -> bool:
    return getattr(getattr(judge, "__registry_info__", None), "type", None) == "scorer"


def _inspect(scorer: Callable[..., Any]) -> Callable[..., Any]:
    model, solver = importlib.import_module("inspect_ai.model"), importlib.import_module("inspect_ai.solver")
    target_type = importlib.import_module("inspect_ai.scorer").Target

    def worth(value: Any) -> Any:
        if isinstance(value, Mapping):
            return {name: worth(own) for name, own in value.items()}
        return _INSPECT_GRADES.get(value, _INSPECT_WORDS.get(value.lower(), value)) if isinstance(value, str) else value

    async def score(context: str, response: str, columns: dict[str, str]) -> Any:
        output, target = (
            model.ModelOutput.from_content("judged", response),
            target_type(_column(columns, *_REFERENCES) or ""),
        )
        messages = [model.ChatMessageUser(content=context), output.message]
        state = solver.TaskState(
            model.ModelName("none/judged"), 1, 1, context, messages, target=target, output=output, metadata=columns
        )
        found = await scorer(state, target)
        if found is None:
            return None
        grading = (found.metadata or {}).get("grading") or ()
        texts = [own if isinstance(own, str) else getattr(own, "text", None) for own in grading]
        told = {"reason": texts[1] if len(texts) > 1 else found.explanation, "prompt": texts[0] if texts else None}
        unscored = isinstance(found.value, float) and math.isnan(found.value)
        if unscored or (found.explanation or "").startswith("Grade not found"):  # older releases grade that as I
            return {"unreadable": "Inspect found no grade in the grader's reply", **told}
        return {"criteria" if isinstance(found.value, Mapping) else "score": worth(found.value), **told}

    return score


def _deepeval(metric: Any) -> Callable[..., Any]:
    case_type = importlib.import_module("deepeval.test_case").LLMTestCase
    quietly = {"_show_indicator": False} if "_show_indicator" in inspect.signature(metric.measure).parameters else {}

    def measure(context: str, response: str, columns: dict[str, str]) -> Any:
        def passages(*names: str) -> list[str] | None:
            text = _column(columns, *names)
            return None if text is None else [line for line in text.split("\n") if line.strip()]

        case = case_type(
            input=context,
            actual_output=response,
            expected_output=_column(columns, "expected_output", *_REFERENCES),
            context=passages("fact"),
            retrieval_context=passages("retrieval_context", "fact"),
        )
        own = copy.copy(metric)  # a metric keeps its last result
        own.async_mode = False
        try:
            returned = own.measure(case, **quietly)
        except Exception as error:
            if type(error).__name__ == "MissingTestCaseParamsError" and "actual_output" not in str(error):
                raise Unusable(f"{error}. Give the data a column of that name") from None
            if "invalid JSON" in str(error) or isinstance(error, KeyError) or "ValidationError" in type(error).__name__:
                return {"unreadable": f"DeepEval could not read the grader's reply ({type(error).__name__}: {error})"}
            raise
        # G-Eval writes its steps on first use, and then keeps them.
        if getattr(own, "evaluation_steps", None) and not metric.evaluation_steps:
            metric.evaluation_steps = own.evaluation_steps
        score = returned if getattr(own, "score", None) is None else own.score
        used = {"tokens_in": getattr(own, "input_tokens", None), "tokens_out": getattr(own, "output_tokens", None)}
        return {"score": score, "reason": getattr(own, "reason", None), **used}

    return measure


def _autoevals(scorer: Callable[..., Any]) -> Callable[..., Any]:
    def score(context: str, response: str, columns: dict[str, str]) -> Any:
        named = {
            **columns,
            "input": context,
            "output": response,
            "expected": _column(columns, "expected", *_REFERENCES),
        }
        try:
            return scorer(**named, **({"context": columns["fact"]} if "fact" in columns else {}))
        except (KeyError, ValueError) as error:
            return {"unreadable": f"autoevals could not read the grader's reply ({type(error).__name__}: {error})"}

    return score


def _then(returned: Any, finish: Callable[[Any], Any]) -> Any:
    """Applies `finish` to what a plain or an async function has returned."""

    async def later() -> Any:
        return finish(await returned)

    return later() if inspect.isawaitable(returned) else finish(returned)


def _trl(reward: Callable[..., Any], parameters: list[dict[str, str]]) -> Adapted:
    """TRL passes lists. Its prompts and completions are chats, or else texts; code that reads "content" wants chats."""
    code = getattr(inspect.unwrap(getattr(reward, "func", reward)), "__code__", None)
    chats = code is not None and _mentions(code, "content")
    if any(own["kind"] == "VAR_KEYWORD" for own in parameters) and all(own["name"] != "prompts" for own in parameters):
        parameters = [{"name": "prompts", "kind": "KEYWORD_ONLY", "default": "missing"}, *parameters]

    def only(rewards: Any) -> Any:
        rewards = plain(rewards)
        if isinstance(rewards, list) and len(rewards) == 1:
            return rewards[0]
        return {"unreadable": f"a TRL reward returns a list of one reward for one completion, not {rewards!r:.80}"}

    def lists(named: dict[str, str], as_chats: bool) -> dict[str, list[Any]]:
        roles = {"prompts": "user", "completions": "assistant"} if as_chats else {}
        return {
            name: [[{"role": roles[name], "content": own}] if name in roles else own] for name, own in named.items()
        }

    def one(**named: str) -> Any:
        try:
            return _then(reward(**lists(named, chats)), only)
        except (TypeError, AttributeError):  # as when a helper takes the chat apart
            return _then(reward(**lists(named, not chats)), only)

    return Adapted(one, [own for own in parameters if own["kind"] != "VAR_POSITIONAL"])


def _mentions(code: Any, text: str) -> bool:
    return any(own == text or (inspect.iscode(own) and _mentions(own, text)) for own in code.co_consts)


def _verl(reward: Callable[..., Any], parameters: list[dict[str, str]]) -> Adapted:
    names = {own["name"]: own for own in parameters}
    known = ("data_source", "solution_str", "ground_truth", "extra_info")

    def only_score(returned: Any) -> Any:
        if not isinstance(returned, Mapping) or "score" not in returned:
            return returned
        further = {name: own for name, own in returned.items() if name != "score"}  # verl only logs these
        return {"score": returned["score"], "reason": json.dumps(plain(further)) if further else None}

    def one(context: str, response: str, columns: dict[str, str], **others: str) -> Any:
        truth = _column(columns, "ground_truth", "reward_model_ground_truth", *_REFERENCES)
        if truth is None and names.get("ground_truth", {}).get("default") == "missing":
            raise Unusable("it takes ground_truth, and the data has no column ground_truth or reference")
        extra = {re.sub("^extra_info_", "", name): own for name, own in columns.items()}
        given = (_column(columns, "data_source") or "", response, truth, {"question": context, **extra})
        return _then(reward(**{name: own for name, own in zip(known, given) if name in names}, **others), only_score)

    others = [own for own in parameters if own["name"] not in known and not own["kind"].startswith("VAR")]
    return Adapted(one, parameters_of(one)[:-1] + others)
