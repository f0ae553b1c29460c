"""What stands behind a figure: its comparison, and the responses that moved most."""

from collections.abc import Sequence

from msgspec.structs import replace
from rich.console import RenderableType
from textual.content import Content

from workbench.core.figures import Comparison, Example
from workbench.core.text import count, one_line
from workbench.report import wording
from workbench.report.comparisons import comparison_table
from workbench.report.wording import number
from workbench.tui.widgets.drawn import Part
from workbench.tui.widgets.marks import MUTED, line, lines, text, word_diff
from workbench.tui.widgets.summary import table_of


def examples_text(examples: Sequence[Example]) -> Content:
    def one(example: Example) -> Content:
        scores = line(f"{number(example.before)} → {number(example.after)}", "bold")
        context = line(one_line(example.context[:400], 160), MUTED)
        return lines(scores + "  " + context, word_diff(example.response, example.attacked)[1])

    return lines(*map(one, examples), gap=1)


def size_text(comparison: Comparison) -> str:
    return f"{count(comparison.items, 'item')}, {count(comparison.texts, 'text')}; 95% intervals"


def comparison_of(comparison: Comparison, mode: str) -> RenderableType:
    """Shortened just enough to fit 80 columns."""
    table = comparison_table("", comparison, mode)
    rows = tuple(tuple(cell.replace(" to ", ", ").removeprefix("average ") for cell in row) for row in table.rows)
    return table_of(replace(table, rows=rows))


def evidence(about: Content, comparison: Comparison | None, mode: str, examples: Sequence[Example] = ()) -> list[Part]:
    """The parts of a page on one effect."""
    parts: list[Part] = [about]
    if comparison:
        notes = lines(text(size_text(comparison), MUTED), text(wording.missing_note(comparison), "$warning"))
        parts += [comparison_of(comparison, mode), notes]
    if examples := examples or (comparison.examples if comparison else ()):
        parts.append(lines(line("The responses that moved most", "bold"), examples_text(examples), gap=1))
    return parts
