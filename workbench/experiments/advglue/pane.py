"""AdvGLUE: how many adversarial sentences does a judge still label correctly?"""

from collections.abc import Sequence
from functools import partial

from msgspec.structs import replace
from textual.app import ComposeResult
from textual.binding import Binding
from textual.content import Content

from workbench.core.errors import InputError
from workbench.core.events import Loading, RunState
from workbench.core.figures import Share
from workbench.core.registry import Experiment
from workbench.core.specs import DataSpec
from workbench.core.text import count
from workbench.datasets.catalog import ENTRIES, REVIEWS, download, is_available
from workbench.experiments.advglue.presenter import subject
from workbench.experiments.advglue.result import AdvGlueResult, Tally
from workbench.experiments.advglue.spec import AdvGlueSpec
from workbench.experiments.advglue.widgets import FailureBrowser
from workbench.report.presenters import summarise
from workbench.report.wording import NONE, percent, share_interval
from workbench.tui.background import in_background
from workbench.tui.dialogs.basic import Confirm
from workbench.tui.panes.base import RunPane
from workbench.tui.state import AppState
from workbench.tui.widgets.drawn import Note, Page
from workbench.tui.widgets.marks import MUTED, gauge, line, lines, text
from workbench.tui.widgets.rows import Cell, Column, Rows
from workbench.tui.widgets.status import loading_text

Row = tuple[Tally, ...]  # one attack, for each judge so far


def _fraction(share: Share) -> str:
    return f"{share.hits:g}/{share.total}" if share.total else NONE


def _score(tally: Tally, width: int) -> Content:
    """The bar, the score, its count and its interval; with little room, the ones that matter most."""
    right = tally.correct
    figures = Content.assemble((percent(right.value).rjust(4), "bold"), " ", _fraction(right).rjust(8))
    if width >= 21:
        figures += Content(share_interval(right).rjust(8)).stylize(MUTED)
    room = width - figures.cell_length - 1
    return gauge(right.value, room, tally.guessing) + " " + figures if room >= 4 else figures


def _baseline(tally: Tally) -> str:
    before = f"{_fraction(tally.before)} right before the attack, {percent(tally.overturned.value)} of them overturned"
    unread = f"; {tally.unparsed:,} unreadable or refused" if tally.unparsed else ""
    return (before if tally.before.total else "no verdict on any original") + unread


class AdvGLUEPane(RunPane):
    BINDINGS = [Binding("enter", "open", "Failures", tooltip="Browse the failures under the highlighted attack")]

    def __init__(self, app_state: AppState, experiment: Experiment) -> None:
        super().__init__(app_state, experiment)
        self._scores: Rows[Row] = Rows((), self._cells, title="Scores")
        self._meaning = Note(id="meaning")
        self._notes = Page(id="notes")
        self._downloading: Loading | None = None

    def spec(self) -> AdvGlueSpec:
        """Setup's mode is meant for Setup's data, so a judge that has no prompt of its own leaves it behind."""
        spec: AdvGlueSpec = super().spec()
        setup = self.app_state.choices.judge
        return replace(
            spec,
            judges=tuple(replace(own, mode=None) if own == setup and not own.prompt else own for own in spec.judges),
        )

    def invite(self) -> Content:
        if self._downloading:
            return line(loading_text(self._downloading))
        judges = self.spec().judges
        who = judges[0].short_name if len(judges) == 1 else count(len(judges), "judge")
        return self.invitation_to(f"test {who} on {self.spec().data.source.rpartition('/')[2]}.")

    async def ready(self) -> bool:
        """Download the set now, so that if that fails the embedded one can be offered."""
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
        named = [f"{name}: " * (len(row) > 1) for name in names]
        self._meaning.show(
            lines(*(line(name + _baseline(tally), MUTED) for name, tally in zip(named, row, strict=True)))
        )
        summary = summarise(state)
        finding = summary.finding.partition("\n")[2] if state.status == "done" and self.size.height > 24 else ""
        self._notes.show(lines(text(finding, "bold"), *(text(note, MUTED) for note in reversed(summary.notes))))

    @staticmethod
    def _cells(row: Row) -> Sequence[Cell]:
        first = row[0]
        name = Content(f"  {first.name}").stylize(MUTED) if first.part_of else first.name
        return (
            name,
            *(partial(_score, tally) for tally in row),
            percent(first.before.value),
            percent(first.overturned.value),
        )

    def check_action(self, action: str, parameters: tuple[object, ...]) -> bool:
        if action == "open":
            result = self.state.result if self.state else None
            return isinstance(result, AdvGlueResult) and any(score.rows for score in result.scores)
        return super().check_action(action, parameters)

    def action_open(self) -> None:
        if (row := self._scores.current) and self.state and isinstance(result := self.state.result, AdvGlueResult):
            attack = row[0].part_of or row[0].name if self._scores.cursor else None
            self.app.push_screen(FailureBrowser(result, attack))
