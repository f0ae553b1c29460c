"""Takes the data's own texts and names out of a result."""

from collections import defaultdict
from functools import cache
from typing import Any, get_args, get_type_hints

from msgspec import Struct
from msgspec.structs import asdict, replace

from workbench.core.figures import DataId, DataText

REDACTED = "[redacted]"


def _mark_in(hint: Any) -> Any:
    """Returns DataText or DataId if the type holds one, at any depth."""
    return hint if hint in (DataText, DataId) else next(filter(None, map(_mark_in, get_args(hint))), None)


@cache
def _marks(kind: Any) -> dict[str, Any]:
    return {name: _mark_in(hint) for name, hint in get_type_hints(kind, include_extras=True).items()}


def redact(result: Any) -> Any:
    """Returns a copy with each DataText blanked, and each DataId replaced by a numbered one such as "system 2"."""
    numbers: dict[str, dict[str, int]] = defaultdict(dict)

    def copy(value: Any, name: str = "", mark: Any = None) -> Any:
        if isinstance(value, Struct):
            marks = _marks(type(value))
            return replace(value, **{key: copy(part, key, marks[key]) for key, part in asdict(value).items()})
        if isinstance(value, tuple | list):
            return type(value)(copy(part, name, mark) for part in value)
        if isinstance(value, dict):
            return {key: copy(part, name, mark) for key, part in value.items()}
        if not (mark and value and isinstance(value, str)):
            return value
        return REDACTED if mark == DataText else f"{name} {numbers[name].setdefault(value, len(numbers[name]) + 1)}"

    return copy(result)
