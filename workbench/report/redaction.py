"""Takes the data's own texts out of a result."""

from functools import cache
from typing import Any, get_args, get_type_hints

from msgspec import Struct
from msgspec.structs import asdict, replace

from workbench.core.figures import DataText

REDACTED = "[redacted]"


@cache
def _data_fields(kind: Any) -> frozenset[str]:
    hints = get_type_hints(kind, include_extras=True)
    return frozenset(name for name, hint in hints.items() if DataText in (hint, *get_args(hint)))


def redact(value: Any) -> Any:
    """A copy in which every field marked DataText that holds text says so instead."""
    if isinstance(value, tuple):
        return tuple(map(redact, value))
    if not isinstance(value, Struct):
        return value
    private, fields = _data_fields(type(value)), asdict(value).items()
    return replace(value, **{name: own and REDACTED if name in private else redact(own) for name, own in fields})
