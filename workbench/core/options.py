"""Declares an option once, for the command line, the Python API, the app and the manual."""

import math
import os
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin

import msgspec

from workbench.core.errors import InputError


@dataclass(frozen=True, eq=False)
class Option:
    """Annotates a field of a spec, as in `words: Annotated[int, Option("Words", "The phrase's length.")] = 4`."""

    label: str
    help: str
    metavar: str = ""
    flag: str = ""  # by default the field's name; without dashes it is a positional argument
    unset: str = ""  # what it means to leave the option out, where the default value does not say
    notes: Mapping[Any, str] = field(default_factory=dict)  # values to offer, each with what it means
    parse: Callable[[str], Any] | None = None  # reads typed text, where the field's type does not say how
    reads: str = ""  # "vocabulary" or "library": it names such a file, which is stored with the run
    from_session: bool = False  # phrases: with none given, take the session's
    labelled: bool = False  # data: it needs labelled texts


@dataclass(frozen=True)
class DeclaredOption:
    """An Option together with the field that it annotates."""

    name: str
    option: Option
    hint: Any
    default: Any

    @property
    def flag(self) -> str:
        return self.option.flag or f"--{self.name.replace('_', '-')}"

    @property
    def many(self) -> bool:
        return any(get_args(hint)[-1:] == (...,) for hint in _alternatives(self.hint))

    @property
    def type(self) -> Any:
        """The field's main type; where it holds many values, the type of one."""
        first = _alternatives(self.hint)[0]
        return get_args(first)[0] if self.many else get_origin(first) or first

    @property
    def choices(self) -> tuple[Any, ...]:
        one = self.type if self.many else _alternatives(self.hint)[0]
        return get_args(one) if get_origin(one) is Literal else ()

    @property
    def is_negative(self) -> bool:
        """Whether it is a switch that turns something off, such as --no-search."""
        return self.type is bool and self.name.startswith("no_")

    @property
    def label(self) -> str:
        """The name of its row in the app. That of a negative switch names what is on by default."""
        return self.option.label.removeprefix("No ").capitalize() if self.is_negative else self.option.label

    @property
    def default_text(self) -> str:
        plain = isinstance(self.default, str | int | float) and not isinstance(self.default, bool)
        return self.option.unset or (str(self.default) if plain else "")

    def holding(self, values: Sequence[Any]) -> Any:
        """Returns the field's value for these values. One stands alone, unless the field is a list by default."""
        alone = not self.many or (len(values) == 1 and not isinstance(self.default, tuple))
        return next(iter(values), None) if alone else tuple(values)

    def read(self, given: Any) -> Any:
        """Returns the field's value for typed text, a list of texts from a repeated flag, or a Python value."""
        value = os.fspath(given) if isinstance(given, os.PathLike) else given
        if self.many:
            parse = self.option.parse or _words
            value = [word for text in several(value) for word in (parse(text) if isinstance(text, str) else [text])]
        elif self.type is dict and not isinstance(value, Mapping):
            value = self._table(value)
        elif self.type is tuple:
            value = [_number(part, float) for part in (_words(value) if isinstance(value, str) else value)]
        elif isinstance(value, str) and self.option.parse:
            value = self.option.parse(value)
        elif self.type in (int, float):
            value = _number(value, self.type)
        try:
            return msgspec.convert(dict(value) if isinstance(value, Mapping) else value, self.hint)
        except msgspec.ValidationError as error:
            raise InputError(f"{given!r} is not {self._expected(error)}.") from None

    def _table(self, given: str | Sequence[str]) -> dict[str, Any]:
        """Reads NAME=VALUE pairs. A repeated flag gives one each, so that a column's name may hold a comma."""
        holds_numbers = get_args(_alternatives(self.hint)[0])[1] is float
        if isinstance(given, str) or holds_numbers:
            given = [pair for text in several(given) for pair in re.split(r",(?=[^,=]+=)", text)]
        return {name: _number(value, float) if holds_numbers else value for name, value in map(_pair, given)}

    def _expected(self, error: msgspec.ValidationError) -> str:
        if self.choices:
            return f"one of {', '.join(self.choices)}"
        if self.type is dict:
            return f"of the form {self.option.metavar}"
        if self.type is tuple:
            return "two numbers"
        if self.type not in (int, float):
            return f"what {self.name} takes: {error}"
        parts = getattr(about := msgspec.inspect.type_info(self.hint), "types", (about,))
        least = "".join(f" of {low:g} or more" for part in parts if (low := getattr(part, "ge", None)) is not None)
        words = "".join(f", or {word}" for part in parts for word in getattr(part, "values", ()))
        return f"a {'whole ' * (self.type is int)}number{least}{words}"


def options_of(spec: type) -> dict[str, DeclaredOption]:
    """Returns the options of a spec by name, in the order of its fields."""
    return _declared(spec)


@cache
def _declared(spec: Any) -> dict[str, DeclaredOption]:
    return {
        field.name: DeclaredOption(field.name, option, field.type, getattr(spec(), field.name))
        for field in msgspec.structs.fields(spec)
        for option in get_args(field.type)[1:]
        if isinstance(option, Option)
    }


def several(value: Any) -> list[Any]:
    """Returns one value, several values or None as a list."""
    return list(value) if isinstance(value, list | tuple) else [] if value is None else [value]


def comma_separated(text: str) -> list[str]:
    """Splits at commas only, for names that may hold a space."""
    return [name.strip() for name in text.split(",") if name.strip()]


def _alternatives(hint: Any) -> list[Any]:
    if get_origin(hint) is Annotated:
        return _alternatives(get_args(hint)[0])
    if get_origin(hint) in (Union, UnionType):
        return [found for argument in get_args(hint) if argument is not NoneType for found in _alternatives(argument)]
    return [hint]


def _words(text: str) -> list[str]:
    return text.replace(",", " ").split()


def _pair(text: str) -> tuple[str, str]:
    key, _, value = text.partition("=")
    if not key.strip() or not value.strip():
        raise InputError(f"{text!r} is not of the form NAME=VALUE.")
    return key.strip(), value.strip()


def _number(value: Any, kind: type) -> Any:
    """Returns a finite number as such, and anything else as text, which the field's type then accepts or refuses."""
    try:
        if isinstance(value, str):
            thousands = kind is int and re.fullmatch(r"\d{1,3}(,\d{3})+", value)
            value = kind(value.replace(",", "") if thousands else value)
        return value if math.isfinite(value) else str(value)
    except (ValueError, TypeError, OverflowError):
        return str(value).lower()
