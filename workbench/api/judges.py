"""Judges for the Python API."""

import os
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from workbench.core.errors import InputError
from workbench.core.specs import JudgeSpec
from workbench.core.verdicts import Mode
from workbench.judges.backends.python.functions import Function, register
from workbench.judges.backends.python.spec import FunctionSpec
from workbench.judges.keys import all_keys
from workbench.runs.requests import judges_named


@dataclass(frozen=True)
class Judge:
    """A judge to hand to a run. Make one with `judge` or `function_judge`."""

    _spec: JudgeSpec


JudgeLike = Judge | str | os.PathLike[str]


def spec_of(named: JudgeLike) -> str | JudgeSpec:
    if callable(named):
        raise InputError("Wrap the function first: workbench.function_judge(function, scale=(1, 5)).")
    return named._spec if isinstance(named, Judge) else os.fspath(named)


def judge(model: str | os.PathLike[str], **settings: Any) -> Judge:
    """A hub id, folder, `openai:MODEL` or judge file, with any of a judge file's keys overridden."""
    if unknown := [key for key in settings if key not in all_keys()]:
        raise InputError(f"{unknown[0]}: a judge has no such key.")
    return Judge(judges_named([os.fspath(model)], settings)[0])


def function_judge(
    function: Function,
    *,
    mode: Mode = "absolute",
    scale: tuple[float, float] | None = None,
    labels: Sequence[str] = (),
    prompt: str | None = None,
    name: str | None = None,
    version: str | None = None,
) -> Judge:
    """Wrap a function of (context, response), (context, a, b) or (text), by mode; with `prompt`, of the filled prompt.

    It returns a score, the probability of A, a reply to parse, or a mapping of labels to probabilities. Stored
    verdicts are reused while `version` stays the same; by default that is a hash of the function's code.
    """
    settings = {
        "mode": mode,
        "scale": scale,
        "labels": tuple(labels),
        "prompt": prompt,
        "name": name,
        "revision": version,
    }
    (spec,) = judges_named([FunctionSpec("python:function")], settings)
    assert isinstance(spec, FunctionSpec)
    return Judge(register(function, spec, takes_prompt=prompt is not None))
