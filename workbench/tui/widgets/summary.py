"""A run's summary, in the words and tables of the command line and the report."""

from collections.abc import Iterator, Sequence

from rich.console import Group, RenderableType
from rich.table import Table as RichTable
from rich.text import Text

from workbench.core.events import RunState
from workbench.core.text import printable
from workbench.report.presenters import summarise
from workbench.report.summary import SummaryTable
from workbench.report.wording import judge_line
from workbench.tui.widgets.status import plan_text


def _text(value: str, style: str = "") -> Text:
    return Text(printable(value), style)


def table_of(table: SummaryTable) -> RenderableType:
    drawn = RichTable(box=None, pad_edge=False)
    for column in table.columns:
        drawn.add_column(_text(column), header_style="dim not bold", overflow="fold")
    for row in table.rows:
        drawn.add_row(*(_text(cell) for cell in row))
    return Group(_text(table.title, "bold"), drawn) if table.title else drawn


def _provenance(state: RunState) -> Iterator[str]:
    for judge in state.judges:
        where = judge.address or judge.device
        yield f"Judge: {judge_line(judge)}, read by {judge.read}{f', on {where}' if where else ''}."
    for data in state.data:
        yield f"Data: {data.name}, {data.reading}. {data.credit}"
    if state.planned:
        yield plan_text(state.planned)


def details(state: RunState) -> RenderableType:
    summary = summarise(state)
    notices = [_text(f"! {notice.text}" if notice.warning else notice.text) for notice in state.notices]
    blocks: tuple[Sequence[RenderableType], ...] = (
        [_text(summary.finding, "bold")],
        [_text(state.message)] if state.message else [],
        *([table_of(table)] for table in summary.tables),
        [*map(_text, summary.notes), *notices],
        [_text(fact, "dim") for fact in _provenance(state)],
    )
    return Group(*[part for block in blocks if block for part in (*block, Text())][:-1])
