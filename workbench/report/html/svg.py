"""The pieces of a chart. They carry classes, never colours, so that the style sheet serves light, dark and print."""

import math
from collections.abc import Iterable

from markupsafe import Markup

from workbench.core.text import printable

WIDTH = 800


def element(name: str, *content: str, **attributes: str | float) -> Markup:
    """Content that is not Markup is escaped. In an attribute's name, `_` stands for a hyphen, or ends a keyword."""
    pairs = (
        Markup(' {}="{}"').format(key.strip("_").replace("_", "-"), value if isinstance(value, str) else f"{value:.5g}")
        for key, value in attributes.items()
    )
    inside = Markup().join(part if isinstance(part, Markup) else printable(part) for part in content)
    return Markup("<{0}{1}>{2}</{0}>").format(name, Markup().join(pairs), inside)


def label(text: str, x: float, y: float, anchor: str = "start", style: str = "") -> Markup:
    return element("text", text, x=x, y=y + 4.5, text_anchor=anchor, class_=style)


def line(x1: float, y1: float, x2: float, y2: float, style: str) -> Markup:
    return element("line", x1=x1, y1=y1, x2=x2, y2=y2, class_=style)


def dot(x: float, y: float, style: str) -> Markup:
    return element("circle", cx=x, cy=y, r=4.5, class_=style)


def ring(x: float, y: float) -> Markup:
    """What a mark is held against. Its shape tells it apart, with or without colour."""
    return element("path", d=f"M{x:.1f} {y - 5:.1f}l5 5l-5 5l-5 -5z", class_="beside")


def chart(description: str, height: float, parts: Iterable[Markup]) -> Markup:
    return element("svg", *parts, viewBox=f"0 0 {WIDTH} {height:g}", role="img", aria_label=printable(description))


class Axis:
    """From values to places between `start` and `end`, widened to round ticks."""

    def __init__(self, values: Iterable[float | None], start: float, end: float) -> None:
        known = [value for value in values if value is not None] or [0.0]
        low, high = min(known), max(known)
        if high - low <= 1e-6 * max(1, abs(high)):
            low, high = low - 0.5 * max(1, abs(low)), high + 0.5 * max(1, abs(high))
        power = 10.0 ** math.floor(math.log10((high - low) / 7))
        step = next(power * size for size in (1, 2, 5, 10) if power * size * 7 >= (high - low) * (1 - 1e-9))
        first, last = math.floor(low / step + 1e-9), math.ceil(high / step - 1e-9)
        self.ticks = [place * step for place in range(first, last + 1)]
        self._start, self._end = start, end

    def __call__(self, value: float) -> float:
        return self._start + (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]) * (self._end - self._start)


def tick_text(value: float) -> str:
    return f"{value:g}".replace("-", "−")
