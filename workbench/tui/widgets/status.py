"""The line that says how far a run or a replay has come, and what it has spent."""

from textual import events
from textual.content import Content

from workbench.core.events import Loading, Planned, RunState
from workbench.core.text import count, duration
from workbench.tui.jobs import RunJob, TrialJob
from workbench.tui.replay import Replay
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


def loading_text(loading: Loading) -> str:
    if not loading.done:
        return f"{loading.what}…"
    total = f" of {loading.total / 1e6:,.1f}" if loading.total else ""
    return f"{loading.done / 1e6:,.1f}{total} MB · {loading.what}"


def trial_text(job: TrialJob) -> str:
    return loading_text(job.loading) if job.loading else "Asking…"


def _tokens(tokens: int) -> str:
    return count(tokens, "token") if tokens < 10_000 else f"{tokens / 1000:,.0f}k tokens"


def spending(state: RunState, *, roomy: bool) -> str:
    """Calls, and for an endpoint tokens and cost; while the run lasts, beside what it planned."""
    usage, planned = state.usage, state.planned if state.status == "running" else None
    parts = [f"{usage.calls:,} of ~{planned.calls:,} calls" if planned else count(usage.calls, "call")]
    endpoint = any(judge.address for judge in state.judges)
    if state.status == "running" and state.seconds >= 1 and usage.calls and (roomy or not endpoint):
        parts.append(f"{usage.calls / state.seconds:,.1f}/s")
    if endpoint:
        parts.append(_tokens(usage.tokens_in + usage.tokens_out))
    if usage.cost or (planned and planned.cost):
        parts.append(f"cost {usage.cost:,.4f}" + (f" of ~{planned.cost:,.2f}" if planned and planned.cost else ""))
    return " · ".join(parts)


def plan_text(planned: Planned | None) -> str:
    if planned is None:
        return ""
    cost = "" if planned.cost is None else f", at a cost of about {planned.cost:,.4g}"
    return f"Planned: about {count(planned.calls, 'call')} and {count(planned.tokens, 'token')}{cost}."


def _share(state: RunState) -> float:
    if state.loading:
        return state.loading.done / state.loading.total if state.loading.total else 0
    return state.progress.done / state.progress.total if state.progress and state.progress.total else 0


class StatusLine(Drawn):
    ALLOW_SELECT = False
    _replay: Replay | None = None

    def show_live(self, state: RunState, job: RunJob) -> None:
        self._replay = None
        self.show(lambda width, _: self._live(state, job, width))

    def show_ended(self, state: RunState) -> None:
        self._replay = None
        self.show(lambda width, _: self._ended(state, width))

    def show_replay(self, replay: Replay) -> None:
        self._replay = replay
        self.show(lambda width, _: self._replaying(replay, width))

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
        doing = (
            loading_text(state.loading) if state.loading else state.progress.stage if state.progress else "Starting…"
        )
        stage = line("Stopping…" if job.stopping else "Paused", "bold $warning") if job.stopping or job.paused else None
        left = f" · {duration(state.left)} left" if state.left and not stage else ""
        spent = "" if state.loading and not state.usage.calls else spending(state, roomy=width > 110) + left
        track = gauge(_share(state), width // 4 if width > 110 else 12)
        return justified(track + " " + (stage or line(doing)), line(spent, MUTED), width)

    @staticmethod
    def _ended(state: RunState, width: int) -> Content:
        label, style = ENDINGS[state.status]
        part = f", part of run {state.parent}" if state.parent else ""
        facts = f"{spending(state, roomy=True)} · {duration(state.seconds)} · run {state.run}{part}"
        return justified(line(label, f"bold {style}"), line(facts, MUTED), width)
