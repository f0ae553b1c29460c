"""Reads and writes judge files, the TOML form of a JudgeSpec."""

import json
import re
import tomllib
from pathlib import Path
from typing import Any

import msgspec
import tomli_w
from msgspec.structs import fields, replace

from workbench.core.errors import InputError
from workbench.core.paths import expanded
from workbench.core.specs import JudgeSpec
from workbench.datasets.textfiles import read_text
from workbench.judges.backend import backend_of
from workbench.judges.keys import judge_spec, validate
from workbench.judges.trust import trust

# Naming a file allows what its judge does, unless the workbench made the file from a judge that was not allowed.
_BORROWED = "# From a session, so the workbench asks before it uses this judge."


def judge_from(text: str) -> JudgeSpec:
    """Returns the judge that a model's name or a judge file stands for."""
    text = text.strip()
    if text.lower().endswith(".toml"):
        return _load(expanded(text))
    if not text:
        raise InputError("No judge is named. Give a Hugging Face id, a model folder, BACKEND:MODEL or a .toml file.")
    validate(spec := located(judge_spec({"model": text}), Path()))
    return spec


def is_borrowed(name: str) -> bool:
    """Returns whether a judge's name is that of a file which was made from someone else's session."""
    name = name.strip()
    return name.lower().endswith(".toml") and _BORROWED in read_text(expanded(name))


def chosen_judge(name: str) -> JudgeSpec:
    """Returns the judge that the user has named, and allows what it does unless its file is borrowed."""
    spec = judge_from(name)
    if not is_borrowed(name):
        trust(spec)
    return spec


def typed_judge(toml_text: str, folder: Path) -> JudgeSpec:
    """Returns the judge that the user has written, and allows what it does unless the text is borrowed."""
    spec = located(parse_judge(toml_text, "The judge file"), folder)
    if _BORROWED not in toml_text:
        trust(spec)
    return spec


def marked_as_borrowed(toml_text: str) -> str:
    """Returns the text of a judge's file under a line which keeps the judge asking."""
    return f"{_BORROWED}\n{toml_text}"


def parse_judge(toml_text: str, origin: str) -> JudgeSpec:
    """Reads the text of a judge file. `origin` names it in messages."""
    try:
        spec = judge_spec(table := _table(toml_text))
        if "model" not in table:
            raise InputError(f'model: missing. Add a line such as model = "{spec.model}".')
        validate(spec)
    except InputError as error:
        raise InputError(f"{origin}: {error}") from None
    return spec


def located(spec: JudgeSpec, folder: Path) -> JudgeSpec:
    found: JudgeSpec = backend_of(spec.model).locate(spec, folder)
    return found


def judge_toml(spec: JudgeSpec) -> str:
    usual = {field.name for field in fields(spec) if getattr(spec, field.name) == field.default}
    table = {
        "model": spec.model,
        **{key: value for key, value in msgspec.to_builtins(spec).items() if key not in usual},
    }
    if spec.scale:
        table["scale"] = [int(end) if float(end).is_integer() else end for end in spec.scale]
    if table.pop("label_values", None):
        table["labels"] = dict(zip(spec.labels, spec.label_values, strict=True))
    # Multi-line strings read better, but TOML drops their carriage returns.
    return tomli_w.dumps(table, multiline_strings="\\r" not in json.dumps(table))


def _load(path: Path) -> JudgeSpec:
    if not path.exists():
        raise InputError(f"There is no judge file {path}. Check the path.")
    spec = parse_judge(read_text(path), str(path))
    try:
        return replace(located(spec, path.parent), name=spec.name or path.stem)
    except InputError as error:
        raise InputError(f"{path}: model: {error}") from None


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
