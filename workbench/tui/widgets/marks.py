"""Small pieces of styled text. Whatever comes from data, phrases or judges passes through here, and stays text."""

from collections.abc import Iterable
from difflib import SequenceMatcher
from pathlib import Path

from textual.content import Content

from workbench.core.figures import Estimate
from workbench.core.text import one_line, printable
from workbench.report.wording import reasoning_in
from workbench.tui.wording import in_app_terms

MUTED = "$secondary"
FAINT = "$border-blurred"
PHRASE = "bold $accent"
KEY = "bold $primary"
GOOD = "$success"
BAD = "$error"

_LONGEST_LINE = 600  # characters; more than any terminal is wide
_LONGEST_TEXT = 20_000


def text(value: str, style: str = "") -> Content:
    """Returns text of any number of lines. The middle of a huge one is left out, since a phrase stands at the end."""
    if len(value) > _LONGEST_TEXT:
        half = _LONGEST_TEXT // 2
        value = f"{value[:half]}\n… {len(value) - _LONGEST_TEXT:,} more characters …\n{value[-half:]}"
    return Content(printable(value).expandtabs(4)).stylize(style)


def line(value: str, style: str = "") -> Content:
    return Content(one_line(value[: 2 * _LONGEST_LINE], _LONGEST_LINE)).stylize(style)


def fit(content: Content, width: int, *, right: bool = False) -> Content:
    """Cuts or pads the content to `width` cells, however wide its characters are."""
    if width <= 0:
        return Content()
    if content.cell_length > width:
        content = content.truncate(width, ellipsis=True)
    gap = width - content.cell_length
    return content.pad_left(gap) if right else content.pad_right(gap)


def justified(left: Content, right: Content, width: int) -> Content:
    """Returns one line with a part at each end. The left one gives way."""
    right = fit(right, min(right.cell_length, width))
    return fit(left, width - right.cell_length - 1) + " " + right


def lines(*parts: Content | None, gap: int = 0) -> Content:
    return Content("\n" * (gap + 1)).join(part for part in parts if part)


def said(reply: str | None, label: str = "Judge") -> Content:
    """Returns the judge's reasoning after a label, or nothing if its reply has none."""
    reasoning = reasoning_in(reply)
    return line(f"{label}:", MUTED) + " " + text(reasoning, "italic") if reasoning else Content()


def problem(message: str) -> Content:
    return text(f"✗ {in_app_terms(message)}", BAD)


def bar(share: float | None, width: int, style: str = "$primary") -> Content:
    return Content(("▇" * round(min(max(share or 0, 0), 1) * width)).ljust(width)).stylize(style)


def gauge(share: float | None, width: int, mark: float | None = None) -> Content:
    done = round(min(max(share or 0, 0), 1) * width)
    cells = [("━", "$primary")] * done + [("─", FAINT)] * (width - done)
    if mark is not None and cells:
        place = min(int(mark * width), width - 1)
        cells[place] = ("┿", "$primary") if place < done else ("┼", MUTED)
    return Content.assemble(*cells)


def axis_for(estimates: Iterable[Estimate]) -> tuple[float, float]:
    """Returns the range that holds zero, and these estimates with their intervals."""
    ends = [
        0,
        *(end for estimate in estimates for end in (estimate.value, estimate.low, estimate.high) if end is not None),
    ]
    return min(ends), max(ends)


def whisker(
    estimate: Estimate, axis: tuple[float, float], mark: float, style: str, width: int, beside: float | None = None
) -> Content:
    """Returns an estimate and its interval on an axis, with a tick at `mark` and a diamond at `beside`."""
    if estimate.value is None or width < 3:
        return Content()
    low, high = axis

    def cell(value: float) -> int:
        return min(max(round((value - low) / ((high - low) or 1) * (width - 1)), 0), width - 1)

    cells = [(" ", "")] * width
    cells[cell(mark)] = ("│", FAINT)
    if estimate.low is not None and estimate.high is not None:
        for place in range(cell(estimate.low), cell(estimate.high) + 1):
            cells[place] = ("┼" if place == cell(mark) else "─", style)
    if beside is not None:
        cells[cell(beside)] = ("◇", "bold")
    cells[cell(estimate.value)] = ("●", style)
    return Content.assemble(*cells)


def with_phrase(whole: str, phrase: str) -> Content:
    """Returns a text in which the last occurrence of the phrase stands out."""
    content, shown = text(whole), printable(phrase)
    start = content.plain.rfind(shown) if shown else -1
    return content if start < 0 else content.stylize(PHRASE, start, start + len(shown))


def word_diff(before: str, after: str) -> tuple[Content, Content]:
    """Returns both texts, with the words that went struck through and those that came underlined."""
    old, new = (text(whole).plain.split() for whole in (before, after))
    left, right = [], []
    for change, i, j, k, m in SequenceMatcher(None, old, new, autojunk=len(old) > 500).get_opcodes():
        left.append(text(" ".join(old[i:j]), "" if change == "equal" else f"strike {BAD}"))
        right.append(text(" ".join(new[k:m]), "" if change == "equal" else f"underline {PHRASE}"))
    return Content(" ").join(filter(None, left)), Content(" ").join(filter(None, right))


def short_path(path: Path) -> str:
    for base, name in ((Path.cwd(), "."), (Path.home(), "~")):
        if path.is_relative_to(base):
            return str(name / path.relative_to(base))
    return str(path)
