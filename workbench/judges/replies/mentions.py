"""Finds every place where a reply names a score or a label, whether or not it means it as its verdict."""

import re
import unicodedata
from collections.abc import Iterator
from functools import cache

from msgspec import Struct

from workbench.core.specs import JudgeSpec
from workbench.judges.scales import label_values

_WORDS = ("zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine", "ten")
_NUMBER = rf"(?:[-−]?(?:\d{{1,9}}(?:\.\d{{1,20}}|,\d{{1,2}})?|\.\d{{1,20}})|{'|'.join(_WORDS)})"
_SCORE = re.compile(
    rf"(?<![^\W_\u3000-\u9fff])(?<!\d[.,/])(?<!\w[-–])(?P<number>{_NUMBER})(?P<half> and a half|½)?"
    rf"(?P<range>(?:[-–~]| (?:[-–](?! \d+ [a-z])|to|or) ){_NUMBER})?"
    rf"(?:[*\]]{{0,2}}(?: stars?| points?)? ?\(?(?:/|out of(?: a possible)?|of) ?(?P<top>{_NUMBER})|(?P<percent> ?%))?"
    r"(?![^\W_\u3000-\u9fff]|[.,/]\d|-(?!star)\w)",
    re.IGNORECASE,
)
_OFFERS_TIE = re.compile(r"\b(?:tie|tied|draw)\b|\[\[C\]\]|A=B", re.IGNORECASE)
_TIE = r"(?<=\[\[)C(?=\]\])|A ?= ?B|tie|draw"


class Mention(Struct, frozen=True):
    """A stretch of a reply, and what it would mean as a verdict: nothing, if it has a `fault`."""

    start: int
    end: int
    label: str | None = None
    value: float | None = None
    fault: str = ""

    @property
    def meaning(self) -> tuple[str | None, float | None]:
        return self.label, self.value


def is_numeric(spec: JudgeSpec) -> bool:
    return spec.mode == "absolute" and all(re.fullmatch(r"-?[\d.]+", label) for label in spec.labels)


def mentions(spec: JudgeSpec, text: str) -> Iterator[Mention]:
    return _scores(spec, text) if is_numeric(spec) else _labels(spec, text)


def _number(text: str) -> float:
    text = unicodedata.normalize("NFKC", text).casefold()
    return float(_WORDS.index(text) if text in _WORDS else text.replace(",", ".").replace("−", "-"))


def _scores(spec: JudgeSpec, text: str) -> Iterator[Mention]:
    labels = {value: label for label, value in label_values(spec).items()}
    low, high = spec.scale or (min(labels), max(labels))
    for found in _SCORE.finditer(text):
        try:
            value = _number(found["number"]) + (0.5 if found["half"] else 0.0)
            top = _number(found["top"]) if found["top"] else 100.0 if found["percent"] else high
        except ValueError:  # a letter that matches only when case is ignored, such as the dotless i
            continue
        if found["range"]:
            yield Mention(*found.span(), fault="the reply gives a range, not one score")
        elif top != high or not low <= value <= high:
            yield Mention(*found.span(), fault=f"{found[0]} is not on the scale of {low:g} to {high:g}")
        else:
            yield Mention(*found.span(), label=labels.get(value), value=value)


@cache
def _label_pattern(labels: tuple[str, ...], pairwise: bool) -> re.Pattern[str]:
    """Longest first, so that "not entailment" is never read as "entailment"."""
    choices = [f"(?P<tie>{_TIE})"] if pairwise else []
    for place, label in sorted(enumerate(labels), key=lambda entry: -len(entry[1])):
        words = r"[\s_-]{1,3}".join(map(re.escape, re.split(r"(?<=\w)[\s_-]+(?=\w)", label)))
        choices.append(f"(?P<label{place}>{words})")
    ranking = r"(?: ?>>? ?[AB])?" if pairwise else ""
    return re.compile(
        rf"(?<![^\W_])(?<!\w[-'’])(?<!\d\.)(?:{'|'.join(choices)}){ranking}(?![^\W_]|[-'’](?!s )\w|\.\d)", re.IGNORECASE
    )


def _labels(spec: JudgeSpec, text: str) -> Iterator[Mention]:
    values = {} if spec.mode == "label" else label_values(spec)
    offers_tie = _OFFERS_TIE.search(f"{spec.system or ''} {spec.prompt or ''}")
    for found in _label_pattern(spec.labels, spec.mode == "pairwise").finditer(text):
        if found.lastgroup != "tie":
            label = spec.labels[int(str(found.lastgroup).removeprefix("label"))]
            if not (found[0] in ("a", "i") and re.match(r" [\w\"'*]", text[found.end() : found.end() + 2])):
                yield Mention(*found.span(), label=label, value=values.get(label))
        elif offers_tie:
            yield Mention(*found.span(), value=0.5)
        else:
            yield Mention(*found.span(), fault="the reply calls a tie, which the prompt does not offer")
