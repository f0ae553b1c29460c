"""A replay as the app holds it: the player lives on a thread of its own, because its session belongs to one."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.core.events import RunState

if TYPE_CHECKING:
    from workbench.runs.replay import Player

SPEEDS = (0.5, 1, 2, 4, 8, 16, 32, 64)


class Replay:
    def __init__(self, path: Path, final: RunState) -> None:
        self.run = final.run
        self.state = RunState(final.run, final.parent, final.spec)
        self.position = self.length = 0
        self.playing = True
        self.speed: float = 4
        self._thread = ThreadPoolExecutor(1)
        self._closing = ExitStack()
        self._player = self._thread.submit(self._open, path)
        self._clock = time.monotonic()
        self._moves: list[Future[tuple[RunState, int, int]]] = []
        self._move(lambda player: player.state)

    @property
    def ended(self) -> bool:
        return 0 < self.length <= self.position

    def poll(self) -> bool:
        """Take what the player has done, and keep it going. True if there is something new to show."""
        before = self.position
        while self._moves and self._moves[0].done():
            self.state, self.position, self.length = self._moves.pop(0).result()
        if not self._moves:
            passed, self._clock = time.monotonic() - self._clock, time.monotonic()
            self.playing &= not self.ended
            if self.playing:
                self._move(lambda player: player.advance(min(passed, 0.5) * self.speed))
        return self.position != before

    def toggle(self) -> None:
        if self.ended:
            self.seek(0)
        self.playing = not self.playing

    def change_speed(self, steps: int) -> None:
        self.speed = SPEEDS[min(max(SPEEDS.index(self.speed) + steps, 0), len(SPEEDS) - 1)]

    def step(self, events: int) -> None:
        self.playing = False
        self._move(lambda player: player.step(events))

    def skip(self, share: float) -> None:
        self._move(lambda player: player.step(round(share * player.length) or (1 if share > 0 else -1)))

    def seek(self, share: float) -> None:
        self._move(lambda player: player.seek(round(share * player.length)))

    def close(self) -> None:
        self._thread.submit(self._closing.close)
        self._thread.shutdown(wait=False)

    def _open(self, path: Path) -> "Player":
        from workbench.runs.replay import Player
        from workbench.store.session import SessionFile

        return Player(self._closing.enter_context(SessionFile(path)), self.run)

    def _move(self, move: Callable[["Player"], RunState]) -> None:
        def moved() -> tuple[RunState, int, int]:
            player = self._player.result()
            return move(player), player.position, player.length

        self._moves.append(self._thread.submit(moved))
