"""The rows that are picked from a few values or typed, and the list that shows any rows."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from textual.app import App
from textual.content import Content
from textual.message import Message

from workbench.core.options import DeclaredOption
from workbench.tui.background import in_background
from workbench.tui.dialogs.basic import TextDialog, async_action
from workbench.tui.dialogs.picker import Picker, PickerItem
from workbench.tui.state import AppState
from workbench.tui.widgets.marks import MUTED, line
from workbench.tui.widgets.rows import Column, Rows


@dataclass(frozen=True)
class Setting(ABC):
    label: str
    path: str  # among the app's choices
    about: str

    @abstractmethod
    def shown(self, app_state: AppState) -> Content: ...

    @abstractmethod
    async def edit(self, app: App[Any], app_state: AppState) -> None: ...

    async def take(self, app_state: AppState, value: object) -> bool:
        app_state.choices.set(self.path, value)
        if self.path.partition(".")[0] in ("judge", "data", "seed"):
            app_state.choices.remember_here()
        app_state.changed()
        return True


@dataclass(frozen=True)
class Choice(Setting):
    options: Mapping[Any, str]  # each value, and what it means
    unset: str = "automatic"
    check_file: Callable[[str], object] | None = None  # lets a file be named too, and raises if it will not do
    is_negative: bool = False  # its label names the opposite of its value, as Search does for `no_search`

    def _name(self, value: Any) -> str:
        if isinstance(value, bool):
            return "yes" if value != self.is_negative else "no"
        return self.unset if value is None else Path(value).name if self.check_file else str(value)

    def shown(self, app_state: AppState) -> Content:
        value = app_state.choices.get(self.path)
        return line(self._name(value), MUTED if value is None else "")

    async def edit(self, app: App[Any], app_state: AppState) -> None:
        async def take_file(name: str) -> bool:
            await in_background(lambda: self.check_file and self.check_file(name))
            return await self.take(app_state, name)

        now, file = app_state.choices.get(self.path), take_file if self.check_file else None
        options = [
            PickerItem(self._name(value), partial(self.take, app_state, value), note, value == now)
            for value, note in self.options.items()
        ]
        await app.push_screen_wait(Picker(self.label, self.about, lambda: options, typed=file, browsed=file))


@dataclass(frozen=True)
class Switches(Setting):
    """Any number of a few values."""

    options: Mapping[str, str]  # each value, and what it means
    unset: str

    def shown(self, app_state: AppState) -> Content:
        return line(", ".join(app_state.choices.get(self.path))) or line(self.unset, MUTED)

    async def edit(self, app: App[Any], app_state: AppState) -> None:
        async def switch(value: str) -> bool:
            chosen = {value} ^ set(app_state.choices.get(self.path))
            return await self.take(app_state, tuple(option for option in self.options if option in chosen))

        def options() -> list[PickerItem]:
            now = app_state.choices.get(self.path)
            return [
                PickerItem(option, partial(switch, option), note, option in now)
                for option, note in self.options.items()
            ]

        await app.push_screen_wait(Picker(self.label, self.about, options, many=True))


def _typed(value: object) -> str:
    return str(value).removesuffix(".0") if isinstance(value, float) else str(value)


@dataclass(frozen=True)
class Typed(Setting):
    declared: DeclaredOption

    def _text(self, app_state: AppState) -> str:
        value = app_state.choices.get(self.path)
        if isinstance(value, dict):
            return ", ".join(f"{key}={_typed(entry)}" for key, entry in value.items())
        if isinstance(value, tuple):
            return (", " if self.declared.option.parse else " ").join(map(_typed, value))
        return "" if value is None else str(value)

    def shown(self, app_state: AppState) -> Content:
        return line(self._text(app_state)) or line(self.declared.default_text, MUTED)

    async def edit(self, app: App[Any], app_state: AppState) -> None:
        async def take(typed: str) -> None:
            await self.take(app_state, self.declared.read(typed) if typed else self.declared.default)

        blank = self.declared.default_text
        await app.push_screen_wait(TextDialog(self.label, self.about, take, self._text(app_state), blank))


class SettingList(Rows[Setting]):
    @dataclass
    class Changed(Message):
        setting: Setting

    def __init__(self, app_state: AppState, settings: Sequence[Setting], title: str) -> None:
        columns = (Column(width=max((len(setting.label) for setting in settings), default=0)), Column(share=1))
        super().__init__(columns, lambda row: (line(row.label, MUTED), row.shown(app_state)), title=title, eager=True)
        self.border_subtitle = "enter changes"
        self._app_state = app_state
        self.show(settings)

    def show_only(self, settings: Sequence[Setting]) -> None:
        """Shows other rows, and keeps the cursor on its own if that is among them."""
        if list(settings) != list(self.items):
            self.show(settings, cursor=settings.index(self.current) if self.current in settings else 0)

    @async_action
    async def on_rows_chosen(self) -> None:
        if setting := self.current:
            before = self._app_state.choices.get(setting.path)
            await setting.edit(self.app, self._app_state)
            if self._app_state.choices.get(setting.path) != before:
                self.post_message(self.Changed(setting))
