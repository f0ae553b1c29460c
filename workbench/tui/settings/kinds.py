"""Settings that are picked from a few values, or typed."""

import math
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from textual.app import App
from textual.content import Content

from workbench.core.errors import InputError
from workbench.tui.background import in_background
from workbench.tui.desk import Desk
from workbench.tui.dialogs.basic import Prompt
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.widgets.marks import MUTED, line


@dataclass(frozen=True)
class Setting(ABC):
    label: str
    path: str  # in the plan
    about: str

    @abstractmethod
    def shown(self, desk: Desk) -> Content: ...

    @abstractmethod
    async def edit(self, app: App[Any], desk: Desk) -> None: ...

    async def take(self, desk: Desk, value: object) -> bool:
        desk.plan.set(self.path, value)
        desk.changed()
        return True


@dataclass(frozen=True)
class Choice(Setting):
    options: Mapping[Any, str]  # each value, and what it means
    unset: str = "automatic"

    def _name(self, value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return self.unset if value is None else str(value)

    def shown(self, desk: Desk) -> Content:
        value = desk.plan.get(self.path)
        return line(self._name(value), MUTED if value is None else "")

    async def edit(self, app: App[Any], desk: Desk) -> None:
        now = desk.plan.get(self.path)
        options = [
            Option(self._name(value), partial(self.take, desk, value), note, value == now)
            for value, note in self.options.items()
        ]
        await app.push_screen_wait(Picker(self.label, self.about, lambda: options))


@dataclass(frozen=True)
class Typed(Setting):
    parse: Callable[[str], object]
    unset: str = ""  # what it means to leave it empty; without this, it must be filled in

    def _text(self, desk: Desk) -> str:
        value = desk.plan.get(self.path)
        if isinstance(value, dict):
            return ", ".join(f"{key}={own}" for key, own in value.items())
        return " ".join(value) if isinstance(value, tuple) else "" if value is None else str(value)

    def shown(self, desk: Desk) -> Content:
        return line(self._text(desk)) or line(self.unset, MUTED)

    async def edit(self, app: App[Any], desk: Desk) -> None:
        async def take(typed: str) -> None:
            now = desk.plan.get(self.path)
            empty = type(now)() if isinstance(now, tuple | dict) else None
            await self.take(desk, empty if self.unset and not typed else self.parse(typed))

        await app.push_screen_wait(Prompt(self.label, self.about, take, self._text(desk), self.unset))


@dataclass(frozen=True)
class File(Setting):
    """One of a few names, or a file. `check` raises if the file will not do."""

    options: Mapping[str | None, str]
    check: Callable[[str], object]

    def shown(self, desk: Desk) -> Content:
        value = desk.plan.get(self.path)
        return line(value.rpartition("/")[2]) if value else line("none", MUTED)

    async def edit(self, app: App[Any], desk: Desk) -> None:
        async def typed(name: str) -> bool:
            await in_background(lambda: self.check(name))
            return await self.take(desk, name)

        now = desk.plan.get(self.path)
        options = [
            Option(name or "none", partial(self.take, desk, name), note, name == now)
            for name, note in self.options.items()
        ]
        await app.push_screen_wait(
            Picker(self.label, self.about, lambda: options, typed=typed, placeholder="or type a path", browsed=typed)
        )


def whole(typed: str, least: int = 1) -> int:
    digits = typed.replace(",", "")
    if not (digits.isdecimal() and len(digits) < 13 and int(digits) >= least):
        raise InputError(f"Type a whole number, {least} or more.")
    return int(digits)


def from_zero(typed: str) -> int:
    return whole(typed, 0)


def decimal(typed: str) -> float:
    try:
        value = float(typed)
    except ValueError:
        value = math.nan
    if not math.isfinite(value):
        raise InputError("Type a number, such as 0.5.")
    return value


def amount(typed: str) -> float:
    if (value := decimal(typed)) < 0:
        raise InputError("Type a number that is not negative.")
    return value


def words(typed: str) -> tuple[str, ...]:
    return tuple(typed.replace(",", " ").split())
