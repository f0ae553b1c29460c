"""Takes the data's own texts out of a result."""

from functools import cache
from typing import Any, TypeVar, get_args, get_type_hints

from msgspec import Struct
from msgspec.structs import replace

from workbench.core.figures import DataText

T = TypeVar("T")

REDACTED = "[redacted]"


@cache
def _data_fields(kind: Any) -> frozenset[str]:
    hints = get_type_hints(kind, include_extras=True)
    return frozenset(name for name, hint in hints.items() if DataText in (hint, *get_args(hint)))


def redact(value: T) -> T:
    """A copy in which every field marked DataText that holds text says so instead."""
    copy: Any = value
    if isinstance(value, tuple):
        copy = tuple(map(redact, value))
    elif isinstance(value, Struct):
        private = _data_fields(type(value))
        fields = {name: getattr(value, name) for name in value.__struct_fields__}
        copy = replace(
            value, **{name: own and REDACTED if name in private else redact(own) for name, own in fields.items()}
        )
    return copy  # type: ignore[no-any-return]
