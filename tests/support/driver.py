"""Drives the app through Textual's Pilot as a person would: by keys, and by reading the screen."""

import asyncio
import re
import time
from contextlib import asynccontextmanager

from textual.widgets import Input, TextArea

from workbench.tui.widgets.rows import Rows

_PATIENCE = 90  # seconds; only a failing test waits this long


class Driver:
    def __init__(self, pilot):
        self.pilot, self.app = pilot, pilot.app

    @property
    def lines(self):
        return [strip.text for strip in self.app.screen._compositor.render_strips()]

    @property
    def text(self):
        """The screen without its borders and line breaks, so that a wrapped sentence can be found."""
        return " ".join(re.sub("[│╭╮╰╯]", " ", " ".join(self.lines)).split())

    async def press(self, *keys):
        for key in keys:
            self.app.simulate_key(key)
            await self.settle()

    async def settle(self):
        """Wait for every widget to handle its messages, and for a dialog that this opens to be ready."""
        await self.pilot.pause(0)
        await self.pilot.pause(0)
        while not self.app.screen.is_mounted or (self.app.focused is None and self.app.screen.focus_chain):
            assert self.app.is_running
            await self.pilot.pause(0.01)

    async def type(self, text):
        """Replace the text of the focused field."""
        await self.until(lambda: isinstance(self.app.focused, Input | TextArea))
        field = self.app.focused
        field.clear()
        (getattr(field, "insert_text_at_cursor", None) or field.insert)(text)
        await self.settle()

    async def enter(self, text):
        await self.type(text)
        await self.press("enter")

    async def until(self, condition):
        deadline = time.monotonic() + _PATIENCE
        while not condition():
            assert self.app.is_running and time.monotonic() < deadline, "\n".join(self.lines)
            await asyncio.sleep(0.05)

    async def see(self, *texts):
        await self.until(lambda: all(text in self.text for text in texts))

    async def move_to(self, label):
        """Highlight a setting, or an option of a dialog."""
        await self.settle()
        rows = self.app.focused if isinstance(self.app.focused, Rows) else self.app.screen.query_one(Rows)
        rows.action_move([row.label for row in rows.items].index(label) - rows.cursor)

    async def choose(self, label):
        await self.move_to(label)
        await self.press("enter")

    async def set(self, label, text):
        """Type a setting's value, and wait for its dialog to close."""
        await self.choose(label)
        await self.enter(text)
        await self.until(lambda: len(self.app.screen_stack) == 1)


@asynccontextmanager
async def driving(app, size=(80, 24)):
    async with app.run_test(size=size, notifications=True) as pilot:
        yield Driver(pilot)
