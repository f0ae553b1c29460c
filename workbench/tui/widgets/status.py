"""The line that says how far a run or a replay has come, and what it has spent."""

from functools import partial

from msgspec.structs import astuple
from textual import events
from textual.content import Content

from workbench.core.events import Progress, RunState
from workbench.core.text import count, duration
from workbench.report.wording import loading_text, spending
from workbench.runs.replay import Replay
from workbench.tui.state import RunJob
from workbench.tui.widgets.drawn import Drawn
from workbench.tui.widgets.marks import BAD, GOOD, MUTED, fit, gauge, justified, line

ENDINGS = {
    "done": ("✓ Done", GOOD),
    "stopped": ("■ Stopped", "$warning"),
    "incomplete": ("! Incomplete", "$warning"),
    "failed": ("✗ Failed", BAD),
    "running": ("• Running", "$warning"),
}
_REPLAY_LABEL = 14


class StatusLine(Drawn):
    ALLOW_SELECT = False
    _replay: Replay | None = None

    def show_run(self, state: RunState, job: RunJob | None, replay: Replay | None) -> None:
        """Shows the replay if there is one, else the job in progress, else how the run ended."""
        self._replay = replay
        draw = partial(self._live, state, job) if job else partial(self._ended, state)
        self.show(lambda width, _: self._replaying(replay, width) if replay else draw(width))

    def on_click(self, event: events.Click) -> None:
        if self._replay and (offset := event.get_content_offset(self)):
            if (place := offset.x - _REPLAY_LABEL) < 0:
                self.app.simulate_key("space")
            elif place < (track := self._track(self.size.width)):
                self._replay.seek(place / (track - 1))

    @staticmethod
    def _track(width: int) -> int:
        return max(2, width // 2 - _REPLAY_LABEL)

    def _replaying(self, replay: Replay, width: int) -> Content:
        playing = replay.playing and not replay.ended
        label = line(f"{'▶' if playing else '■' if replay.ended else '‖'} Replay {replay.speed:g}×", "bold $primary")
        track = gauge(replay.position / (replay.length or 1), self._track(width))
        minutes, seconds = divmod(int(replay.state.seconds), 60)
        place = f"{minutes}:{seconds:02} · {replay.position:,}/{replay.length:,}"
        spent = spending(replay.state, roomy=True) if width > 110 else count(replay.state.usage.calls, "call")
        return justified(fit(label, _REPLAY_LABEL) + track + "  " + line(place), line(spent, MUTED), width)

    @staticmethod
    def _live(state: RunState, job: RunJob, width: int) -> Content:
        if loading := state.loading:
            doing, done, total = loading_text(loading), loading.done, loading.total
        else:
            doing, done, total = astuple(state.progress or Progress("Starting…", 0, 0))
        halt = "Stopping… x leaves at once" if job.stopping else "Paused"
        stage = line(halt, "bold $warning") if job.stopping or job.paused else None
        doing += f" · {duration(state.left)} left" if state.left and not loading else ""
        spent = "" if state.loading and not state.usage.calls else spending(state, roomy=width > 110)
        track = gauge(done / total if total else 0, width // 4 if width > 110 else 8)
        return justified(track + " " + (stage or line(doing)), line(spent, MUTED), width)

    @staticmethod
    def _ended(state: RunState, width: int) -> Content:
        label, style = ENDINGS[state.status]
        part = f", part of run {state.parent}" if state.parent else ""
        facts = f"{spending(state, roomy=True)} · {duration(state.seconds)} · run {state.run}{part}"
        return justified(line(label, f"bold {style}"), line(facts, MUTED), width)
