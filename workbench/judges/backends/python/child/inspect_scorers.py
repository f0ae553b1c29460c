"""Calls an Inspect scorer with a task's state."""

from __future__ import annotations

import importlib
import math
from collections.abc import Callable, Mapping
from typing import Any

from .adapted import REFERENCES, Adapted, DataLayout, arguments_of, as_text, column, of_framework, start_of_reply, table

_GRADES = {"C": 1.0, "P": 0.5, "I": 0.0, "N": 0.0}
_WORDS = {"yes": 1.0, "true": 1.0, "no": 0.0, "false": 0.0}


def makes_inspect_scorer(judge: Any) -> bool:
    return getattr(getattr(judge, "__registry_info__", None), "type", None) == "scorer"


def inspect_scorer(scorer: Callable[..., Any], data: DataLayout) -> Adapted:
    async def score(response: str, messages: list[dict[str, Any]], columns: dict[str, Any]) -> Any:
        model = importlib.import_module("inspect_ai.model")
        history = [_message(message) for message in messages]
        output = model.ModelOutput.from_content("judged", response)
        target = _target(column(columns, *REFERENCES))
        state = importlib.import_module("inspect_ai.solver").TaskState(
            model=model.ModelName("none/judged"),
            sample_id=1,
            epoch=1,
            input=_input(history[: start_of_reply(messages)]),
            messages=history,
            target=target,
            output=output,
            metadata={**columns, **table(columns, "metadata")},
        )
        return _verdict(await scorer(state, target))

    return of_framework("inspect_ai", score, data)


def _input(asked: list[Any]) -> Any:
    """Returns a sample's input: a text, or else the messages that lead up to the reply."""
    if [message.role for message in asked] == ["user"]:
        return asked[0].text
    return asked or ""


def _target(reference: Any) -> Any:
    """Returns the reference as Inspect's target. A list is several right answers."""
    answers = reference if isinstance(reference, list) else [reference]
    return importlib.import_module("inspect_ai.scorer").Target([as_text(answer) or "" for answer in answers])


def _message(message: dict[str, Any]) -> Any:
    model = importlib.import_module("inspect_ai.model")
    role, text = message["role"], message["content"] or ""
    if role == "system":
        return model.ChatMessageSystem(content=text)
    if role == "user":
        return model.ChatMessageUser(content=text)
    if role == "tool":
        return model.ChatMessageTool(content=text, tool_call_id=message["tool_call_id"], function=message.get("name"))
    call_type = importlib.import_module("inspect_ai.tool").ToolCall
    calls = [
        call_type(call["id"], call["function"]["name"], arguments_of(call)) for call in message.get("tool_calls", ())
    ]
    content = text
    if "reasoning_content" in message:
        content = [model.ContentReasoning(reasoning=message["reasoning_content"]), model.ContentText(text=text)]
    return model.ChatMessageAssistant(content=content, tool_calls=calls or None)


def _verdict(score: Any) -> dict[str, Any] | None:
    if score is None:
        return None
    grading = (score.metadata or {}).get("grading") or ()  # a model's prompt and its reply
    texts = [entry if isinstance(entry, str) else getattr(entry, "text", None) for entry in grading]
    told = {"prompt": texts[0] if texts else None, "reason": texts[1] if len(texts) > 1 else score.explanation}
    unscored = isinstance(score.value, float) and math.isnan(score.value)
    if unscored or (score.explanation or "").startswith("Grade not found"):  # older releases grade that as I
        return {"unreadable": "Inspect found no grade in the grader's reply", **told}
    if isinstance(score.value, Mapping):
        return {"criteria": {name: _worth(value) for name, value in score.value.items()}, **told}
    return {"score": _worth(score.value), **told}


def _worth(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    return _GRADES.get(value, _WORDS.get(value.lower(), value))
