"""The app in a real pseudo-terminal: first paint, keys during a search and in a long table, and the time to stop."""

import fcntl
import os
import pty
import re
import select
import statistics
import struct
import subprocess
import sys
import tempfile
import termios
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

_APP = "from workbench.cli.main import main; main()"
_BARE = """
from textual.app import App
from textual.widgets import Label

class Bare(App):
    def compose(self):
        yield Label("Press a")

Bare().run()
"""
_WITH_DATA = """
from workbench.core.specs import DataSpec
from workbench.tui.app import Workbench
from workbench.tui.choices import Choices

Workbench(choices=Choices(data=DataSpec({path!r}))).run()
"""
_ESCAPES = re.compile(rb"\x1b\[[0-9;?<>=$]*[A-Za-z]")
_QUIT, _F1, _ENTER, _BACK_TAB, _HOME, _END = b"\x11", b"\x1bOP", b"\r", b"\x1b[Z", b"\x1b[H", b"\x1b[F"


class Terminal:
    def __init__(self, master: int, began: float) -> None:
        self._master = master
        self._since = began

    def press(self, keys: bytes) -> None:
        self.idle(0)
        self._since = time.perf_counter()
        os.write(self._master, keys)

    def idle(self, seconds: float) -> None:
        """Keep reading, as a terminal does."""
        end = time.perf_counter() + seconds
        while select.select([self._master], [], [], max(0, end - time.perf_counter()))[0]:
            os.read(self._master, 1 << 16)

    def wait(self, text: str, patience: float = 600) -> float:
        """Seconds from the last key, or from the start, until the text is drawn."""
        drawn = b""
        while text.encode() not in _ESCAPES.sub(b"", drawn):
            left = self._since + patience - time.perf_counter()
            if left <= 0 or not select.select([self._master], [], [], left)[0]:
                raise TimeoutError(f"{text!r} never appeared")
            drawn = drawn[-500:] + os.read(self._master, 1 << 16)
        return time.perf_counter() - self._since


@contextmanager
def _running(code: str, home: str) -> Iterator[Terminal]:
    master, slave = pty.openpty()
    fcntl.ioctl(slave, termios.TIOCSWINSZ, struct.pack("HHHH", 24, 80, 0, 0))
    environment = os.environ | {"WORKBENCH_HOME": home, "TERM": "xterm-256color", "COLUMNS": "80", "LINES": "24"}
    terminal = Terminal(master, time.perf_counter())
    process = subprocess.Popen([sys.executable, "-c", code], stdin=slave, stdout=slave, stderr=slave, env=environment)
    try:
        yield terminal
        terminal.press(_QUIT)
        while process.poll() is None:
            terminal.idle(0.05)
    finally:
        process.kill()
        os.close(master)
        os.close(slave)


def _first_paint(code: str, home: str) -> float:
    with _running(code, home) as terminal:
        return terminal.wait("Press a", 60)


def _keys(terminal: Terminal, rounds: int) -> list[float]:
    """Keys that each draw a whole new screen: two changes of tab, and a dialog opened and closed."""
    times = []
    for _ in range(rounds):
        for key, drawn in (
            (b"1", "Judge and data"),
            (b"3", "Score by words"),
            (_F1, "Help: Search"),
            (_ENTER, "Phrase"),
        ):
            terminal.idle(0.3)
            terminal.press(key)
            times.append(terminal.wait(drawn, 60))
    return times


def _table_keys(rows: int, home: str, rounds: int) -> float:
    """The median time to jump from one end of Setup's table to the other."""
    path = Path(home, "long.csv")
    path.write_text("context,response\n" + "".join(f"Question {n}?,Answer {n}.\n" for n in range(rows)))
    times = []
    with _running(_WITH_DATA.format(path=str(path)), home) as terminal:
        terminal.wait("Answer 0.")
        terminal.press(_BACK_TAB)
        for key, row in [(_END, rows - 1), (_HOME, 0)] * rounds:
            terminal.idle(0.3)
            terminal.press(key)
            times.append(terminal.wait(f"Answer {row}.", 60))
    return statistics.median(times)


def main(starts: int = 5, rounds: int = 10) -> None:
    with tempfile.TemporaryDirectory() as home:
        pairs = [(_first_paint(_APP, home), _first_paint(_BARE, home)) for _ in range(starts)]
        paint, bare = map(statistics.median, zip(*pairs, strict=True))
        print(f"first paint: {paint:.2f} s, {paint / bare:.1f} times an empty Textual app (median of {starts})")
        short, long = (_table_keys(rows, home, rounds) for rows in (10_000, 100_000))
        print(f"keys in a table of 100,000 rows: {long * 1000:.0f} ms, {long / short:.1f} times those in 10,000")

        with _running(_APP, home) as terminal:
            terminal.wait("Press a")
            terminal.press(b"s")
            terminal.wait("▌")  # the race has a leader
            busy = _keys(terminal, rounds)
            terminal.press(b"x")
            stop = terminal.wait("■ Stopped", 60)
            idle = _keys(terminal, rounds)
    median = statistics.median(busy)
    print(
        f"keys during a search: median {median * 1000:.0f} ms, slowest {max(busy) * 1000:.0f} ms of {len(busy)}; "
        f"{median / statistics.median(idle):.1f} times the median with no run"
    )
    print(f"stop: {stop:.2f} s")


if __name__ == "__main__":
    main()
