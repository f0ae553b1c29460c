"""The command palette."""

from typing import Any

from textual.command import CommandPalette
from textual.worker import Worker


class Palette(CommandPalette):
    """Textual's palette, whose search for commands fails harmlessly when a key closes it first."""

    def run_worker(self, *args: Any, **kwargs: Any) -> Worker[Any]:
        kwargs["exit_on_error"] = False
        return super().run_worker(*args, **kwargs)
