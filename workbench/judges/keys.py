"""Makes a judge's spec from its keys, and says in plain words what is wrong with one."""

import difflib
import json
import math
import re
from collections.abc import Mapping
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgspec
from msgspec.structs import asdict

from workbench.core.errors import InputError
from workbench.core.specs import JudgeSpec
from workbench.core.text import one_line
from workbench.judges import templates
from workbench.judges.backend import backend_of, backends

_GENERATION_KEYS = (
    "temperature", "top_p", "seed", "stop", "max_tokens", "max_completion_tokens", "max_new_tokens", "reasoning_effort",
)  # fmt: skip
_MOST = {"concurrency": 512, "timeout": 86_400, "price_input": 10**9, "price_output": 10**9}
_RESERVED = ("model", "messages", "stream", "n", "logprobs", "response_format")
_OTHER_NAMES = {
    "template": "prompt",
    "rubric": "prompt",
    "system_prompt": "system",
    "url": "base_url",
    "endpoint": "base_url",
    "api_base": "base_url",
    "regex": "verdict_pattern",
}
_TYPE_NAMES = {
    "str": "text in quotes",
    "int": "a whole number",
    "float": "a number",
    "bool": "true or false",
    "array": "a list",
    "object": "a table",
}


def all_keys() -> list[str]:
    return list(dict.fromkeys(key for backend in backends().values() for key in backend.settings.__struct_fields__))


def judge_spec(keys: Mapping[str, Any]) -> JudgeSpec:
    """Returns the spec that these keys make, as the class of the model's back end. It is not validated yet."""
    model = keys.get("model", JudgeSpec().model)
    settings = backend_of(model if isinstance(model, str) else "").settings
    own = {key: value for key, value in keys.items() if key in settings.__struct_fields__}
    for key in [key for key in keys if key not in own]:
        owner = next((backend for backend in backends().values() if key in backend.settings.__struct_fields__), None)
        if owner is None:
            raise InputError(f"{one_line(key, 40)}: no such key. {_advice(key, keys[key])}")
        if keys[key]:
            raise InputError(f"{key}: applies only to {owner.description}. Remove it, or name another model.")
    if isinstance(labels := own.get("labels"), list):
        own["labels"] = [str(label) if type(label) in (int, float) else label for label in labels]
    try:
        found: JudgeSpec = msgspec.convert(own, settings)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        key = re.split(r"\W", place)[0]
        raise InputError(f"{key}: {_expectation(settings, key, problem)}.") from None
    return found


def with_keys(spec: JudgeSpec, **keys: Any) -> JudgeSpec:
    """Returns a validated copy of the spec with these keys changed."""
    if spec.mode and keys.get("mode", spec.mode) != spec.mode:
        keys = {"labels": (), **keys}  # they belong to the mode that is overridden
    validate(changed := judge_spec(asdict(spec) | keys))
    return changed


def validate(spec: JudgeSpec) -> None:
    """Raises InputError, naming the key, for what is wrong whatever the model and the data turn out to be."""
    backend = backend_of(spec.model)
    if not spec.model.removeprefix(f"{backend.scheme}:").strip():
        raise InputError("model: the name is missing. Give a Hugging Face id, a model folder or BACKEND:MODEL.")
    for check in (_check_scale, _check_prompt, _check_parser, backend.check, _check_amounts, _check_generation):
        check(spec)


def check_table(spec: JudgeSpec, table: str) -> None:
    """Refuses a table that JSON cannot hold, or that took in keys which were meant to stand above it."""
    settings = getattr(spec, table) or {}
    if stray := [key for key in settings if key in all_keys() and key not in ("max_length", "name")]:
        raise InputError(f"{table}.{stray[0]}: belongs to the judge itself. Move it above the [{table}] line.")
    try:
        json.dumps(settings, allow_nan=False)
    except (TypeError, ValueError):
        raise InputError(f"{table}: may hold only text, finite numbers, true, false, lists and tables.") from None


def _advice(key: str, value: object) -> str:
    folded = re.sub(r"[\s-]+", "_", key.strip().casefold())
    if folded in ("api_key", "apikey", "key", "token", "openai_api_key"):
        return "Keys stay out of judge files: put it in an environment variable, and name that in api_key_env."
    if folded in _GENERATION_KEYS:
        return "Put it under [generation], at the end of the file."
    if isinstance(value, dict) and "model" in value:
        return "Remove that heading: a judge's keys stand at the top of the file."
    close = _OTHER_NAMES.get(folded) or next(iter(difflib.get_close_matches(folded, all_keys(), 1)), None)
    return f"Did you mean {close}?" if close else f"The keys are {', '.join(all_keys())}."


def _expectation(settings: type[JudgeSpec], key: str, problem: str) -> str:
    hint = get_type_hints(settings)[key]
    if choices := next((get_args(part) for part in (hint, *get_args(hint)) if get_origin(part) is Literal), None):
        return f"must be one of {', '.join(map(json.dumps, choices))}"
    if key == "scale":
        return "must be the lowest and the highest score, such as [1, 5]"
    worded = re.sub(r"`(\w+)(?: \| null)?`", lambda found: _TYPE_NAMES.get(found[1], found[1]), problem)
    return worded[0].lower() + worded[1:]


def _check_scale(spec: JudgeSpec) -> None:
    if spec.scale and not (all(map(math.isfinite, spec.scale)) and spec.scale[0] < spec.scale[1]):
        raise InputError("scale: must be the lowest score and then the highest, such as [1, 5].")
    folded = {label.strip().casefold() for label in spec.labels}
    if "" in folded or len(folded) < len(spec.labels) or len(spec.labels) == 1:
        raise InputError("labels: must be two or more words that differ by more than case, none of them empty.")
    if spec.mode == "pairwise" and len(spec.labels) > 2:
        raise InputError('labels: pairwise mode has two, such as ["A", "B"].')
    if spec.mode in (None, "absolute") and spec.scale:
        numbers = [float(label) for label in spec.labels if re.fullmatch(r"-?\d+(\.\d+)?", label)]
        if any(not spec.scale[0] <= number <= spec.scale[1] for number in numbers):
            raise InputError(f"labels: must lie on the scale of {spec.scale[0]:g} to {spec.scale[1]:g}.")


def _check_prompt(spec: JudgeSpec) -> None:
    if spec.prompt is None:
        return
    mode = spec.mode or templates.mode_of(spec.prompt)
    if mode is None:
        raise InputError("prompt: the judged text has no place in it. Add {response}, or {a} and {b}, or {text}.")
    try:
        templates.check(spec.prompt, mode, None)
    except InputError as error:
        raise InputError(f"prompt: {error}") from None


def _check_parser(spec: JudgeSpec) -> None:
    if spec.verdict_pattern and spec.verdict_field:
        raise InputError("verdict_pattern: cannot be used with verdict_field. Keep the one that your parser uses.")
    if spec.verdict_field is not None and not all(spec.verdict_field.split(".")):
        raise InputError('verdict_field: must be a key, or keys joined by dots such as "scores.accuracy".')
    try:
        re.compile(spec.verdict_pattern or "")
    except (re.error, OverflowError, RecursionError) as error:
        raise InputError(f"verdict_pattern: not a valid regular expression: {error}.") from None


def _check_amounts(spec: JudgeSpec) -> None:
    for key, most in _MOST.items():
        if not (getattr(spec, key) or 0) <= most:
            raise InputError(f"{key}: must be at most {most:,}.")
    if (spec.price_input is None) != (spec.price_output is None):
        missing = "price_input" if spec.price_input is None else "price_output"
        raise InputError(f"{missing}: missing. Give both prices, each for a million tokens; one may be 0.")


def _check_generation(spec: JudgeSpec) -> None:
    check_table(spec, "generation")
    for key, value in spec.generation.items():
        if key in _RESERVED:
            raise InputError(f"generation.{key}: is set by the workbench. Remove it.")
        if re.fullmatch(r"api[_-]?key|authorization|(extra_)?headers", key, re.IGNORECASE):
            raise InputError(f"generation.{key}: {_advice('api_key', value)}")
        if re.fullmatch(r"max_\w*tokens|top_logprobs", key) and (type(value) is not int or value < 1):
            raise InputError(f"generation.{key}: must be a whole number, 1 or more.")
