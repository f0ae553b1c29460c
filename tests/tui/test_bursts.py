"""Keys as a real terminal delivers them: a whole burst before any message is handled."""

import asyncio
import itertools
import random
import socket

import pytest
from textual import events
from textual.keys import key_to_character

from tests.support.driver import driving
from workbench.datasets import catalog
from workbench.runs import messages
from workbench.tui.app import TABS, Workbench
from workbench.tui.dialogs.basic import Confirm, Reader
from workbench.tui.dialogs.picker import FilePicker
from workbench.tui.panes.base import OpenRun
from workbench.tui.widgets.marks import text

pytestmark = pytest.mark.slow

_TAB_KEYS = {tab: str(number) for number, tab in enumerate(TABS[:9], 1)}
_KEYS = [
    *"123456789abcdefghijkmnoprstvwxyABCFJR",
    *("enter", "escape") * 5,
    *("less_than_sign", "greater_than_sign"),
    *("tab", "up", "down", "left", "right", "space", "f1", "f2", "comma", "full_stop", "ctrl+s", "ctrl+t", "ctrl+p"),
]


@pytest.fixture
def app(recorded, monkeypatch):
    """An app whose jobs end at once, whose downloads fail, and which cannot leave the test's folder."""
    app, ids = Workbench(opening=OpenRun(recorded, 1)), itertools.count(1)

    def send(request):
        number = next(ids)
        if isinstance(request, messages.Job):
            app.app_state._replies.append((number, messages.Ended("No worker.")))
        return number

    monkeypatch.setattr(app.app_state._worker, "send", send)
    monkeypatch.setattr(FilePicker, "_entries", lambda self: [])
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        monkeypatch.setattr(catalog, "BASE_URL", f"http://127.0.0.1:{deaf.getsockname()[1]}")
        yield app


async def burst(user, *keys, pause=0.0):
    for key in keys:
        user.app.post_message(events.Key(key, key_to_character(key)))
    await asyncio.sleep(pause)


async def back_to_setup(user):
    """Shows that the app still answers: dialogs close, and a tab can be reached."""
    for _ in range(30):
        await user.press("escape", "y")
        await user.pilot.pause(0.02)
        if len(user.app.screen_stack) == 1:
            break
    await user.press("escape")
    await user.app.run_action("tab('Setup')")
    await user.see("Judge and data")
    assert [pane.display for pane in user.app.query("Pane")].count(True) == 1


@pytest.mark.parametrize("keys", [("t", "f1"), ("ctrl+p", "a", "escape")])
async def test_a_dialog_in_the_middle_of_another_command(app, keys):
    async with driving(app) as user:
        await user.see("✓ Done")
        await burst(user, *keys, pause=0.3)
        await back_to_setup(user)


async def test_help_in_the_middle_of_opening_a_session(app):
    async with driving(app) as user:
        await user.see("✓ Done")
        await app.run_action("tab('Sessions')")
        await user.see("└ search")
        await burst(user, "enter", _TAB_KEYS["Probes"], "f1", pause=0.5)
        await burst(user, "escape", "1", _TAB_KEYS["Probes"], pause=0.2)
        await back_to_setup(user)


async def test_a_dialog_that_asks_a_question_while_it_closes(app):
    dialog = Reader("Closing", text("Soon."))

    async def close_and_ask():
        dialog.finish(False)
        await app.push_screen_wait(Confirm("Too late?", "The dialog has gone.", "Yes"))

    async with driving(app) as user:
        await user.see("✓ Done")
        await app.push_screen(dialog)
        dialog.run_worker(close_and_ask)
        await asyncio.sleep(0.5)
        assert app.is_running
        assert not isinstance(app.screen, Confirm)
        await back_to_setup(user)


@pytest.mark.parametrize("seed", range(2))
async def test_random_bursts_never_end_the_app(app, seed):
    chance = random.Random(seed)
    async with driving(app) as user:
        await user.see("✓ Done")
        for _ in range(25):
            keys = chance.choices(_KEYS, k=chance.randint(2, 6))
            await burst(user, *["escape"] * chance.randint(0, 2), *keys, pause=chance.choice((0, 0.01, 0.1)))
            assert app.is_running, keys
        await user.pilot.pause(0.2)
        assert "Unexpected" not in user.text
        await back_to_setup(user)
