"""A list of settings, each edited in a dialog."""

from collections.abc import Sequence

from workbench.tui.desk import Desk
from workbench.tui.dialogs.basic import flow
from workbench.tui.settings.kinds import Setting
from workbench.tui.widgets.marks import MUTED, line
from workbench.tui.widgets.rows import Column, Rows


class SettingList(Rows[Setting]):
    def __init__(self, desk: Desk, settings: Sequence[Setting], title: str) -> None:
        columns = (Column(width=max(len(setting.label) for setting in settings)), Column(share=1))
        super().__init__(columns, lambda row: (line(row.label, MUTED), row.shown(desk)), title=title, eager=True)
        self.border_subtitle = "enter changes"
        self._desk = desk
        self.show(settings)

    @flow
    async def on_rows_chosen(self) -> None:
        if setting := self.current:
            await setting.edit(self.app, self._desk)
