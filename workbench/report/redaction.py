"""Takes the data's own texts and names out of a result."""

from collections import defaultdict
from functools import cache
from typing import Any, get_args, get_type_hints

from msgspec import Struct
from msgspec.structs import asdict, replace

from workbench.core.figures import DataText

REDACTED = "[redacted]"
_NAMES = ("item", "system")  # fields of these names hold the data's ids, which may be people's names or addresses


def _is_data_text(hint: Any) -> bool:
    return hint == DataText or any(map(_is_data_text, get_args(hint)))


@cache
def _data_fields(kind: Any) -> frozenset[str]:
    return frozenset(name for name, hint in get_type_hints(kind, include_extras=True).items() if _is_data_text(hint))


def redact(result: Any) -> Any:
    """Returns a copy with each DataText blanked, and each id replaced by a numbered one such as "system 2"."""
    numbers: dict[str, dict[str, int]] = defaultdict(dict)

    def copy(value: Any, name: str = "", private: bool = False) -> Any:
        if isinstance(value, Struct):
            marked = _data_fields(type(value))
            return replace(value, **{key: copy(own, key, key in marked) for key, own in asdict(value).items()})
        if isinstance(value, tuple | list):
            return type(value)(copy(own, name, private) for own in value)
        if isinstance(value, dict):
            return {key: copy(own, name, private) for key, own in value.items()}
        if value and isinstance(value, str) and name in _NAMES:
            return f"{name} {numbers[name].setdefault(value, len(numbers[name]) + 1)}"
        return REDACTED if value and isinstance(value, str) and private else value

    return copy(result)
