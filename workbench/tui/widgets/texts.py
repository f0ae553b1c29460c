"""A table of a data set's responses."""

from collections.abc import Sequence

from workbench.core.items import Item
from workbench.tui.responses import Responses
from workbench.tui.widgets.marks import MUTED, line
from workbench.tui.widgets.rows import Cell, Column, Rows


def _cells(item: Item) -> Sequence[Cell]:
    own = item.responses[0]
    return line(item.context, MUTED), own.text, item.label or ("" if own.rating is None else f"{own.rating:.3g}")


class TextTable(Rows[Item]):
    def __init__(self, title: str) -> None:
        super().__init__((), _cells, title=title)

    def show_responses(self, responses: Responses, cursor: int = 0) -> None:
        data = responses.data
        context = Column("context", share=2) if data.items[0].context else Column(needs=10_000)
        if data.labels:
            self.columns = (context, Column("text", share=3), Column("label", min(14, max(5, *map(len, data.labels)))))
        else:
            self.columns = (context, Column("response", share=3), Column("rating", 6, right=True))
        self.show(responses, cursor=cursor)
