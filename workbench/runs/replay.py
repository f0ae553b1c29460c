"""Plays a stored run back, with no model, data file or network."""

from functools import reduce

from workbench.core.events import RunState, fold
from workbench.store.session import SessionFile

_LONGEST_GAP = 2.0  # seconds; loading a model is not worth watching twice
_READ_AHEAD = 200


class Player:
    """A place in a run's events. Whoever shows it calls `advance` with the time that has passed."""

    def __init__(self, session: SessionFile, run: int) -> None:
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

    def step(self, events: int = 1) -> RunState:
        return self.seek(self.position + events)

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
