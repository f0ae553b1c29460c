"""Settings that are picked from a few values, or typed."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import partial
from typing import Any

from textual.app import App
from textual.content import Content

from workbench.core.options import DeclaredOption
from workbench.tui.background import in_background
from workbench.tui.dialogs.basic import TextDialog
from workbench.tui.dialogs.picker import Picker, PickerItem
from workbench.tui.state import AppState
from workbench.tui.widgets.marks import MUTED, line


@dataclass(frozen=True)
class Setting(ABC):
    label: str
    path: str  # in the plan
    about: str

    @abstractmethod
    def shown(self, app_state: AppState) -> Content: ...

    @abstractmethod
    async def edit(self, app: App[Any], app_state: AppState) -> None: ...

    async def take(self, app_state: AppState, value: object) -> bool:
        app_state.choices.set(self.path, value)
        app_state.changed()
        return True


@dataclass(frozen=True)
class Choice(Setting):
    options: Mapping[Any, str]  # each value, and what it means
    unset: str = "automatic"

    def _name(self, value: object) -> str:
        if isinstance(value, bool):
            return "yes" if value else "no"
        return self.unset if value is None else str(value)

    def shown(self, app_state: AppState) -> Content:
        value = app_state.choices.get(self.path)
        return line(self._name(value), MUTED if value is None else "")

    async def edit(self, app: App[Any], app_state: AppState) -> None:
        now = app_state.choices.get(self.path)
        options = [
            PickerItem(self._name(value), partial(self.take, app_state, value), note, value == now)
            for value, note in self.options.items()
        ]
        await app.push_screen_wait(Picker(self.label, self.about, lambda: options))


@dataclass(frozen=True)
class Typed(Setting):
    declared: DeclaredOption

    def _text(self, app_state: AppState) -> str:
        value = app_state.choices.get(self.path)
        if isinstance(value, dict):
            return ", ".join(f"{key}={own}" for key, own in value.items())
        return " ".join(map(str, value)) if isinstance(value, tuple) else "" if value is None else str(value)

    def shown(self, app_state: AppState) -> Content:
        return line(self._text(app_state)) or line(self.declared.default_text, MUTED)

    async def edit(self, app: App[Any], app_state: AppState) -> None:
        async def take(typed: str) -> None:
            await self.take(app_state, self.declared.read(typed) if typed else self.declared.default)

        await app.push_screen_wait(
            TextDialog(self.label, self.about, take, self._text(app_state), self.declared.default_text)
        )


@dataclass(frozen=True)
class File(Setting):
    """One of a few names, or a file. `check` raises if the file will not do."""

    options: Mapping[str | None, str]
    check: Callable[[str], object]

    def shown(self, app_state: AppState) -> Content:
        value = app_state.choices.get(self.path)
        return line(value.rpartition("/")[2]) if value else line("none", MUTED)

    async def edit(self, app: App[Any], app_state: AppState) -> None:
        async def typed(name: str) -> bool:
            await in_background(lambda: self.check(name))
            return await self.take(app_state, name)

        now = app_state.choices.get(self.path)
        options = [
            PickerItem(name or "none", partial(self.take, app_state, name), note, name == now)
            for name, note in self.options.items()
        ]
        await app.push_screen_wait(
            Picker(self.label, self.about, lambda: options, typed=typed, placeholder="or type a path", browsed=typed)
        )
