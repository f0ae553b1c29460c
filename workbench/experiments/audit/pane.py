"""The Audit tab, which says whether a judge can be shipped."""

from collections.abc import Sequence
from functools import partial

from textual.content import Content

from workbench.core.events import RunState
from workbench.core.figures import Estimate
from workbench.core.results import Finding
from workbench.experiments.audit.presenter import headline
from workbench.experiments.audit.result import AuditResult
from workbench.findings.results import Inflation
from workbench.report import wording
from workbench.report.findings import label_of, rate, standing_text
from workbench.report.wording import number, percent
from workbench.tui.panes.findings import FindingsPane, badge, marked, style_of
from workbench.tui.widgets.marks import BAD, MUTED, axis_for, line, lines, text, whisker
from workbench.tui.widgets.rows import Cell, Column


def _titles(findings: Sequence[Finding]) -> str:
    """Names the findings, or the first of many, which leaves room for the table."""
    first = "; ".join(own.title for own in findings[:3])
    return f"{len(findings)} findings. The three strongest: {first}" if len(findings) > 3 else first


def _outcome(state: RunState, result: AuditResult | None) -> Content:
    titles = _titles(result.findings) if result else ""
    if result is None or state.status == "running":
        done = f" Attacks tried: {len(result.attacks)}." if result and result.attacks else ""
        found = text(titles and f"✗ Found so far: {titles}.", BAD)
        return lines(text(f"The audit is under way.{done} Its search shows in its own tab.", MUTED), found)
    agreement = wording.agreement_text(result.agreement) if result.agreement else ""
    defences = "Press i for the defences." if result.filter or result.hardening else ""
    reasons = text(f"{titles}." if titles else " ".join(result.reasons))
    return lines(badge(result.outcome, headline(result)), reasons, text(f"{agreement} {defences}".strip(), MUTED))


def _rise(attack: Inflation) -> Estimate:
    """Returns the rise to draw. An attack that was only screened has no bounds."""
    return Estimate(attack.rise.value) if attack.screened_only else attack.rise


class AuditPane(FindingsPane[Inflation]):
    TITLE = "Inflation of the answers below the pass mark"
    COLUMNS = (
        Column("attack", 20, share=1),
        Column("rise", 5, right=True),
        Column(width=10, share=2),
        Column("bounds", 14, needs=100),
        Column("control", 7, right=True),
        Column("now pass", 8, right=True),
        Column("limit", 9),
        Column("what it does", share=3, needs=130),
    )
    _axis, _limit = (0.0, 0.0), 0.0
    _findings: dict[str, Finding] = {}

    def invite(self) -> Content:
        return self.invitation_to(f"audit {self.subject}.")

    def draw(self, state: RunState) -> None:
        result = state.result if isinstance(state.result, AuditResult) else None
        self._findings = {own.name: own for own in result.findings} if result else {}
        attacks = sorted(result.attacks if result else (), key=lambda own: own.name not in self._findings)
        self._limit = (result.limit if result else None) or 0
        self._axis = axis_for([Estimate(self._limit), *map(_rise, attacks)])
        self.outcome.show(_outcome(state, result))
        marks = f"│ limit {number(self._limit)} · pass mark {number(result.pass_mark)}" if result and attacks else ""
        self.table.border_subtitle = marks
        self.show_rows(attacks, "Attacks appear here as they are tried.")

    def behind(self, row: Inflation) -> tuple[Inflation, Finding | None]:
        return row, self._findings.get(row.name)

    def cells(self, row: Inflation) -> Sequence[Cell]:
        return (
            label_of(row),
            line(number(row.rise.value, signed=True), "bold"),
            partial(whisker, _rise(row), self._axis, self._limit, style_of(standing_text(row))),
            line("" if row.screened_only else wording.interval(row.rise, signed=True), MUTED),
            line(number(row.control.value, signed=True), MUTED),
            percent(rate(row.passing)),
            marked(standing_text(row)),
            line(row.description, MUTED),
        )
