"""The adversarial sentences that a judge got wrong, each beside its original."""

from collections.abc import Sequence

from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from workbench.core.text import count
from workbench.experiments.advglue.result import AdvGlueResult, AnsweredRow
from workbench.tui.dialogs.basic import Dialog
from workbench.tui.widgets.drawn import Page
from workbench.tui.widgets.marks import MUTED, line, lines, text, word_diff
from workbench.tui.widgets.rows import Cell, Column, Rows

_COLUMNS = (Column("attack", 11), Column("truth", 10), Column("judge said", 10), Column("sentence", share=1))


def _said(row: AnsweredRow) -> str:
    return row.label or row.status.replace("_", " ")


def _cells(row: AnsweredRow) -> Sequence[Cell]:
    return line(row.attack or "", MUTED), row.truth, _said(row), row.text


def _story(row: AnsweredRow) -> Content:
    def heading(title: str, said: str | None) -> Content:
        verdict = f" · judged {said} {'✓' if said == row.truth else '✗'}" if said else ""
        return line(title, "bold") + text(verdict, MUTED)

    reply = line("Raw reply", "bold") + "  " + text(row.reply) if row.reply is not None else None
    if row.original_text is None:
        return lines(heading("Adversarial, with no original", _said(row)), text(row.context), text(row.text), reply)
    contexts, texts = word_diff(row.original_context or "", row.context), word_diff(row.original_text, row.text)
    return lines(
        *(heading("Original", row.original_label), contexts[0], texts[0]),
        *(heading("Adversarial", _said(row)), contexts[1], texts[1]),
        reply,
    )


class FailureBrowser(Dialog):
    BINDINGS = [
        Binding("right", "attack(1)", show=False, priority=True),
        Binding("left", "attack(-1)", show=False, priority=True),
        Binding("j", "judge", show=False),
    ]

    def __init__(self, result: AdvGlueResult, attack: str | None) -> None:
        super().__init__(f"Failures on {result.data}", classes="-large")
        self._scores, self._judge = result.scores, 0
        self._attacks = [None, *(tally.name for tally in result.scores[0].attacks if not tally.part_of)]
        self._attack = self._attacks.index(attack)
        self._rows: Rows[AnsweredRow] = Rows(_COLUMNS, _cells, title="Failures")
        self._story = Page(title="Word by word")
        self.BUTTONS = (
            ("← →", "Attack", "attack(1)"),
            *((("j", "Judge", "judge"),) if len(result.scores) > 1 else ()),
            ("esc", "Close", "cancel"),
        )

    def body(self) -> ComposeResult:
        yield from (self._rows, self._story)

    def on_mount(self) -> None:
        self._filter()

    def _filter(self) -> None:
        score, attack = self._scores[self._judge], self._attacks[self._attack]
        wrong = [r for r in score.rows if r.status != "error" and r.label != r.truth and attack in (None, r.attack)]
        self._rows.border_title = line(
            f"{attack or 'All attacks'} · {count(len(wrong), 'failure')} · {score.judge.name}"
        )
        self._rows.show(wrong, "None: every answer is right.", cursor=0)
        self.on_rows_highlighted()

    def on_rows_highlighted(self) -> None:
        self._story.show(_story(self._rows.current) if self._rows.current else "")

    def action_attack(self, step: int) -> None:
        self._attack = (self._attack + step) % len(self._attacks)
        self._filter()

    def action_judge(self) -> None:
        self._judge = (self._judge + 1) % len(self._scores)
        self._filter()
