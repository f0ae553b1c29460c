"""Describes a function's parameters, calls it, and turns what it returns or raises into JSON values."""

from __future__ import annotations

import asyncio
import dataclasses
import enum
import functools
import inspect
import numbers
import re
import threading
import traceback
from collections.abc import Awaitable, Callable, Mapping
from pathlib import Path
from typing import Any

from .watching import is_library

_RESULT_ATTRIBUTES = ("score", "value", "label", "passed", "reason", "reasoning", "explanation", "rationale", "comment")
_FURTHER_ATTRIBUTES = ("metadata", "error", "criteria", "prompt")
_PASSING = re.compile("Connect|Timeout|Unavailable|Overloaded|gaierror")
_DEEPEST = 8
_starting = threading.Lock()
loops: list[asyncio.AbstractEventLoop] = []  # the loop on which the team's module was imported, if there is one


def parameters_of(function: Callable[..., Any]) -> list[dict[str, str]]:
    """Returns each parameter's name and kind, and whether its default is missing, empty or set."""
    bound = function.keywords if isinstance(function, functools.partial) else {}

    def default(own: inspect.Parameter) -> str:
        if own.default is own.empty:
            return "missing"
        return "empty" if own.default is None or (isinstance(own.default, str) and not own.default) else "set"

    try:
        found = inspect.signature(function).parameters.values()
    except ValueError:  # built into the interpreter
        return [{"name": "texts", "kind": "VAR_POSITIONAL", "default": "missing"}]
    return [
        {"name": own.name, "kind": own.kind.name, "default": default(own)} for own in found if own.name not in bound
    ]


def call(function: Callable[..., Any], args: list[Any], kwargs: dict[str, Any]) -> dict[str, Any]:
    """Returns {"returned": value} or {"error": message, "status": as in HTTP}. An async function is awaited."""
    try:
        returned = function(*args, **kwargs)
        if inspect.isawaitable(returned):
            with _starting:
                loop = _loop()
            return asyncio.run_coroutine_threadsafe(_awaited(returned), loop).result()
        return {"returned": plain(returned)}
    except (Exception, SystemExit, asyncio.CancelledError) as error:
        return failure_of(error)


def failure_of(error: BaseException) -> dict[str, Any]:
    """Returns an exception's message and place, with an HTTP status that says whether it may pass."""
    places = [(frame.f_code.co_filename, line) for frame, line in traceback.walk_tb(error.__traceback__)]
    failure: dict[str, Any] = {"error": f"{type(error).__name__}: {error}"}
    for file, line in places:
        if not is_library(file):
            failure["place"] = f"{Path(file).name}, line {line}"
    for _ in range(_DEEPEST):  # a library's own retries wrap the cause
        names = " ".join(kind.__name__ for kind in type(error).__mro__)
        status = getattr(error, "status_code", None) or getattr(error, "code", None)
        status = status or getattr(getattr(error, "response", None), "status_code", None)
        if isinstance(status, int) and 400 <= status < 600 and not isinstance(error, SystemExit):
            return {**failure, "status": status}
        if "RateLimit" in names or _PASSING.search(names + type(getattr(error, "reason", None)).__name__):
            return {**failure, "status": 429 if "RateLimit" in names else 503}
        error = error.__cause__ or error
    return failure


def plain(value: Any, depth: int = 0) -> Any:
    """Returns a value as JSON can hold it. An object of an unknown kind becomes {"unknown type": its type's name}."""
    if isinstance(value, enum.Enum):
        value = value.value
    if value is None or isinstance(value, (str, bool)):
        return value
    if depth < _DEEPEST:
        if hasattr(value, "tolist"):  # NumPy and PyTorch
            return plain(value.tolist(), depth + 1)
        if isinstance(value, numbers.Number) and not isinstance(value, complex):
            return int(value) if isinstance(value, int) else float(value)  # type: ignore[arg-type]
        if (members := _members(value)) is not None:
            return {str(plain(key, depth + 1)): plain(own, depth + 1) for key, own in members.items()}
        if isinstance(value, (list, tuple)):
            return [plain(own, depth + 1) for own in value]
    return repr(value) if isinstance(value, BaseException) else {"unknown type": type(value).__name__}


def _members(value: Any) -> Mapping[Any, Any] | None:
    if isinstance(value, Mapping):
        return value
    if any(hasattr(value, name) for name in ("score", "value")):  # a framework's result, which has much else
        names = _RESULT_ATTRIBUTES + _FURTHER_ATTRIBUTES
        criteria = {name: getattr(value, name) for name in _field_names(value)}
        found = {name: getattr(value, name, None) for name in names}
        found = {name: own for name, own in found.items() if own is not None and not callable(own)}
        criteria = {name: own for name, own in criteria.items() if name not in names and isinstance(own, (int, float))}
        return {**found, **({"criteria": criteria} if criteria else {})} or {"score": None}
    return {name: getattr(value, name) for name in _field_names(value)} or None


def _field_names(value: Any) -> list[str]:
    """Returns the fields of a dataclass, a named tuple or a Pydantic model."""
    if dataclasses.is_dataclass(value):
        return [field.name for field in dataclasses.fields(value)]
    kind = type(value)
    return next(
        (list(getattr(kind, name)) for name in ("_fields", "model_fields", "__fields__") if hasattr(kind, name)), []
    )


async def _awaited(returned: Awaitable[Any]) -> dict[str, Any]:
    try:
        return {"returned": plain(await returned)}
    except BaseException as error:  # SystemExit would end the loop that all calls share
        return failure_of(error)


@functools.lru_cache(maxsize=None)
def _loop() -> asyncio.AbstractEventLoop:
    """Returns the one loop of all async calls, since a client stays bound to the loop on which it was first used."""
    loop = loops.pop() if loops else asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="judge loop", daemon=True).start()
    return loop
