"""Settles which column of a file plays which role, and which of its values name a winner."""

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.widgets import Label, Select

from workbench.datasets.layouts import ColumnsUnclear
from workbench.datasets.winners import WinnersUnclear, winner_values
from workbench.tui.dialogs.basic import Dialog, TextDialog
from workbench.tui.widgets.drawn import Note
from workbench.tui.widgets.marks import line, text
from workbench.tui.widgets.rows import Column, Rows

NO_COLUMN = "none"


class ColumnDialog(Dialog):
    BINDINGS = [Binding("ctrl+s", "accept", show=False)]
    BUTTONS = (("^s", "Use these columns", "accept"), ("esc", "Cancel", "cancel"))
    AUTO_FOCUS = "Select"

    def __init__(self, unclear: ColumnsUnclear) -> None:
        super().__init__("Which column is which?", classes="-large")
        self._unclear = unclear
        self.columns: dict[str, str] = {}

    def body(self) -> ComposeResult:
        unclear = self._unclear
        yield Note(text(str(unclear).partition(" Choose with --column")[0]), classes="about")
        for role, candidates in unclear.candidates.items():
            free = (column for column in candidates if column not in self.columns.values())
            self.columns[role] = next(free, NO_COLUMN)
            names = dict.fromkeys((*candidates, *unclear.columns, NO_COLUMN))
            with Horizontal(classes="field"):
                yield Label(role.capitalize())
                options = [(line(name), name) for name in names]
                yield Select(options, value=self.columns[role], allow_blank=False, compact=True, name=role)
        # One line for each column, so that a file of many columns fits too.
        samples = (Column(f"row {number}", share=1, needs=28 * number) for number in range(1, len(unclear.preview) + 1))
        preview: Rows[int] = Rows((Column("column", 16), Column("role", 9), *samples), self._cells, title="Preview")
        preview.show(range(len(unclear.columns)))
        yield preview

    def _cells(self, place: int) -> list[str]:
        name = self._unclear.columns[place]
        roles = ", ".join(role for role, column in self.columns.items() if column == name)
        return [name, roles, *(row[place] for row in self._unclear.preview)]

    def on_select_changed(self, event: Select.Changed) -> None:
        self.columns[event.select.name or ""] = str(event.value)
        self.query_one(Rows).refresh()

    def action_accept(self) -> None:
        named = [column for column in self.columns.values() if column != NO_COLUMN]
        if len(set(named)) < len(named):
            self.complain("A column can play only one role.")
        else:
            self.finish(True)


class WinnersDialog(TextDialog):
    def __init__(self, unclear: WinnersUnclear) -> None:
        super().__init__("Which response won?", f"{unclear.problem}.", self._keep, unclear.example, "A,B,TIE")
        self.values: str | None = None

    def _keep(self, typed: str) -> None:
        winner_values(typed)
        self.values = typed or None
