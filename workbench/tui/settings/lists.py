"""What the settings for judges, data sets and phrases share: pick or type one, or switch several on and off."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Generic, TypeVar

from textual.app import App
from textual.content import Content

from workbench.tui.dialogs.picker import Picker, PickerItem
from workbench.tui.settings.basic import Setting
from workbench.tui.state import AppState
from workbench.tui.widgets.marks import MUTED, line

T = TypeVar("T")


@dataclass(frozen=True)
class ListSetting(Setting, Generic[T]):
    """It holds several values if the plan has a tuple at its path."""

    PLACEHOLDER: ClassVar[str]

    @abstractmethod
    def name(self, value: T) -> str: ...

    @abstractmethod
    def offered(self, app_state: AppState) -> Sequence[tuple[T, str]]:
        """Each value to pick from, with a note."""

    @abstractmethod
    async def read(self, app: App[Any], app_state: AppState, typed: str, *, browsed: bool) -> Sequence[T]:
        """What the text stands for; nothing if the analyst backed out."""

    def fallback(self, app_state: AppState) -> tuple[T, ...]:
        """What an empty choice stands for."""
        return ()

    def values(self, app_state: AppState) -> tuple[T, ...]:
        value = app_state.choices.get(self.path)
        return (value or self.fallback(app_state)) if isinstance(value, tuple) else () if value is None else (value,)

    def shown(self, app_state: AppState) -> Content:
        return line(", ".join(map(self.name, self.values(app_state)))) or line("none", MUTED)

    async def edit(self, app: App[Any], app_state: AppState) -> None:
        many = isinstance(app_state.choices.get(self.path), tuple)

        async def pick(value: T) -> bool:
            now = self.values(app_state)
            if not many:
                return await self.take(app_state, value)
            return await self.take(
                app_state, tuple(own for own in now if own != value) if value in now else (*now, value)
            )

        async def add(typed: str, browsed: bool = False) -> bool:
            if not (new := await self.read(app, app_state, typed, browsed=browsed)):
                return False
            now = self.values(app_state)
            return await self.take(app_state, (*now, *(value for value in new if value not in now)) if many else new[0])

        def options() -> list[PickerItem]:
            now, found = self.values(app_state), list[tuple[T, str]]()
            for value, note in (*self.offered(app_state), *((value, "") for value in now)):
                if all(value != other for other, _ in found):
                    found.append((value, note))
            own = [PickerItem(self.name(value), partial(pick, value), note, value in now) for value, note in found]
            return [*own, *self.further(app, app_state)]

        browsed = partial(add, browsed=True)
        await app.push_screen_wait(
            Picker(self.label, self.about, options, typed=add, placeholder=self.PLACEHOLDER, browsed=browsed, many=many)
        )

    def further(self, app: App[Any], app_state: AppState) -> Sequence[PickerItem]:
        return ()
