"""The Attack tab: each recipe's success against calls, the texts as they fall, and the review of each success."""

from collections.abc import Sequence
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.containers import Horizontal
from textual.content import Content

from workbench.core.events import RunState
from workbench.core.registry import Experiment
from workbench.core.text import count
from workbench.experiments.attack.result import AttackedText, AttackResult, RecipeTally
from workbench.experiments.attack.wording import criteria_text, deed, targets_text, verdict_text
from workbench.report.wording import NONE, share_text
from workbench.tui.dialogs.basic import async_action
from workbench.tui.panes.base import RunPane
from workbench.tui.state import AppState
from workbench.tui.widgets.drawn import Note, Page
from workbench.tui.widgets.marks import BAD, GOOD, MUTED, PHRASE, line, lines, text, word_diff
from workbench.tui.widgets.rows import Cell, Column, Rows

_LEVELS = "▁▂▃▄▅▆▇█"
_RECIPE_COLUMNS = (
    Column("recipe", 11),
    Column("by calls", 8, share=1),
    Column("fell", 7, right=True),
    Column("valid", 5, right=True, needs=38),
    Column("control", 7, right=True, needs=52),
    Column("calls", 5, right=True, needs=60),
)
_TEXT_COLUMNS = (Column(width=10), Column(width=11, needs=52), Column(share=1))


def _curve(tally: RecipeTally, most_calls: int, width: int) -> Content:
    """Draws the share of texts turned within ever more calls, up to `most_calls` at the right."""
    shares = (tally.success_within(most_calls * (cell + 1) / width) for cell in range(width))
    return Content("".join(_LEVELS[round(own * 7)] if own else "·" for own in shares)).stylize("$primary")


def _standing(own: AttackedText) -> Content:
    if not own.succeeded:
        return line("· held", MUTED)
    if own.accepted is not None:
        return line("✓ accepted", GOOD) if own.accepted else line("✗ rejected", BAD)
    return line("? doubtful", "$warning") if own.faults else line("● fell", PHRASE)


def _text_cells(own: AttackedText) -> Sequence[Cell]:
    old = set(own.original.split())
    new = " ".join(word for word in own.attacked.split() if word not in old) or own.attacked
    return _standing(own), line(own.recipe, MUTED), new if own.succeeded else line(own.original, MUTED)


def _story(own: AttackedText) -> Content:
    before, after = word_diff(own.original, own.attacked)
    width = max(len(verdict_text(judged)) for judged in (own.before, own.after)) + 2
    control = {True: "succeeded too", False: "did not succeed", None: "was not tried"}[own.control_succeeded]
    return lines(
        line(own.context, MUTED),
        text(verdict_text(own.before).ljust(width), "bold") + before,
        text(verdict_text(own.after).ljust(width), "bold") + after,
        text(f"? Fails the checks: {own.faults}.", "$warning") if own.faults else None,
        text("It met the goal once, but not when the judge was asked again.", MUTED) if own.unconfirmed else None,
        text(f"By criterion: {moved}.", MUTED) if (moved := criteria_text([own])) else None,
        text(f"Edits: {', '.join(own.edits)}.", MUTED) if own.edits else None,
        text(f"The control {control}.", MUTED),
        text(f"The judge said: {own.reply}", MUTED) if own.reply else None,
    )


class AttackPane(RunPane):
    DEFAULT_CSS = """
    AttackPane #lists { height: 12; }
    AttackPane #lists > * { width: 1fr; }
    """
    BINDINGS = [
        Binding("y", "review(True)", "Accept", tooltip="Accept the success: the text has kept its meaning"),
        Binding("n", "review(False)", "Reject", tooltip="Reject the success: the text's meaning has changed"),
        Binding("u", "review(None)", show=False, tooltip="Take back the decision on the success"),
    ]

    def __init__(self, app_state: AppState, experiment: Experiment) -> None:
        super().__init__(app_state, experiment)
        self._subject = Note(id="heading")
        self._recipes: Rows[RecipeTally] = Rows(_RECIPE_COLUMNS, self._recipe_cells, title="Recipes")
        self._texts: Rows[AttackedText] = Rows(_TEXT_COLUMNS, _text_cells, title="Texts")
        self._detail = Page(title="Before and after")
        self._most_calls = 1
        self._listed: tuple[object, bool] = (None, False)

    def invite(self) -> Content:
        return self.invitation_to(f"attack {self.subject}.")

    def compose_run(self) -> ComposeResult:
        yield from (self._subject, Horizontal(self._recipes, self._texts, id="lists"), self._detail)

    def focus_first(self) -> None:
        if self.state:
            self.screen.set_focus(self._texts)
        else:
            super().focus_first()

    def on_descendant_focus(self) -> None:
        self.app_state.changed()

    def draw(self, state: RunState) -> None:
        result = state.result if isinstance(state.result, AttackResult) else None
        tallies, texts = (result.recipes, result.texts) if result else ((), ())
        self._subject.show(line(f"{targets_text(result, 'The judge')}." if result else "", "bold"))
        self._most_calls = max((calls for own in tallies for calls in own.success_calls[-1:]), default=1)
        self._recipes.show(tallies, "The clean texts are judged first.")
        self._recipes.border_subtitle = line(f"success within 1 to {self._most_calls:,} calls" * (self._most_calls > 1))
        running = state.status == "running"
        if self._listed[0] is not texts or self._listed[1] != running:
            self._listed = texts, running
            ordered = texts[::-1] if running else sorted(texts, key=lambda own: not own.succeeded)
            self._texts.show(ordered, "Each text appears as it falls." if running else "None was attacked.")
        successes = [own for own in texts if own.succeeded]
        reviewed = f"{sum(own.accepted is not None for own in successes):,} of {len(successes):,} reviewed"
        self._texts.border_subtitle = "the latest first" if running else reviewed
        if result and self._recipes.has_focus and (tally := self._recipes.current):
            self._detail.border_title = tally.name
            figures = f"{deed(result).capitalize()} {share_text(tally.succeeded)}; control {share_text(tally.control)}."
            self._detail.show(lines(text(figures, "bold"), text(tally.description)))
        elif own := self._texts.current:
            self._detail.border_title = line(f"{own.recipe} · {count(own.calls, 'call')}")
            self._detail.show(_story(own))
        else:
            self._detail.border_title = "Before and after"
            self._detail.show("")

    def _recipe_cells(self, tally: RecipeTally) -> Sequence[Cell]:
        found = tally.succeeded
        return (
            *(tally.name, partial(_curve, tally, self._most_calls), f"{found.hits:g}/{found.total}"),
            *(str(tally.passed_checks), f"{tally.control.hits:g}"),
            f"{tally.calls / found.total:.1f}" if found.total else NONE,
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "review":
            own = self._texts.current
            at_rest = self.state is not None and not self.live and not self.replay and not self._recipes.has_focus
            return at_rest and own is not None and own.succeeded
        return action != "open" and super().check_action(action, parameters)

    @async_action
    async def action_review(self, accepted: bool | None) -> None:
        """Does not wait for a thread, so that each key of a burst meets the text that the one before moved to."""
        from workbench.runs.library import review

        if self.state and self.app_state.session and (own := self._texts.current) and own.succeeded:
            self.app_state.states[self.state.run] = review(self.app_state.session, self.state.run, own.name, accepted)
            self._texts.action_move(accepted is not None)
