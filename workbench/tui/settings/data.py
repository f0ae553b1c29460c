"""Choosing data sets, and reading them."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from textual.app import App

from workbench.core.events import Loading
from workbench.core.specs import DataSpec
from workbench.datasets.catalog import ENTRIES, is_available
from workbench.tui.background import in_background
from workbench.tui.responses import Responses
from workbench.tui.settings.lists import ListSetting
from workbench.tui.state import AppState


async def read_data(spec: DataSpec, report: Callable[[Loading], None] = lambda loading: None) -> Responses:
    """`report` is called from another thread."""

    def read() -> Responses:
        from workbench.datasets.loading import load

        return Responses(load(spec, lambda done, total: report(Loading(f"Downloading {spec.source}", done, total))))

    return await in_background(read)


@dataclass(frozen=True)
class Data(ListSetting[DataSpec]):
    labelled: bool = False  # offer only sets of labelled texts

    PLACEHOLDER = "or type the path of a CSV, TSV, JSON, JSON Lines, xlsx or Parquet file"

    def name(self, value: DataSpec) -> str:
        return Path(value.source).name

    def fallback(self, app_state: AppState) -> tuple[DataSpec, ...]:
        return (app_state.choices.data,)

    def offered(self, app_state: AppState) -> Sequence[tuple[DataSpec, str]]:
        named = [
            (DataSpec(name), ("" if is_available(name) else "↓ ") + entry.description)
            for name, entry in ENTRIES.items()
            if entry.labelled or not self.labelled
        ]
        own = [(data, "your file") for data in app_state.choices.known_data]
        # A set that is chosen stands in its usual row, whatever its limit and task.
        chosen = {data.source: data for data in self.values(app_state)}
        return [(chosen.get(data.source, data), note) for data, note in (*named, *own)]

    async def read(self, app: App[Any], app_state: AppState, typed: str, *, browsed: bool) -> Sequence[DataSpec]:
        from workbench.datasets.layouts import ColumnsUnclear
        from workbench.tui.dialogs.columns import ColumnDialog

        spec, dialog = DataSpec(typed), app.screen.query_one(".dialog")
        while typed not in ENTRIES:
            dialog.border_subtitle = "Reading…"
            try:
                app_state.data = spec, await read_data(spec)
            except ColumnsUnclear as unclear:
                if not await app.push_screen_wait(columns := ColumnDialog(unclear)):
                    return ()
                spec = replace(spec, columns=spec.columns | columns.columns)
            else:
                app_state.choices.known_data = [
                    *(data for data in app_state.choices.known_data if data.source != typed),
                    spec,
                ]
                break
            finally:
                dialog.border_subtitle = ""
        return (spec,)
