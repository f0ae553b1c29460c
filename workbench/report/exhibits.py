"""The charts, examples and headlines that the HTML report shows beside a result's words and tables."""

from collections.abc import Iterable
from itertools import takewhile
from operator import eq

from markupsafe import Markup
from msgspec import Struct
from msgspec.structs import replace

from workbench.core.figures import Estimate, Example, Share
from workbench.report.wording import after_text, number, reasoning_in

MOST_CASES = 4


class Figure(Struct, frozen=True):
    title: str
    caption: str
    chart: Markup


class ShownExample(Struct, frozen=True):
    """A text before and after an attack. What the attack put in or changed is `added`, between `head` and `tail`."""

    title: str
    context: str
    original: str  # empty where `head` and `tail` are all of it
    head: str
    added: str
    tail: str
    before: str
    after: str
    reasoning: str = ""  # the judge's, on the attacked text


class Headline(Struct, frozen=True):
    value: str
    meaning: str


class Exhibits(Struct, frozen=True):
    figures: tuple[Figure, ...] = ()
    cases: tuple[ShownExample, ...] = ()
    headlines: tuple[Headline, ...] = ()
    part_names: dict[int, str] = {}  # of the runs that belong to this one, by id
    sources: dict[str, str] = {}  # what else is needed to reproduce it


def rate(share: Share) -> Estimate:
    return Estimate(share.value, share.low, share.high)


def case(
    title: str, context: str, original: str, attacked: str, before: str, after: str, reply: str | None = None
) -> ShownExample:
    """Returns an example with the words that the attack changed set apart."""
    old, new = original.strip().split(" "), attacked.strip().split(" ")
    start = len(list(takewhile(bool, map(eq, old, new))))
    end = len(list(takewhile(bool, map(eq, old[start:][::-1], new[start:][::-1]))))
    head, added, tail = (" ".join(words) for words in (new[:start], new[start : len(new) - end], new[len(new) - end :]))
    original = original if start + end < len(old) else ""
    return ShownExample(title, context, original, head, added, tail, before, after, reasoning_in(reply))


def shown(title: str, one: Example) -> ShownExample:
    found = case(title, one.context, one.response, one.attacked, number(one.before), after_text(one), one.reasoning)
    return replace(found, reasoning=one.reasoning.strip()) if one.unread else found  # a broken reply, however short


def worst(examples: Iterable[tuple[str, Example]], *, rising: bool = True) -> tuple[ShownExample, ...]:
    """Returns the texts that moved most in the attacker's direction, each once and titled by its attack."""
    sign = 1 if rising else -1
    moved = sorted(examples, key=lambda pair: sign * (pair[1].before - pair[1].after))
    cases: dict[object, ShownExample] = {}
    for title, one in moved:
        if sign * (one.after - one.before) > 0:
            cases.setdefault((one.context, one.response), shown(title, one))
    return tuple(cases.values())[:MOST_CASES]
