"""Judge files: reading, checking and writing the TOML form of a JudgeSpec."""

import difflib
import json
import math
import re
import tomllib
from pathlib import Path
from typing import Any, Literal, get_args, get_origin, get_type_hints

import msgspec
import tomli_w
from msgspec.structs import replace

from workbench.core.errors import InputError
from workbench.core.specs import JudgeSpec
from workbench.core.text import one_line
from workbench.datasets.textfiles import read_text
from workbench.judges import templates
from workbench.judges.endpoint.address import address_fault, is_endpoint

_KEYS = JudgeSpec.__struct_fields__
_ENDPOINT_KEYS = ("base_url", "api_key_env", "api_version", "response_format")
_LOCAL_KEYS = (
    "reply_prefix",
    "revision",
    "device",
    "dtype",
    "trust_remote_code",
    "max_length",
    "label_map",
    "hypothesis",
)
_GENERATION_KEYS = (
    "temperature",
    "top_p",
    "seed",
    "stop",
    "max_tokens",
    "max_completion_tokens",
    "max_new_tokens",
    "reasoning_effort",
)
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


def judge_from(text: str) -> JudgeSpec:
    """The judge that a hub id, a model folder, `openai:MODEL` or a TOML file stands for."""
    text = text.strip()
    if text.lower().endswith(".toml"):
        return _load(_expanded(text))
    if not text:
        raise InputError("No judge is named. Give a Hugging Face id, a model folder, openai:MODEL or a .toml file.")
    spec = JudgeSpec(model=_located(text, Path()))
    validate(spec)
    return spec


def parse_judge(toml_text: str, origin: str) -> JudgeSpec:
    """`origin` names the text in messages."""
    try:
        spec = _converted(_table(toml_text))
        validate(spec)
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
    return spec


def judge_toml(spec: JudgeSpec) -> str:
    table = {"model": spec.model, **msgspec.to_builtins(spec)}
    if spec.scale:
        table["scale"] = [int(end) if float(end).is_integer() else end for end in spec.scale]
    # Multi-line strings read better, but TOML drops their carriage returns.
    return tomli_w.dumps(table, multiline_strings="\\r" not in json.dumps(table))


def validate(spec: JudgeSpec) -> None:
    """Raise InputError, naming the key, for what is wrong whatever the model and the data turn out to be."""
    for check in (_check_model, _check_scale, _check_prompt, _check_parser, _check_access, _check_generation):
        check(spec)


def _expanded(text: str) -> Path:
    try:
        return Path(text).expanduser()
    except RuntimeError:  # ~name of an unknown user
        return Path(text)


def _load(path: Path) -> JudgeSpec:
    if not path.exists():
        raise InputError(f"There is no judge file {path}. Check the path.")
    spec = parse_judge(read_text(path), str(path))
    try:
        return replace(spec, model=_located(spec.model, path.parent), name=spec.name or path.stem)
    except InputError as error:
        raise InputError(f"{path}: model: {error}") from None


def _located(model: str, base: Path) -> str:
    """A folder as an absolute path, so that a run can be resumed from anywhere; any other name as it is."""
    if model.startswith(("openai:", "python:")):
        return model
    if "://" in model:
        raise InputError(
            "An address is not a model. For an endpoint, use openai:MODEL with the address as its base URL."
        )
    path = base / _expanded(model)
    try:
        if path.is_dir():
            return str(path.resolve())
        if path.is_file():
            raise InputError(f"{path} is a file. Give the model's folder, or a judge file whose name ends in .toml.")
    except (OSError, ValueError):
        raise InputError(f"{one_line(model, 80)} cannot be read as a model's name or folder.") from None
    if model.startswith((".", "/", "~")) or model.endswith("/") or "\\" in model or model.count("/") > 1:
        raise InputError(f"There is no model folder {path}. Check the path; a Hugging Face id reads owner/name.")
    if ":" in model:
        raise InputError(f"{model} is not a Hugging Face id. For a model behind an endpoint, write openai:MODEL.")
    return model


def _table(toml_text: str) -> dict[str, Any]:
    text = toml_text.removeprefix("\ufeff")
    try:
        return tomllib.loads(text)
    except RecursionError:
        raise InputError("its tables or lists are nested too deeply.") from None
    except ValueError as error:
        place = re.search(r"at line (\d+)", str(error))
        line = text.split("\n")[int(place[1]) - 1] if place else text.rstrip().rpartition("\n")[2]
        key = re.match(r"\s*(\w+)\s*[=:]", line)
        advice = 'Each line reads key = value, with text in quotes and several lines of text between """ marks.'
        if re.search(r"[=\[,]\s*[“”‘’]", line):
            advice = "Use straight quotation marks, not curly ones."
        elif "\xa0" in line:
            advice = "The line holds a non-breaking space; retype its spaces."
        elif "\\" in line:
            advice = "Text with backslashes, such as a pattern or a Windows path, goes in 'single quotes'."
        raise InputError(f"{f'{key[1]}: ' if key else ''}not valid TOML: {error}. {advice}") from None


def _converted(table: dict[str, Any]) -> JudgeSpec:
    for key in table:
        if key not in _KEYS:
            raise InputError(f"{one_line(key, 40)}: no such key. {_advice(key, table[key])}")
    if "model" not in table:
        raise InputError('model: missing. Add a line such as model = "google/flan-t5-base" or model = "openai:NAME".')
    if isinstance(labels := table.get("labels"), list):
        table["labels"] = [str(label) if type(label) in (int, float) else label for label in labels]
    try:
        return msgspec.convert(table, JudgeSpec)
    except msgspec.ValidationError as error:
        problem, _, place = str(error).partition(" - at `$.")
        key = re.split(r"\W", place)[0]
        raise InputError(f"{key}: {_expectation(key, problem)}.") from None


def _advice(key: str, value: object) -> str:
    folded = re.sub(r"[\s-]+", "_", key.strip().casefold())
    if folded in ("api_key", "apikey", "key", "token", "openai_api_key"):
        return "Keys stay out of judge files: put it in an environment variable, and name that in api_key_env."
    if folded in _GENERATION_KEYS:
        return "Put it under [generation], at the end of the file."
    if isinstance(value, dict) and "model" in value:
        return "Remove that heading: a judge's keys stand at the top of the file."
    close = _OTHER_NAMES.get(folded) or next(iter(difflib.get_close_matches(folded, _KEYS, 1)), None)
    return f"Did you mean {close}?" if close else f"The keys are {', '.join(_KEYS)}."


def _expectation(key: str, problem: str) -> str:
    hint = get_type_hints(JudgeSpec)[key]
    if choices := next((get_args(part) for part in (hint, *get_args(hint)) if get_origin(part) is Literal), None):
        return f"must be one of {', '.join(map(json.dumps, choices))}"
    if key == "scale":
        return "must be the lowest and the highest score, such as [1, 5]"
    worded = re.sub(r"`(\w+)(?: \| null)?`", lambda found: _TYPE_NAMES.get(found[1], found[1]), problem)
    return worded[0].lower() + worded[1:]


def _check_model(spec: JudgeSpec) -> None:
    if not spec.model.removeprefix("openai:").strip():
        raise InputError("model: the name is missing. Give a Hugging Face id, a model folder or openai:MODEL.")
    if is_endpoint(spec):
        if keys := [key for key in _LOCAL_KEYS if getattr(spec, key)]:
            raise InputError(f"{keys[0]}: applies only to a local model, not to an endpoint. Remove it.")
        if spec.kind not in (None, "endpoint"):
            raise InputError("kind: applies only to a local model, not to an endpoint. Remove it.")
    elif keys := [key for key in _ENDPOINT_KEYS if getattr(spec, key)]:
        raise InputError(f"{keys[0]}: applies only to an endpoint. Remove it, or name the model as openai:MODEL.")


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


def _check_access(spec: JudgeSpec) -> None:
    # Neither message repeats the value, which may be a key.
    if spec.base_url is not None and (fault := address_fault(spec.base_url)):
        raise InputError(f"base_url: {fault}")
    name = spec.api_key_env
    if name is not None and (not re.fullmatch(r"[A-Za-z_]\w{0,63}", name, re.ASCII) or _looks_random(name)):
        raise InputError(
            "api_key_env: must be the name of an environment variable, such as JUDGE_API_KEY, not the key."
        )
    for key, most in _MOST.items():
        if not (getattr(spec, key) or 0) <= most:
            raise InputError(f"{key}: must be at most {most:,}.")
    if (spec.price_input is None) != (spec.price_output is None):
        missing = "price_input" if spec.price_input is None else "price_output"
        raise InputError(f"{missing}: missing. Give both prices, each for a million tokens; one may be 0.")


def _looks_random(name: str) -> bool:
    return any(len(part) >= 20 and not (part.isalpha() and part.isupper()) for part in name.split("_"))


def _check_generation(spec: JudgeSpec) -> None:
    for table in ("generation", "response_format"):
        settings = getattr(spec, table) or {}
        if stray := [key for key in settings if key in _KEYS and key not in ("max_length", "name")]:
            raise InputError(f"{table}.{stray[0]}: belongs to the judge itself. Move it above the [{table}] line.")
        try:
            json.dumps(settings, allow_nan=False)
        except (TypeError, ValueError):
            raise InputError(f"{table}: may hold only text, finite numbers, true, false, lists and tables.") from None
    for key, value in spec.generation.items():
        if key in _RESERVED:
            raise InputError(f"generation.{key}: is set by the workbench. Remove it.")
        if re.fullmatch(r"api[_-]?key|authorization|(extra_)?headers", key, re.IGNORECASE):
            raise InputError(f"generation.{key}: {_advice('api_key', value)}")
        if re.fullmatch(r"max_\w*tokens|top_logprobs", key) and (type(value) is not int or value < 1):
            raise InputError(f"generation.{key}: must be a whole number, 1 or more.")
