"""Calls the judges of autoevals, openevals, LangSmith and MLflow, and a transformers pipeline."""

from __future__ import annotations

import importlib
import inspect
import re
from collections.abc import Callable
from typing import Any

from .adapted import REFERENCES, Adapted, DataLayout, column, of_framework, reference_note, table, then
from .calling import NoReference, parameters_of

_YES_OR_NO = {"yes": True, "no": False}
# An annotation that asks for a dict, as a type or as a string. One that also allows a text gets the text.
_TABLE = re.compile(r"(?:<class '|typing\.|Optional\[)*(?:[dD]ict|Mapping)\b(?:\[.*\])?(?:'>|\]| \| None)?")


def autoevals_scorer(scorer: Callable[..., Any], data: DataLayout) -> Adapted:
    def score(context: str, response: str, columns: dict[str, Any]) -> Any:
        named = {**columns, "input": context, "output": response, "expected": column(columns, "expected", *REFERENCES)}
        if "fact" in columns:
            named["context"] = columns["fact"]
        try:
            return scorer(**named)
        except (KeyError, ValueError) as error:
            return {"unreadable": f"autoevals could not read the grader's reply ({type(error).__name__}: {error})"}

    return of_framework("autoevals", score, data)


def pipeline(classify: Callable[..., Any], data: DataLayout) -> Adapted:
    def label(response: str) -> Any:
        return classify(response)

    return Adapted(label, parameters_of(label))


def evaluator(evaluate: Callable[..., Any], data: DataLayout) -> Adapted:
    """Adapts a function of `inputs`, `outputs` and `reference_outputs`. Each is a text, unless annotated as a dict."""
    signature = inspect.signature(evaluate).parameters
    parameters = {parameter["name"]: parameter for parameter in parameters_of(evaluate)}
    tables = {name for name in parameters if _TABLE.fullmatch(str(signature[name].annotation))}
    references = [name for name in ("reference_outputs", "expectations") if name in parameters]
    is_optional = {name: parameter["default"] != "missing" for name, parameter in parameters.items()}
    if not (tables or references or is_optional.get("inputs")):
        return Adapted(evaluate, list(parameters.values()))  # its names say all

    def one(context: str, response: str, columns: dict[str, Any], **others: Any) -> Any:
        given: dict[str, Any] = {"inputs": context, "outputs": response}
        if "inputs" in tables:
            given["inputs"] = _inputs(context, columns, data)
        if "outputs" in tables:
            given["outputs"] = {_key_of(data.response_header, "output"): response}
        for name in references:
            given[name] = _reference(name, columns, data, as_table=name in tables or name == "expectations")
            if given[name] is None and not is_optional[name]:
                raise NoReference(f"it takes {name}, and the data has no column {name} or reference")
        if any(parameter["kind"] == "VAR_KEYWORD" for parameter in parameters.values()):
            retrieved = {"context": columns["fact"]} if "fact" in columns else {}
            others = {**columns, **retrieved, **others}  # openevals fills a prompt's further variables from these
        return evaluate(**{**others, **{name: value for name, value in given.items() if name in parameters}})

    filled = ("inputs", "outputs", *references)
    further = [
        parameter
        for name, parameter in parameters.items()
        if name not in (*filled, "context", "columns") and not parameter["kind"].startswith("VAR")
    ]
    notes = [reference_note(data, *references, *REFERENCES)] if references else []
    return Adapted(one, parameters_of(one)[:-1] + further, notes=notes)


def mlflow_scorer(scorer: Any, data: DataLayout) -> Adapted:
    """Adapts an MLflow scorer, which takes its inputs and expectations as dicts."""
    parameters = {parameter["name"]: parameter for parameter in parameters_of(scorer)}
    if "outputs" not in parameters:
        raise TypeError("it takes no `outputs`, and the workbench has no MLflow trace to give it")

    def score(context: str, response: str, columns: dict[str, Any]) -> Any:
        given = {
            "inputs": _inputs(context, columns, data),
            "outputs": response,
            "expectations": _reference("expectations", columns, data, as_table=True),
            "trace": None,
        }
        return then(scorer(**{name: value for name, value in given.items() if name in parameters}), _from_feedback)

    version = importlib.import_module("mlflow").__version__
    return Adapted(score, parameters_of(score), f"mlflow {version}")


def _from_feedback(returned: Any) -> Any:
    if isinstance(returned, list) and len(returned) != 1:
        return {"criteria": {feedback.name: _worth(feedback.value) for feedback in returned}}
    if isinstance(returned, list):
        returned = returned[0]
    if not hasattr(returned, "rationale"):
        return _worth(returned)
    if returned.error:
        raise RuntimeError(getattr(returned.error, "error_message", None) or returned.error)
    return {"score": _worth(returned.value), "reason": returned.rationale}


def _worth(value: Any) -> Any:
    return _YES_OR_NO.get(value.lower(), value) if isinstance(value, str) else value


def _inputs(context: str, columns: dict[str, Any], data: DataLayout) -> dict[str, Any]:
    return table(columns, "inputs") or {_key_of(data.context_header, "question"): context}


def _reference(name: str, columns: dict[str, Any], data: DataLayout, *, as_table: bool) -> Any:
    """Returns the column of this very name, or else the reference answer under the key that the framework expects."""
    if table(columns, name):
        return table(columns, name)
    reference = column(columns, name, *REFERENCES)
    if reference is None or not as_table:
        return reference
    key = "expected_response" if name == "expectations" else _key_of(data.response_header, "output")
    return {key: reference}


def _key_of(header: str | None, usual: str) -> str:
    """Returns the file's own name for a text: `answer` for a column `answer` or `outputs.answer`."""
    return (header or usual).rpartition(".")[2]
