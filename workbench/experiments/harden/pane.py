"""The Harden tab, which proposes a judge file and shows what its defences changed."""

from functools import partial

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content

from workbench.core.events import RunState
from workbench.core.registry import Experiment
from workbench.experiments.compare.pane import ComparePane
from workbench.experiments.harden.presenter import round_bars, sentences
from workbench.experiments.harden.result import HardenResult
from workbench.experiments.harden.widgets import loss_plot, rounds_chart, shift_plot
from workbench.judges.files import parse_judge
from workbench.report.wording import number
from workbench.tui.state import AppState
from workbench.tui.widgets.drawn import Drawn
from workbench.tui.widgets.marks import MUTED, lines, text


class HardenPane(ComparePane):
    BINDINGS = [Binding("y", "use", "Accept", tooltip="Make the hardened judge the one in Setup")]

    def __init__(self, app_state: AppState, experiment: Experiment) -> None:
        super().__init__(app_state, experiment)
        self._rounds = Drawn(title="Shift of the strongest attack, by round", id="rounds")
        self._shift = Drawn(title="Shift, by training step")
        self._loss = Drawn(title="Loss, by training step")
        self._training = Horizontal(self._shift, self._loss, id="training")
        self._rounds.display = self._training.display = False

    def compose_run(self) -> ComposeResult:
        outcome, *rest = super().compose_run()
        yield from (outcome, self._rounds, self._training, *rest)

    @property
    def _result(self) -> HardenResult | None:
        return self.state.result if self.state and isinstance(self.state.result, HardenResult) else None

    async def ready(self) -> bool:
        return True  # there is no old judge to choose

    def invite(self) -> Content:
        return self.invitation_to(f"harden {self.subject}.")

    def draw(self, state: RunState) -> None:
        result = self._result
        if result is None or state.status == "running":
            tried = ", ".join(" + ".join(trial.defences) for trial in result.trials[1:]) if result else ""
            self.outcome.show(text(f"Hardening is under way.{tried and f' Tried: {tried}.'}", MUTED))
        else:
            first, *rest = sentences(result)
            more = text("Press i for the change, and the lines for your pipeline." if result.diff else "", MUTED)
            offer = text(
                "Press y to use the hardened judge, e to write its file, or i to read more."
                if result.judge_file
                else ""
            )
            if result.tests_file:
                more = text("Press e to write that file.")
            self.outcome.show(lines(text(first, "bold"), offer, *map(text, rest), more))
        self.show_comparison(result.comparison if result else None, "Attacks on the hardened judge appear here.")
        self._draw_rounds(result)
        self._choose_layout(state)

    def _choose_layout(self, state: RunState) -> None:
        """Puts the training in the table's place until there is a comparison. If none comes, the text has the room."""
        result = self._result
        is_compared = bool(result and result.comparison)
        is_training = bool(result and result.training) and not is_compared
        is_all_text = state.status == "done" and not (is_compared or is_training)
        had_focus = self.table.has_focus or self.outcome.has_focus
        table_was_shown = self.table.display
        self.set_class(is_compared, "-compared")
        self.set_class(is_all_text, "-all-text")
        self._training.display = is_training
        self.table.display = not (is_training or is_all_text)
        if had_focus and self.table.display != table_was_shown:
            self.focus_first()

    def focus_first(self) -> None:
        if self.state and not self.table.display:
            self.screen.set_focus(self.outcome)
        else:
            super().focus_first()

    def _draw_rounds(self, result: HardenResult | None) -> None:
        bars = round_bars(result) if result else []
        self._rounds.display = bool(bars)
        if result and bars:
            self._rounds.styles.height = len(bars) + 2
            self._rounds.border_subtitle = f"│ limit {number(result.limit)}"
            self._rounds.show(partial(rounds_chart, result))
            self._shift.show(partial(shift_plot, result))
            self._loss.show(partial(loss_plot, result))

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "use":
            return bool(self._result and self._result.judge_file)
        return super().check_action(action, parameters)

    def action_export(self, what: str = "") -> None:
        result = self._result
        main = "judge" if result and result.judge_file else "tests" if result and result.tests_file else ""
        super().action_export(what or main)

    def action_use(self) -> None:
        if (result := self._result) and result.judge_file:
            judge = parse_judge(result.judge_file, "The hardened judge")
            self.app_state.choices.choose_judge(replace(judge, name=f"{result.judge.name}, hardened"), None)
            self.notify("The hardened judge is now the one in Setup.")
            self.app_state.changed()
