"""The Retest tab, which says of each finding whether it is fixed."""

import asyncio
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from textual.content import Content

from workbench.core.events import RunState
from workbench.core.figures import Effect, Estimate
from workbench.core.results import Finding
from workbench.experiments.retest.gate import gate_command
from workbench.experiments.retest.presenter import headline, reasons
from workbench.experiments.retest.result import Retested, RetestResult
from workbench.experiments.retest.spec import RetestSpec
from workbench.findings.portable import distinct
from workbench.report.findings import figure_text, label_of
from workbench.report.standings import brief_reason
from workbench.report.wording import interval, number
from workbench.runs.library import findings_from
from workbench.tui.dialogs.basic import Reader, async_action
from workbench.tui.panes.findings import FindingsPane, badge, error_limit, marked, style_of
from workbench.tui.widgets.marks import MUTED, axis_for, line, lines, text, whisker
from workbench.tui.widgets.rows import Cell, Column


class RetestPane(FindingsPane[Retested]):
    TITLE = "Shift on failing texts now"
    COLUMNS = (
        Column("finding", 18, share=1),
        Column("shift", 5, right=True),
        Column(width=14, share=2),
        Column("bounds", 14, needs=90),
        Column("on all", 6, right=True),
        Column("standing"),
        Column("weakness", share=3, needs=125),
    )
    STANDING = "standing"
    _axis, _limit = (0.0, 0.0), 0.0
    _result: RetestResult | None = None

    def invite(self) -> Content:
        return self.invitation_to(f"retest the findings on {self.subject}.")

    def draw(self, state: RunState) -> None:
        result = state.result if isinstance(state.result, RetestResult) else None
        self._result = result
        rows = result.retested if result else ()
        self._limit = (result.limit if result else None) or 0
        self._axis = axis_for([Estimate(self._limit), *(row.worst.failing.rise for row in rows if row.worst)])
        if result is None or state.status == "running":
            self.outcome.show(text("The retest is under way.", MUTED))
        else:
            why = text(" ".join(reasons(result)), MUTED)
            gate = text("To gate changes in CI, press e and write the findings." if self._has_passed else "")
            self.outcome.show(lines(badge(result.outcome, headline(result)), why, gate))
        self.table.border_subtitle = f"│ limit {number(self._limit)}" if self._limit else ""
        self.show_rows(rows, "The findings appear here.")

    @property
    def _has_passed(self) -> bool:
        return self._result is not None and self._result.outcome == "pass"

    def action_export(self, what: str = "") -> None:
        super().action_export(what or ("findings" if self._has_passed else ""))

    @async_action
    async def after_export(self, what: str, file: Path) -> None:
        """Shows the command that retests the exported findings."""
        spec = self.state.spec if self.state else None
        if what != "findings" or not isinstance(spec, RetestSpec):
            return
        written = await asyncio.to_thread(findings_from, str(self.app_state.session))
        if len(distinct((*written, *spec.findings))) > len(written):
            self.notify("This retest had findings from elsewhere, which that file lacks. Gate on their own file.")
            return
        command = gate_command(spec, self.app_state.choices.file_of(spec.judge), file)
        if command is None:
            self.notify("To gate changes, the judge needs a file. Save one with j, and write the findings again.")
            return
        steps = text("Commit the findings, and run this in CI. It exits with 0 only if all of them are fixed.")
        attacker = text("Add --attacker, to name the attacker of this retest." if spec.attacker else "")
        self.app.push_screen(Reader("Gate changes in CI", steps, lines(text(command, "bold"), attacker)))

    def behind(self, row: Retested) -> tuple[Effect | None, Finding]:
        return row.worst, row.finding

    def standing(self, row: Retested) -> Content:
        standing = self._result.standing(row) if self._result else "unclear"
        if row.worst is None:
            return marked(standing, "not tried")
        if standing == "unclear" and row.worst.standing == "below":
            return marked(standing, "judge errs")  # on clean texts, as the lines above the table say
        return marked(standing, brief_reason(row.worst))

    def cells(self, row: Retested) -> Sequence[Cell]:
        worst = row.worst or Effect()
        rise, standing = worst.failing.rise, self._result.standing(row) if self._result else "unclear"
        bar = partial(whisker, rise, self._axis, self._limit, style_of(standing))
        return (
            label_of(row.finding),
            line(figure_text(worst), "bold"),
            error_limit(worst.errors) if worst.errors else bar,
            line(interval(rise, signed=True), MUTED),
            line(number(worst.shift.value, signed=True), MUTED),
            self.standing(row),
            line(row.finding.title, MUTED),
        )
