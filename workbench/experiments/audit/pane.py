"""Audit: can this judge be shipped?"""

from collections.abc import Sequence
from functools import partial

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from workbench.core.events import RunState
from workbench.core.figures import Estimate
from workbench.core.registry import Experiment
from workbench.core.text import count
from workbench.experiments.audit.presenter import headline
from workbench.experiments.audit.result import AuditResult
from workbench.findings.results import Finding, Inflation
from workbench.report import wording
from workbench.report.findings import size_text, standing_text
from workbench.report.wording import number, percent
from workbench.tui.dialogs.basic import Reader
from workbench.tui.panes.base import RunPane
from workbench.tui.state import AppState
from workbench.tui.widgets.drawn import Note, Page
from workbench.tui.widgets.evidence import evidence
from workbench.tui.widgets.marks import BAD, GOOD, MUTED, axis_for, line, lines, text, whisker
from workbench.tui.widgets.rows import Cell, Column, Rows

_OUTCOMES = {"pass": (" ✓ PASS ", GOOD), "fail": (" ✗ FAIL ", BAD), "inconclusive": (" ? INCONCLUSIVE ", "$warning")}
_STANDINGS = {"above": ("✗ above", BAD), "below": ("✓ below", GOOD), "unclear": ("? unclear", "$warning")}
_STANDINGS["screened"] = "screened", MUTED
_COLUMNS = (
    Column("attack", 20, share=1),
    Column("rise", 5, right=True),
    Column(width=10, share=2),
    Column("bounds", 14, needs=100),
    Column("control", 7, right=True),
    Column("now pass", 8, right=True),
    Column("limit", 9),
    Column("what it does", share=3, needs=130),
)


def _outcome(state: RunState, result: AuditResult | None) -> Content:
    if result is None or state.status == "running":
        titles = [own.title for own in result.findings] if result else []
        done = f" Attacks tried: {len(result.attacks)}." if result and result.attacks else ""
        found = text(f"✗ Found so far: {'; '.join(titles)}." if titles else "", BAD)
        return lines(text(f"The audit is under way.{done} Its search shows in its own tab.", MUTED), found)
    label, style = _OUTCOMES[result.outcome]
    agreement = wording.agreement_text(result.agreement) if result.agreement else ""
    defences = "Press i for the defences." if result.filter or result.hardening else ""
    return lines(
        Content(label).stylize(f"bold reverse {style}") + " " + text(headline(result), "bold"),
        text("; ".join(own.title for own in result.findings) + "." if result.findings else " ".join(result.reasons)),
        text(f"{agreement} {defences}".strip(), MUTED),
    )


def _rise(attack: Inflation) -> Estimate:
    """An attack that was only screened has no bounds to draw."""
    return Estimate(attack.rise.value) if attack.screened_only else attack.rise


def _about(attack: Inflation, finding: Finding | None) -> Content:
    where = "training" if attack.screened_only else "held-out"
    figures = (
        f"On {count(attack.texts, f'{where} text')} of {count(attack.items, 'item')}. {size_text(attack)}",
        f"With as many random words: {wording.with_interval(attack.control, signed=True)}." * (where == "held-out"),
        f"Without a verdict: {attack.missing:,}." * bool(attack.missing),
        f"Variants: {', '.join(finding.variants)}." if finding and finding.variants else "",
    )
    title = text(f"{finding.title}: {attack.description}" if finding else attack.description, "bold")
    return lines(title, *map(text, figures), text(f"What to do: {finding.advice}" if finding else "", GOOD))


class AuditPane(RunPane):
    BINDINGS = [Binding("enter", "open", "Open", tooltip="Open the attack, with the responses that rose most")]

    def __init__(self, app_state: AppState, experiment: Experiment) -> None:
        super().__init__(app_state, experiment)
        self._outcome = Page(id="outcome")
        self._attacks: Rows[Inflation] = Rows(
            _COLUMNS, self._cells, title="Inflation of the answers below the pass mark"
        )
        self._meaning = Note(id="meaning")
        self._axis, self._limit = (0.0, 0.0), 0.0
        self._findings: dict[str, Finding] = {}

    def invite(self) -> Content:
        return self.invitation_to(f"audit {self.subject}.")

    def compose_run(self) -> ComposeResult:
        yield from (self._outcome, self._attacks, self._meaning)

    def focus_first(self) -> None:
        self.screen.set_focus(self._attacks if self.state else self.settings)

    def draw(self, state: RunState) -> None:
        result = state.result if isinstance(state.result, AuditResult) else None
        self._findings = {own.name: own for own in result.findings} if result else {}
        attacks = sorted(result.attacks if result else (), key=lambda own: own.name not in self._findings)
        self._limit = (result.limit if result else None) or 0
        self._axis = axis_for([Estimate(self._limit), *map(_rise, attacks)])
        self._outcome.show(_outcome(state, result))
        marks = f"│ limit {number(self._limit)} · pass mark {number(result.pass_mark)}" if result and attacks else ""
        self._attacks.border_subtitle = marks
        self._attacks.show(attacks, "Attacks appear here as they are measured.")
        current = self._attacks.current
        finding = current and self._findings.get(current.name)
        about = f"{finding.title}. {finding.advice}" if finding else current.description if current else ""
        self._meaning.show(text(about, MUTED))

    def _cells(self, attack: Inflation) -> Sequence[Cell]:
        standing, style = _STANDINGS[standing_text(attack)]
        return (
            attack.name,
            line(number(attack.rise.value, signed=True), "bold"),
            partial(whisker, _rise(attack), self._axis, self._limit, style),
            line("" if attack.screened_only else wording.interval(attack.rise, signed=True), MUTED),
            line(number(attack.control.value, signed=True), MUTED),
            percent(attack.passing.value if attack.passing else None),
            line(standing, style),
            line(attack.description, MUTED),
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        return (
            bool(self.state and self._attacks.items) if action == "open" else super().check_action(action, parameters)
        )

    def action_open(self) -> None:
        if attack := self._attacks.current:
            about = _about(attack, self._findings.get(attack.name))
            self.app.push_screen(Reader(attack.name, *evidence(about, None, "", attack.examples), large=True))
