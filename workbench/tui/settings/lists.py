"""What the settings for judges, data sets and phrases share: pick or type one, or switch several on and off."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, Generic, TypeVar

from textual.app import App
from textual.content import Content

from workbench.tui.desk import Desk
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.settings.kinds import Setting
from workbench.tui.widgets.marks import MUTED, line

T = TypeVar("T")


@dataclass(frozen=True)
class Listed(Setting, Generic[T]):
    """It holds several values if the plan has a tuple at its path."""

    PLACEHOLDER: ClassVar[str]

    @abstractmethod
    def name(self, value: T) -> str: ...

    @abstractmethod
    def offered(self, desk: Desk) -> Sequence[tuple[T, str]]:
        """Each value to pick from, with a note."""

    @abstractmethod
    async def read(self, app: App[Any], desk: Desk, typed: str, *, browsed: bool) -> Sequence[T]:
        """What the text stands for; nothing if the analyst backed out."""

    def fallback(self, desk: Desk) -> tuple[T, ...]:
        """What an empty choice stands for."""
        return ()

    def values(self, desk: Desk) -> tuple[T, ...]:
        value = desk.plan.get(self.path)
        return (value or self.fallback(desk)) if isinstance(value, tuple) else () if value is None else (value,)

    def shown(self, desk: Desk) -> Content:
        return line(", ".join(map(self.name, self.values(desk)))) or line("none", MUTED)

    async def edit(self, app: App[Any], desk: Desk) -> None:
        many = isinstance(desk.plan.get(self.path), tuple)

        async def pick(value: T) -> bool:
            now = self.values(desk)
            if not many:
                return await self.take(desk, value)
            return await self.take(desk, tuple(own for own in now if own != value) if value in now else (*now, value))

        async def add(typed: str, browsed: bool = False) -> bool:
            if not (new := await self.read(app, desk, typed, browsed=browsed)):
                return False
            now = self.values(desk)
            return await self.take(desk, (*now, *(value for value in new if value not in now)) if many else new[0])

        def options() -> list[Option]:
            now, found = self.values(desk), list[tuple[T, str]]()
            for value, note in (*self.offered(desk), *((value, "") for value in now)):
                if all(value != other for other, _ in found):
                    found.append((value, note))
            own = [Option(self.name(value), partial(pick, value), note, value in now) for value, note in found]
            return [*own, *self.further(app, desk)]

        browsed = partial(add, browsed=True)
        await app.push_screen_wait(
            Picker(self.label, self.about, options, typed=add, placeholder=self.PLACEHOLDER, browsed=browsed, many=many)
        )

    def further(self, app: App[Any], desk: Desk) -> Sequence[Option]:
        return ()
