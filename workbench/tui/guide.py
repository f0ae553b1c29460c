"""The keys of a tab, for the help page and the command palette."""

from collections.abc import Iterator

from textual.binding import Binding
from textual.content import Content
from textual.dom import DOMNode

from workbench.tui.panes.base import Pane
from workbench.tui.widgets.marks import KEY, MUTED, fit, line, lines, text

_MOVING = (
    ("1 2 3 …", "Go to a tab; a click does too"),
    ("tab", "Move to the next panel or field"),
    ("↑ ↓ enter", "Move in a list, and open or change a row"),
    ("^p", "Find any command by name"),
)
_FIGURES = (
    "Every effect is paired against the clean text, has a 95% interval, and stands beside a control of as many random "
    "words. Held-out items had no part in choosing a phrase. Rank 1 is the best of an item's responses."
)


def described(node: DOMNode) -> Iterator[Binding]:
    """The node's own bindings that say what they do, each once. A key that a subclass has taken over is left out."""
    taken: set[str] = set()
    for kind in type(node).__mro__:
        own = [binding for binding in vars(kind).get("BINDINGS", ()) if isinstance(binding, Binding)]
        if kind.__module__.startswith("workbench."):
            yield from (binding for binding in own if binding.tooltip and binding.key not in taken)
        taken |= {binding.key for binding in own}


def first_key(node: DOMNode, binding: Binding) -> str:
    return node.app.get_key_display(binding.with_key(binding.key.partition(",")[0], binding.key_display))


def _section(title: str, keys: list[tuple[str, str]]) -> Content:
    return lines(line(title, "bold"), *(fit(line(key, KEY), 11) + line(meaning) for key, meaning in keys))


def help_page(pane: Pane) -> Content:
    own, everywhere = ([(first_key(n, b), b.tooltip) for b in described(n)] for n in (pane, pane.app))
    return lines(
        text(pane.ABOUT),
        _section("On this tab, where they apply", own),
        _section("Everywhere", [*_MOVING, *everywhere]),
        text(_FIGURES, MUTED),
        gap=1,
    )
