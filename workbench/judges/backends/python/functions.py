"""A Python function as a judge."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from types import CodeType

import msgspec
from msgspec.structs import replace

from workbench.core.errors import InputError, WorkbenchError
from workbench.core.meter import Meter
from workbench.core.text import digest
from workbench.core.verdicts import Case, Prompt, Verdict
from workbench.judges.backends.python.spec import PREFIX, FunctionSpec
from workbench.judges.base import Answers, LoadedJudge, describe
from workbench.judges.replies import read_reply
from workbench.judges.scales import from_probabilities

Function = Callable[..., float | str | Mapping[str, float] | None]

_registered: dict[tuple[str, str | None], tuple[Function, bool]] = {}


def register(function: Function, spec: FunctionSpec, *, takes_prompt: bool = False) -> FunctionSpec:
    """A spec that names the function in this process. Unless it has a revision, the function's code stands for one.

    The function gets the rendered prompt, or else (context, response), (context, a, b) or (text,) by mode.
    """
    name = spec.name or getattr(function, "__name__", type(function).__name__)
    spec = replace(spec, model=PREFIX + name, revision=spec.revision or digest(_identity(function)))
    _registered[spec.model, spec.revision] = function, takes_prompt
    return spec


def _identity(value: object, depth: int = 0) -> str:
    """The same in every process, and different when the code or a plain value that it closes over changes."""
    if isinstance(value, CodeType):
        return f"{value.co_code.hex()} {value.co_names} {_identity(value.co_consts, depth)}"
    if isinstance(value, tuple | frozenset):
        parts = [_identity(part, depth) for part in value]
        return str(parts if isinstance(value, tuple) else sorted(parts))
    if (code := getattr(value, "__code__", None)) and depth < 3:
        closure = tuple(cell.cell_contents for cell in getattr(value, "__closure__", None) or ())
        return _identity((code, closure, getattr(value, "__defaults__", None)), depth + 1)
    return repr(value) if isinstance(value, str | int | float | None) else type(value).__qualname__


def find(spec: FunctionSpec) -> tuple[Function, bool]:
    if (spec.model, spec.revision) not in _registered:
        raise InputError(f"{spec.model} is a Python function. Wrap the same function again, and resume from Python.")
    return _registered[spec.model, spec.revision]


class FunctionJudge(LoadedJudge):
    def __init__(self, spec: FunctionSpec) -> None:
        self.spec = spec
        self.info = describe(spec, "function", spec.read or "probabilities", spec.revision)
        self._function, self._takes_prompt = find(spec)

    def render(self, case: Case) -> Prompt:
        if self._takes_prompt:
            return super().render(case)
        texts = [case.text] if case.rival is None else [case.text, case.rival.strip()][:: -1 if case.second else 1]
        return Prompt(msgspec.json.encode(texts if self.spec.mode == "label" else [case.context, *texts]).decode())

    def answer(self, prompts: Sequence[Prompt], meter: Meter) -> Iterator[Answers]:
        answers: Answers = []
        try:
            for place, prompt in enumerate(prompts):
                meter.spend(1)
                answers.append((place, self._call(prompt)))
        except (WorkbenchError, KeyboardInterrupt):
            yield answers
            raise
        yield answers

    def _call(self, prompt: Prompt) -> Verdict:
        try:
            said = self._function(*([prompt.text] if self._takes_prompt else msgspec.json.decode(prompt.text)))
        except Exception as error:
            return Verdict("error", detail=f"{type(error).__name__}: {error}")
        if isinstance(said, str):
            return read_reply(self.spec, said)
        if isinstance(said, Mapping):
            return from_probabilities(self.spec, {str(label): float(chance) for label, chance in said.items()})
        low, high = self.info.scale or (-math.inf, math.inf)
        if said is None or self.spec.mode == "label" or not (math.isfinite(said) and low <= said <= high):
            return Verdict("unparsed", reply=repr(said), detail="the function returned no verdict on the scale")
        return Verdict("ok", float(said))
