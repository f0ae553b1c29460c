"""A list of settings, each edited in a dialog."""

from collections.abc import Sequence

from workbench.tui.dialogs.basic import async_action
from workbench.tui.settings.basic import Setting
from workbench.tui.state import AppState
from workbench.tui.widgets.marks import MUTED, line
from workbench.tui.widgets.rows import Column, Rows


class SettingList(Rows[Setting]):
    def __init__(self, app_state: AppState, settings: Sequence[Setting], title: str) -> None:
        columns = (Column(width=max((len(setting.label) for setting in settings), default=0)), Column(share=1))
        super().__init__(columns, lambda row: (line(row.label, MUTED), row.shown(app_state)), title=title, eager=True)
        self.border_subtitle = "enter changes"
        self._app_state = app_state
        self.show(settings)

    @async_action
    async def on_rows_chosen(self) -> None:
        if setting := self.current:
            await setting.edit(self.app, self._app_state)
