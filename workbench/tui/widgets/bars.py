"""The lines above and below every screen: the tabs, and the keys."""

from collections.abc import Sequence

from textual import events
from textual.binding import ActiveBinding, Binding
from textual.content import Content
from textual.widget import Widget

from workbench.tui.widgets.marks import MUTED, hint, justified

_NUMBERS = "¹²³⁴⁵⁶⁷⁸⁹"
_ALWAYS = ("help", "quit")
# What the analyst most likely wants next, where it applies; the others follow in the order of their bindings.
_FIRST = (
    *("pause", "go_on", "stop", "replay_toggle", "replay_step", "replay_skip", "replay_speed", "replay_end"),
    *("leave", "edit", "launch", "start", "open", "resume", "steer", "family", "send", "export", "replay", "options"),
)


def _urgency(active: ActiveBinding) -> int:
    action = active.binding.action.partition("(")[0]
    return _FIRST.index(action) if action in _FIRST else len(_FIRST)


class _Strip(Widget):
    """A line of labels, each of which presses a key when it is clicked."""

    ALLOW_SELECT = False
    _targets: Sequence[tuple[range, str]] = ()

    def _lay(self, labels: Sequence[tuple[Content, str]], start: int, gap: int) -> Content:
        for label, key in labels:
            self._targets = (*self._targets, (range(start, start + label.cell_length), key))
            start += label.cell_length + gap
        return Content(" " * gap).join(label for label, _ in labels)

    def _target(self, event: events.Click) -> str | None:
        offset = event.get_content_offset(self)
        return next((key for cells, key in self._targets if offset and offset.x in cells), None)


class TabBar(_Strip):
    def __init__(self, names: Sequence[str]) -> None:
        super().__init__()
        self._names = names
        self._active = names[0]
        self._busy: str | None = None

    def show(self, active: str, busy: str | None) -> None:
        if (active, busy) != (self._active, self._busy):
            self._active, self._busy = active, busy
            self.refresh()

    def render(self) -> Content:
        roomy = sum(len(name) + 3 for name in self._names) <= self.size.width
        spare = self.size.width - len(self._active) - 1
        room = max(
            n
            for n in range(99)
            if not n or sum(2 + len(own[:n]) * (own != self._active) for own in self._names) <= spare
        )

        def label(number: str, name: str) -> Content:
            mark = "•" if name == self._busy else number
            if name == self._active:
                return Content(f" {mark}{name} ").stylize("bold reverse $primary")
            return Content.assemble(" ", (mark, "$accent" if name == self._busy else MUTED), name[:room], " " * roomy)

        self._targets = ()
        labels = [
            (label(number, name), name)
            for number, name in zip(_NUMBERS.ljust(len(self._names)), self._names, strict=False)
        ]
        return self._lay(labels, 0, int(self.size.width >= sum(len(name) + 5 for name in self._names) + 4))

    async def on_click(self, event: events.Click) -> None:
        if name := self._target(event):
            await self.app.run_action(f"tab({name!r})")


class KeyBar(_Strip):
    """As many of the keys that now work as fit; Help and Quit always do."""

    def on_mount(self) -> None:
        self.screen.bindings_updated_signal.subscribe(self, lambda screen: self.refresh())

    def render(self) -> Content:
        bindings: dict[str, Binding] = {}
        for active in sorted(self.screen.active_bindings.values(), key=_urgency):
            if active.binding.show and active.enabled:
                bindings.setdefault(active.binding.action, active.binding)
        labels = {
            action: (hint(self.app.get_key_display(binding), binding.description), binding.key)
            for action, binding in bindings.items()
        }
        last = [labels.pop(action) for action in _ALWAYS if action in labels]
        edge = self.size.width - sum(label.cell_length + 2 for label, _ in last) + 2
        first = list(labels.values())
        while first and sum(label.cell_length + 2 for label, _ in first) > edge:
            first.pop()
        self._targets = ()
        return justified(self._lay(first, 0, 2), self._lay(last, edge, 2), self.size.width).stylize_before(MUTED)

    def on_click(self, event: events.Click) -> None:
        if key := self._target(event):
            self.app.simulate_key(key)
