"""Draws intervals, curves, histograms and heat maps as SVG; the style sheet gives their colours."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence

from markupsafe import Markup
from msgspec import Struct

from workbench.core.figures import Estimate
from workbench.core.text import one_line, printable
from workbench.report.wording import NONE, number, ticks

WIDTH = 800
_ROW = 25
_HEAT_COLUMNS = 6


def element(name: str, *content: str, **attributes: str | float) -> Markup:
    """Returns an SVG element with its text escaped. In an attribute's name, `_` is a hyphen, or ends a keyword."""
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


def chart(description: str, height: float, parts: Iterable[Markup]) -> Markup:
    return element("svg", *parts, viewBox=f"0 0 {WIDTH} {height:g}", role="img", aria_label=printable(description))


class Axis:
    """From values to places between `start` and `end`, widened to round ticks."""

    def __init__(self, values: Iterable[float | None], start: float, end: float) -> None:
        known = [value for value in values if value is not None] or [0.0]
        low, high = min(known), max(known)
        if high - low <= 1e-6 * max(1, abs(high)):
            low, high = low - 0.5 * max(1, abs(low)), high + 0.5 * max(1, abs(high))
        self.ticks = ticks(low, high, 9)
        self._start, self._end = start, end

    def __call__(self, value: float) -> float:
        return self._start + (value - self.ticks[0]) / (self.ticks[-1] - self.ticks[0]) * (self._end - self._start)


def tick_text(value: float) -> str:
    return f"{value:g}".replace("-", "−")


class Mark(Struct, frozen=True):
    name: str
    estimate: Estimate
    text: str  # the figure, as it is written beside its row
    beside: float | None = None  # what it is held against, drawn as a diamond
    style: str = "plain"  # or a standing against a limit


class CurveSeries(Struct, frozen=True):
    name: str
    style: str
    points: Sequence[tuple[int, Estimate]]


class Tile(Struct, frozen=True):
    text: str
    detail: str = ""
    heat: float = 0.0  # from -1 to 1
    outlined: bool = False


def _ends(estimate: Estimate) -> tuple[float | None, ...]:
    return estimate.value, estimate.low, estimate.high


def intervals(
    description: str,
    marks: Sequence[Mark],
    *,
    neutral: float | None = 0.0,
    rule: tuple[float, str] | None = None,
    span: Sequence[float] = (),
    tick: Callable[[float], str] = tick_text,
) -> Markup:
    """Draws a row for each mark. `rule` is a named line, such as a limit; the axis covers at least `span`."""
    left = min(340, 30 + 7 * max(len(mark.name) for mark in marks))
    right = WIDTH - 30 - 8.5 * max(len(mark.text) for mark in marks)
    top = 24 if rule else 6
    bottom = top + _ROW * len(marks)
    values = [value for mark in marks for value in (*_ends(mark.estimate), mark.beside)]
    x = Axis([*values, neutral, rule[0] if rule else None, *span], left, right)

    def parts() -> Iterator[Markup]:
        for value in x.ticks:
            yield line(x(value), top, x(value), bottom, "grid")
            yield label(tick(value), x(value), bottom + 14, "middle", "faint")
        if neutral is not None:
            yield line(x(neutral), top, x(neutral), bottom, "zero")
        if rule:
            yield line(x(rule[0]), top - 5, x(rule[0]), bottom, "rule")
            yield label(rule[1], x(rule[0]), 8, "middle", "strong")
        for place, mark in enumerate(marks):
            y, found = top + _ROW * (place + 0.5), mark.estimate
            yield element("g", element("title", mark.name), label(one_line(mark.name, 44), left - 16, y, "end"))
            if found.low is not None and found.high is not None:
                yield line(x(found.low), y, x(found.high), y, f"reach {mark.style}")
            if mark.beside is not None:
                yield element("path", d=f"M{x(mark.beside):.1f} {y - 5:.1f}l5 5l-5 5l-5 -5z", class_="beside")
            if found.value is not None:
                yield dot(x(found.value), y, f"point {mark.style}")
            yield label(mark.text, right + 22, y, style="strong" if mark.style == "above" else "")

    return chart(description, bottom + 26, parts())


def curves(description: str, series: Sequence[CurveSeries], counted: str = "words added") -> Markup:
    """Scores by the number of whatever is `counted`, each named where it ends."""
    left, right, top, bottom = 48, WIDTH - 190, 12, 240
    most = max(1, *(words for curve in series for words, _ in curve.points))
    y = Axis((value for curve in series for _, found in curve.points for value in _ends(found)), bottom, top)

    def x(words: int) -> float:
        return left + (right - left) * words / most

    def path(points: Sequence[tuple[int, float]]) -> str:
        return " ".join(f"{x(words):.1f},{y(value):.1f}" for words, value in points)

    def parts() -> Iterator[Markup]:
        for value in y.ticks:
            yield line(left, y(value), right, y(value), "grid")
            yield label(tick_text(value), left - 12, y(value), "end", "faint")
        for words in range(0, most + 1, 1 + most // 20):
            yield label(str(words), x(words), bottom + 16, "middle", "faint")
        yield label(counted, (left + right) / 2, bottom + 36, "middle", "faint")
        names = []
        for curve in series:
            lows = [(words, found.low) for words, found in curve.points if found.low is not None]
            highs = [(words, found.high) for words, found in curve.points if found.high is not None]
            means = [(words, found.value) for words, found in curve.points if found.value is not None]
            yield element("polygon", points=path([*lows, *reversed(highs)]), class_=f"band {curve.style}")
            yield element("polyline", points=path(means), class_=f"trace {curve.style}")
            yield from (dot(x(words), y(value), f"point {curve.style}") for words, value in means)
            names += [(y(value), f"{number(value)}  {curve.name}", curve.style) for _, value in means[-1:]]
        free = 0.0
        for height, name, style in sorted(names):
            free = max(free, height) + 17
            yield label(name, right + 14, free - 17, style=f"name {style}")

    return chart(description, bottom + 48, parts())


def histogram(description: str, values: Sequence[float], scale: Sequence[float] = ()) -> Markup:
    left, top, bottom = 20, 20, 170
    x = Axis([*values, *scale], left, WIDTH - left)
    low, high = x.ticks[0], x.ticks[-1]
    bins = 3 * (len(x.ticks) - 1)
    counts = Counter(min(bins - 1, int((value - low) / (high - low) * bins + 1e-9)) for value in values)
    width = (WIDTH - 2 * left) / bins

    def parts() -> Iterator[Markup]:
        for place, texts in sorted(counts.items()):
            height, start = (bottom - top) * texts / max(counts.values()), left + place * width
            yield element("rect", x=start + 1, y=bottom - height, width=width - 2, height=height, rx=2, class_="bar")
            yield label(f"{texts:,}", start + width / 2, bottom - height - 10, "middle", "faint")
        yield line(left, bottom, WIDTH - left, bottom, "zero")
        yield from (label(tick_text(value), x(value), bottom + 14, "middle", "faint") for value in x.ticks)

    return chart(description, bottom + 26, parts())


def heat_map(description: str, tiles: dict[tuple[str, tuple[str, str]], Tile]) -> Markup:
    """Draws tiles, keyed by their row's name and their column's two lines. Many columns wrap into further blocks."""
    rows, columns = (list(dict.fromkeys(keys)) for keys in zip(*tiles, strict=True))
    left, head, height = min(240, 20 + 7 * max(map(len, rows))), 44, 54
    width = min(200, (WIDTH - left) / min(len(columns), _HEAT_COLUMNS))
    block = head + height * len(rows) + 8

    def parts() -> Iterator[Markup]:
        for place, column in enumerate(columns):
            x, top = left + width * (place % _HEAT_COLUMNS), block * (place // _HEAT_COLUMNS)
            middle, room = x + width / 2, int(width / 7)
            yield label(one_line(column[0], room), middle, top + 10, "middle", "strong")
            yield label(one_line(column[1], room), middle, top + 28, "middle", "faint")
            for depth, row in enumerate(rows):
                y, tile = top + head + height * depth, tiles.get((row, column), Tile(NONE))
                if x == left:
                    yield label(one_line(row, 31), left - 12, y + height / 2, "end")
                box = {"x": x + 2, "y": y + 2, "width": width - 4, "height": height - 4, "rx": 6}
                shade = {"class": "hot" if tile.heat >= 0 else "cold", "fill_opacity": 0.6 * min(1, abs(tile.heat))}
                yield element("rect", **box, class_="tile outlined" if tile.outlined else "tile")
                yield element("rect", element("title", f"{row}: {', '.join(column)}"), **box, **shade)
                yield label(tile.text, middle, y + 19, "middle", "strong")
                yield label(tile.detail, middle, y + 36, "middle", "small")

    return chart(description, block * -(-len(columns) // _HEAT_COLUMNS), parts())
