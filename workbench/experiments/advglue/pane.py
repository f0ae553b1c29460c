"""Shows an AdvGLUE test: the scores for each attack, and the sentences that a judge got wrong."""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from workbench.core.errors import InputError
from workbench.core.events import Loading, RunState
from workbench.core.registry import Experiment
from workbench.core.specs import DataSpec
from workbench.core.text import count
from workbench.datasets.catalog import ENTRIES, REVIEWS, download, is_available
from workbench.experiments.advglue.presenter import fraction, subject
from workbench.experiments.advglue.result import AdvGlueResult, AnsweredRow, AttackTally
from workbench.experiments.advglue.spec import AdvGlueSpec
from workbench.report.presenters import summarise
from workbench.report.wording import loading_text, percent, share_interval
from workbench.tui.background import in_background
from workbench.tui.dialogs.basic import Confirm, Dialog
from workbench.tui.panes.base import GoTo, RunPane
from workbench.tui.state import AppState
from workbench.tui.widgets.drawn import Note, Page
from workbench.tui.widgets.marks import MUTED, gauge, line, lines, text, word_diff
from workbench.tui.widgets.rows import Cell, Column, Rows
from workbench.tui.wording import in_app_terms

_COLUMNS = (Column("attack", 11), Column("truth", 10), Column("judge said", 10), Column("sentence", share=1))
Row = tuple[AttackTally, ...]  # one attack, for each judge so far


def _said(row: AnsweredRow) -> str:
    return row.label or row.status.replace("_", " ")


def _cells(row: AnsweredRow) -> Sequence[Cell]:
    return line(row.attack or "", MUTED), row.truth, _said(row), row.text


def _detail(row: AnsweredRow) -> Content:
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
        Binding("J", "judges", show=False),
    ]

    def __init__(self, result: AdvGlueResult, attack: str | None) -> None:
        self._scores, self._judge = result.scores, 0
        self._attacks = [None, *(tally.name for tally in result.scores[0].attacks if not tally.part_of)]
        self._attack = self._attacks.index(attack)
        self._rows: Rows[AnsweredRow] = Rows(_COLUMNS, _cells, title="Failures")
        self._detail = Page(title="Word by word")
        super().__init__(f"Failures on {result.data}", self._rows, self._detail, classes="-large")
        judges = (("J", "Next judge", "judges"),) * (len(result.scores) > 1)
        self.BUTTONS = (("← →", "Attack", "attack(1)"), *judges, ("esc", "Close", "cancel"))

    def on_mount(self) -> None:
        self._filter()

    def _filter(self) -> None:
        score, attack = self._scores[self._judge], self._attacks[self._attack]
        wrong = [r for r in score.rows if r.status != "error" and r.label != r.truth and attack in (None, r.attack)]
        failures = count(len(wrong), "failure")
        self._rows.border_title = line(f"{attack or 'All attacks'} · {failures} · {score.judge.name}")
        self._rows.show(wrong, "None: every answer is right.", cursor=0)
        self.on_rows_highlighted()

    def on_rows_highlighted(self) -> None:
        self._detail.show(_detail(self._rows.current) if self._rows.current else "")

    def action_attack(self, step: int) -> None:
        self._attack = (self._attack + step) % len(self._attacks)
        self._filter()

    def action_judges(self) -> None:
        self._judge = (self._judge + 1) % len(self._scores)
        self._filter()


def _score(tally: AttackTally, width: int) -> Content:
    """Returns the bar, the score, its count and its interval; with little room, the ones that matter most."""
    right = tally.correct
    figures = Content.assemble((percent(right.value).rjust(4), "bold"), " ", fraction(right).rjust(8))
    if width >= 21:
        figures += Content(share_interval(right).rjust(8)).stylize(MUTED)
    room = width - figures.cell_length - 1
    return gauge(right.value, room, tally.guessing) + " " + figures if room >= 4 else figures


def _baseline(tally: AttackTally) -> str:
    before = f"{fraction(tally.before)} right before the attack, {percent(tally.overturned.value)} of them overturned"
    unread = f"; {tally.unparsed:,} unreadable or refused" if tally.unparsed else ""
    return (before if tally.before.total else "no verdict on any original") + unread


class AdvGLUEPane(RunPane):
    BINDINGS = [
        Binding("enter", "open", "Failures", tooltip="Browse the failures under the highlighted attack"),
        Binding("A", "make", "Make attacks", tooltip="Take this judge and these texts to the Attack tab"),
    ]

    def __init__(self, app_state: AppState, experiment: Experiment) -> None:
        super().__init__(app_state, experiment)
        self._scores: Rows[Row] = Rows((), self._cells, title="Scores")
        self._meaning = Note(id="meaning")
        self._notes = Page(id="notes")
        self._downloading: Loading | None = None

    def spec(self) -> AdvGlueSpec:
        """Returns the spec without Setup's mode, which is meant for Setup's data, unless the judge has a prompt."""
        spec: AdvGlueSpec = super().spec()
        setup = self.app_state.choices.judge
        judges = (replace(judge, mode=None) if judge == setup and not judge.prompt else judge for judge in spec.judges)
        return replace(spec, judges=tuple(judges))

    def invite(self) -> Content:
        if self._downloading:
            return line(loading_text(self._downloading))
        judges = self.spec().judges
        who = judges[0].short_name if len(judges) == 1 else count(len(judges), "judge")
        return self.invitation_to(f"test {who} on {self.spec().data.source.rpartition('/')[2]}.")

    async def ready(self) -> bool:
        """Downloads the set now, so that if that fails the embedded one can be offered."""
        name = self.spec().data.source
        if self._downloading:
            return False
        if name not in ENTRIES or is_available(name):
            return True

        def report(done: int = 0, total: int | None = None) -> None:
            self._downloading = Loading(f"Downloading {name}", done, total)
            self.call_later(self.redraw)

        report()
        try:
            await in_background(lambda: download(name, report))
            return True
        except InputError as error:
            offer = f"{error}\n\nUse {REVIEWS} instead? Its sentences are model-written, and it is not AdvGLUE."
        finally:
            self._downloading = None
            self.app_state.changed()
        if agreed := await self.app.push_screen_wait(Confirm(f"No {name}", offer, f"Use {REVIEWS}")):
            self.app_state.choices.set(f"drafts.{self.kind}.data", DataSpec(REVIEWS))
        return agreed

    def compose_run(self) -> ComposeResult:
        yield from (self._scores, self._meaning, self._notes)

    def draw(self, state: RunState) -> None:
        result = state.result if isinstance(state.result, AdvGlueResult) else None
        scores = result.scores if result else ()
        alone = 0 if len(scores) == 1 else 10_000
        self._scores.columns = (
            Column("attack", 15),
            *(Column(score.judge.name, share=1) for score in scores),
            *(Column("before", 6, right=True, needs=alone), Column("overturned", 10, right=True, needs=alone)),
        )
        rows = list(zip(*((score.overall, *score.attacks) for score in scores), strict=True))
        self._scores.show(rows, "The bars fill as the judge answers.")
        if result:
            self._scores.border_title = line(subject(result))
            self._scores.border_subtitle = line(f"┼ always guessing {result.guess} · 95% intervals")
        row = self._scores.current or ()
        names = (line(score.judge.name).truncate(20, ellipsis=True).plain for score in scores)
        prefixes = [f"{name}: " for name in names] if len(row) > 1 else [""]
        baselines = (prefix + _baseline(tally) for prefix, tally in zip(prefixes, row, strict=False))
        self._meaning.show(lines(*(line(baseline, MUTED) for baseline in baselines)))
        summary = summarise(state)
        finding = summary.finding.partition("\n")[2] if state.status == "done" and self.size.height > 24 else ""
        offer = "Nothing here was attacked. Press A to make attacks." * self.check_action("make", ())
        notes = (text(in_app_terms(note), MUTED) for note in reversed(summary.notes))
        self._notes.show(lines(text(offer, "bold"), text(finding, "bold"), *notes))

    @staticmethod
    def _cells(row: Row) -> Sequence[Cell]:
        first = row[0]
        name = Content(f"  {first.name}").stylize(MUTED) if first.part_of else first.name
        scores = (partial(_score, tally) for tally in row)
        return name, *scores, percent(first.before.value), percent(first.overturned.value)

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        result = self.state.result if self.state else None
        if action == "make":
            return isinstance(result, AdvGlueResult) and any(not score.attacks for score in result.scores)
        if action == "open":
            return isinstance(result, AdvGlueResult) and any(score.rows for score in result.scores)
        return super().check_action(action, parameters)

    def action_make(self) -> None:
        if self.state and isinstance(spec := self.state.spec, AdvGlueSpec):
            self.app_state.choices.set("judge", spec.judges[0])
            self.app_state.choices.set("data", spec.data)
            self.post_message(GoTo("Attack", options=True))

    def action_open(self) -> None:
        if (row := self._scores.current) and self.state and isinstance(result := self.state.result, AdvGlueResult):
            attack = row[0].part_of or row[0].name if self._scores.cursor else None
            self.app.push_screen(FailureBrowser(result, attack))
