"""Settles which column of a file plays which role, and which of its values name a winner."""

from collections.abc import Awaitable, Callable, Iterator

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Grid, Horizontal
from textual.widgets import Label, Select

from workbench.core.errors import InputError
from workbench.datasets.proposal import LAYOUTS, Proposal
from workbench.datasets.winners import WinnersUnclear, winner_values
from workbench.tui.dialogs.basic import Dialog, TextDialog, async_action
from workbench.tui.widgets.drawn import Note
from workbench.tui.widgets.marks import MUTED, line, text
from workbench.tui.widgets.menu import Menu
from workbench.tui.widgets.rows import Column, Rows

NO_COLUMN = "none"
_ABOUT = "The context is the question, and the response is what is judged. Ratings show whether the judge agrees."
_SAMPLES = tuple(Column(f"row {number}", share=1, needs=30 * number) for number in (1, 2, 3))


def _field(name: str, values: list[str], value: str) -> Horizontal:
    options = [(line(value), value) for value in values]
    return Horizontal(
        Label(name.capitalize().replace("_", " ")),
        Menu(options, value=value, allow_blank=False, compact=True, id=name),
        classes="field",
    )


class ColumnDialog(Dialog):
    """Stays open with the message of whatever `take` raises."""

    BINDINGS = [Binding("ctrl+s", "accept", show=False)]
    BUTTONS = (("^s", "Use these columns", "accept"), ("esc", "Cancel", "cancel"))
    AUTO_FOCUS = "#roles Select"

    def __init__(self, proposal: Proposal, take: Callable[[dict[str, str]], Awaitable[bool]]) -> None:
        super().__init__("Which column is which?", classes="-large")
        self._proposal, self._take = proposal, take
        self._arrangement = proposal.layout
        self._roles = {role: column for role, column in proposal.roles.items() if column in proposal.samples}

    @property
    def _chosen(self) -> dict[str, str]:
        return {role: self._roles.get(role, NO_COLUMN) for role in LAYOUTS[self._arrangement]}

    def body(self) -> ComposeResult:
        yield Note(text(_ABOUT, MUTED), classes="about")
        yield _field("rows_are", list(LAYOUTS), self._arrangement)
        yield Grid(*self._fields(), id="roles")
        # One line for each column, so that a file of many columns fits too.
        preview: Rows[str] = Rows((Column("column", 16), Column("role", 9), *_SAMPLES), self._cells, title="Preview")
        preview.show(list(self._proposal.samples))
        yield preview

    def _fields(self) -> Iterator[Horizontal]:
        names = list(dict.fromkeys((*self._proposal.samples, NO_COLUMN)))
        return (_field(role, names, column) for role, column in self._chosen.items())

    def _cells(self, name: str) -> list[str]:
        roles = ", ".join(role for role, column in self._chosen.items() if column == name)
        return [name, roles, *(*self._proposal.samples[name], "", "")[: len(_SAMPLES)]]

    async def on_select_changed(self, event: Select.Changed) -> None:
        name, value = event.select.id or "", str(event.value)
        if name in self._chosen:
            self._roles[name] = value
        elif value in LAYOUTS and value != self._arrangement:
            self._arrangement, grid = value, self.query_one(Grid)
            await grid.remove_children()
            await grid.mount_all(self._fields())
        self.query_one(Rows).refresh()

    @async_action
    async def action_accept(self) -> None:
        named = [column for column in self._chosen.values() if column != NO_COLUMN]
        if len(set(named)) < len(named):
            raise InputError("A column can play only one role.")
        if await self._take(self._proposal.columns_for(self._chosen)):
            self.finish(True)


class WinnersDialog(TextDialog):
    def __init__(self, unclear: WinnersUnclear) -> None:
        super().__init__("Which response won?", f"{unclear.problem}.", self._keep, unclear.example, "A,B,TIE")
        self.values: str | None = None

    def _keep(self, typed: str) -> None:
        winner_values(typed)
        self.values = typed or None
