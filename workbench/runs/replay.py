"""Plays a stored run back, with no model, data file or network."""

import time
from collections.abc import Callable
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from functools import reduce
from pathlib import Path
from typing import TYPE_CHECKING

from workbench.core.events import RunState, fold

if TYPE_CHECKING:
    from workbench.store.session import SessionFile

_LONGEST_GAP = 2.0  # seconds; loading a model is not worth watching twice
_READ_AHEAD = 200
SPEEDS = (0.5, 1, 2, 4, 8, 16, 32, 64)


class Player:
    """A place in a run's events. Whoever shows it calls `advance` with the time that has passed."""

    def __init__(self, session: "SessionFile", run: int) -> None:
        self._session = session
        self._run = run
        self._credit = 0.0
        self.length = session.length(run)
        self.position = 0
        self.state: RunState = self.seek(1)

    @property
    def ended(self) -> bool:
        return self.position >= self.length

    def seek(self, position: int) -> RunState:
        self.position = min(max(position, 1), self.length)
        self._credit = 0.0
        self.state = self._session.state(self._run, None if self.ended else self.position)
        return self.state

    def advance(self, seconds: float) -> RunState:
        self._credit += seconds
        due, clock = [], self.state.seconds
        for frame in self._session.frames(self._run, self.position + 1, min(self.position + _READ_AHEAD, self.length)):
            gap = min(frame.seconds - clock, _LONGEST_GAP)
            if gap > self._credit:
                break
            self._credit -= gap
            clock = frame.seconds
            due.append(frame)
        self.position += len(due)
        self.state = self.seek(self.length) if self.ended else reduce(fold, due, self.state)
        return self.state


class Replay:
    """A player with a clock and a speed. The player has a thread of its own, because its session belongs to one."""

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
        """Takes the player's moves and keeps it going. Returns True if there is something new to show."""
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
        self._move(lambda player: player.seek(player.position + events))

    def skip(self, share: float) -> None:
        events = round(share * self.length) or (1 if share > 0 else -1)
        self._move(lambda player: player.seek(player.position + events))

    def seek(self, share: float) -> None:
        self._move(lambda player: player.seek(round(share * player.length)))

    def close(self) -> None:
        self._thread.submit(self._closing.close)
        self._thread.shutdown(wait=False)

    def _open(self, path: Path) -> Player:
        from workbench.store.session import SessionFile

        return Player(self._closing.enter_context(SessionFile(path)), self.run)

    def _move(self, move: Callable[[Player], RunState]) -> None:
        def moved() -> tuple[RunState, int, int]:
            player = self._player.result()
            return move(player), player.position, player.length

        self._moves.append(self._thread.submit(moved))
