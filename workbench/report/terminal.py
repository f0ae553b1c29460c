"""A run's summary, printed."""

from rich import box
from rich.console import Console
from rich.table import Table as RichTable
from rich.text import Text

from workbench.core.events import RunState
from workbench.core.text import printable
from workbench.report.presenters import summarise
from workbench.report.summary import SummaryTable
from workbench.report.wording import judge_line


def plain(text: str, style: str = "") -> Text:
    """Never markup, and never an escape code."""
    return Text(printable(text), style)


def rich_table(table: SummaryTable) -> RichTable:
    drawn = RichTable(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, collapse_padding=True)
    for column in table.columns:
        drawn.add_column(plain(column), overflow="fold")
    for row in table.rows:
        drawn.add_row(*map(plain, row))
    return drawn


def print_summary(console: Console, state: RunState) -> None:
    summary = summarise(state)
    judges = dict.fromkeys(map(judge_line, state.judges))
    console.print(plain(" · ".join([*judges, *(data.name for data in state.data)]), "dim"), soft_wrap=True)
    console.print(plain(summary.finding, "bold"), soft_wrap=True)
    for table in summary.tables:
        console.print()
        console.print(plain(table.title, "bold"))
        console.print(rich_table(table))
    if summary.notes:
        console.print()
        console.print(plain("\n".join(summary.notes)), soft_wrap=True)
