"""Writes a table, the HTML report or another document from a session."""

import asyncio
from pathlib import Path

from textual.app import ComposeResult
from textual.containers import Horizontal
from textual.widgets import Input, Label

from workbench.core.errors import InputError
from workbench.core.files import is_database
from workbench.core.paths import expanded
from workbench.core.text import count, printable
from workbench.report.exports import JUDGE, REPORT, documents, export, holds_messages, subjects
from workbench.tui.dialogs.basic import Confirm, Dialog, async_action
from workbench.tui.widgets.marks import short_path
from workbench.tui.widgets.menu import Menu

_ENDINGS = {REPORT: "html", "junit": "xml", "markdown": "md", JUDGE: "toml"}


def _ending_of(what: str) -> str:
    if what not in subjects():
        return _ENDINGS.get(what, "txt")
    return "jsonl" if holds_messages(what) else "csv"


class ExportDialog(Dialog):
    BUTTONS = (("enter", "Write", "accept"), ("esc", "Cancel", "cancel"))
    AUTO_FOCUS = "Input"

    def __init__(self, session: Path, what: str, run: int | None) -> None:
        super().__init__(f"Export from {session.stem}")
        self.written: tuple[str, Path] | None = None  # what was exported, and to where
        self._session = session
        formats = [(f"{name} ({_ending_of(name).upper()})", name) for name in (*subjects(), *documents())]
        runs = [("the whole session", 0), *([(f"run {run} only", run)] if run else [])]
        texts = [("included", False), ("redacted: the data's texts and local paths are left out", True)]
        self._what = Menu(formats, value=what, allow_blank=False, compact=True)
        self._run = Menu(runs, allow_blank=False, compact=True)
        self._redacted = Menu(texts, allow_blank=False, compact=True)
        self._suggested = self._name_for(what)
        self._file = Input(self._suggested, compact=True)

    def body(self) -> ComposeResult:
        fields = {"File": self._file, "What": self._what, "From": self._run, "Texts": self._redacted}
        for label, field in fields.items():
            yield Horizontal(Label(label), field, classes="field")

    def _name_for(self, what: str) -> str:
        return printable(f"{self._session.stem}-{what}.{_ending_of(what)}")

    def on_select_changed(self) -> None:
        if self._file.value == self._suggested:
            self._file.value = self._suggested = self._name_for(str(self._what.value))

    @async_action
    async def action_accept(self) -> None:
        if not (name := self._file.value.strip()):
            raise InputError("Name the file to write.")
        target = expanded(name).absolute()
        replacing = Confirm("Replace the file?", f"{short_path(target)} exists already.", "Replace")
        if target.is_file() and not is_database(target) and not await self.app.push_screen_wait(replacing):
            return
        what, run, redacted = str(self._what.value), self._run.selection or None, bool(self._redacted.value)
        frame = self.query_one(".dialog")
        frame.disabled, frame.border_subtitle = True, "Writing…"
        try:
            rows = await asyncio.to_thread(export, self._session, what, target, run, redacted=redacted)
        finally:
            frame.disabled, frame.border_subtitle = False, ""
            self._file.focus()
        written = f"the {what}" if rows is None else count(rows, "row")
        self.app.notify(printable(f"Wrote {written} to {short_path(target)}"), markup=False)
        self.written = what, target
        self.finish(True)
