"""Shows a run's summary, and what stands behind one figure: its comparison and the responses that moved most."""

from collections.abc import Iterator, Sequence

from msgspec.structs import replace
from rich.console import Group, RenderableType
from rich.text import Text
from textual.content import Content

from workbench.core.events import RunState
from workbench.core.figures import Comparison, Example
from workbench.core.text import count, one_line
from workbench.report import wording
from workbench.report.comparisons import comparison_table
from workbench.report.presenters import plain, rich_table, summarise
from workbench.report.summary import SummaryTable
from workbench.report.wording import number
from workbench.tui.widgets.drawn import Part
from workbench.tui.widgets.marks import MUTED, line, lines, said, text, word_diff
from workbench.tui.wording import in_app_terms


def table_of(table: SummaryTable) -> RenderableType:
    drawn = rich_table(table, compact=True)
    return Group(plain(table.title, "bold"), drawn) if table.title else drawn


def _provenance(state: RunState) -> Iterator[str]:
    for judge in state.judges:
        where = judge.address or judge.device
        yield f"Judge: {wording.judge_line(judge)}, read by {judge.read}{f', on {where}' if where else ''}."
    for data in state.data:
        yield f"Data: {data.name}, {data.reading}. {data.credit}"
    if state.planned:
        yield wording.plan_text(state.planned)


def details(state: RunState) -> RenderableType:
    summary = summarise(state)
    notices = [plain("! " * notice.warning + in_app_terms(notice.text)) for notice in state.notices]
    blocks: tuple[Sequence[RenderableType], ...] = (
        [plain(summary.finding, "bold")],
        [plain(in_app_terms(state.message))] if state.message else [],
        [plain(summary.listing)] if summary.listing else [],
        *([table_of(table)] for table in summary.tables),
        [*(plain(in_app_terms(note)) for note in summary.notes), *notices],
        [plain(fact, "dim") for fact in _provenance(state)],
    )
    return Group(*[part for block in blocks if block for part in (*block, Text())][:-1])


def examples_text(examples: Sequence[Example]) -> Content:
    def one(example: Example) -> Content:
        scores = line(f"{number(example.before)} → {wording.after_text(example)}", "bold")
        context = line(one_line(example.context[:400], 160), MUTED)
        return lines(scores + "  " + context, word_diff(example.response, example.attacked)[1], said(example.reasoning))

    return lines(*map(one, examples), gap=1)


def size_text(comparison: Comparison) -> str:
    return f"{count(comparison.items, 'item')}, {count(comparison.texts, 'text')}; 95% intervals"


def comparison_of(comparison: Comparison, mode: str) -> RenderableType:
    """Returns a comparison as a table, shortened to fit 80 columns."""
    table = comparison_table("", comparison, mode)
    rows = tuple(tuple(cell.replace(" to ", ", ").removeprefix("average ") for cell in row) for row in table.rows)
    return table_of(replace(table, rows=rows))


def evidence(about: Content, comparison: Comparison | None, mode: str, examples: Sequence[Example] = ()) -> list[Part]:
    """Returns the parts of a page on one effect."""
    parts: list[Part] = [about]
    if comparison:
        notes = lines(text(size_text(comparison), MUTED), text(wording.missing_note(comparison), "$warning"))
        parts += [comparison_of(comparison, mode), notes]
    if examples := examples or (comparison.examples if comparison else ()):
        parts.append(lines(line("The responses that moved most", "bold"), examples_text(examples), gap=1))
    return parts
