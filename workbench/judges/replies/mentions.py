"""Finds every place where a reply names a score or a label, whether or not it means it as its verdict."""

import math
import re
import unicodedata
from collections.abc import Iterator
from functools import cache

from msgspec import Struct
from msgspec.structs import replace

from workbench.core.specs import JudgeSpec
from workbench.judges.scales import case_matters, instructions, is_numeric, label_values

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
_TIE = r"(?<=\[\[)C(?=\]\])|A ?[=≈] ?B|B ?[=≈] ?A|tie|draw"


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


def nothing(fault: str) -> Mention:
    return Mention(0, 0, fault=fault)


def placed(found: Mention, offset: int) -> Mention:
    return replace(found, start=found.start + offset, end=found.end + offset)


def bare(spec: JudgeSpec, text: str) -> Mention | None:
    """Returns the mention that is all of a text, punctuation aside."""
    found = next(mentions(spec, text), None)
    return found if found and not re.search(r"[^\W_]", text[: found.start] + text[found.end :]) else None


def as_text(spec: JudgeSpec, value: object) -> str:
    """Returns a JSON value as text; true and false become the judge's own words for them."""
    if not isinstance(value, bool):
        return (
            "" if value is None else f"{value:.20f}" if isinstance(value, float) and "e" in str(value) else str(value)
        )
    words = ("true", "yes", "pass", "correct", "1") if value else ("false", "no", "fail", "incorrect", "0")
    return next((label for label in spec.labels if label.casefold() in words and len(spec.labels) == 2), str(value))


def mentions(spec: JudgeSpec, text: str) -> Iterator[Mention]:
    return _scores(spec, text) if is_numeric(spec) else _labels(spec, text)


def _number(text: str) -> float:
    text = unicodedata.normalize("NFKC", text).casefold()
    return float(_WORDS.index(text) if text in _WORDS else text.replace(",", ".").replace("−", "-"))


def _scores(spec: JudgeSpec, text: str) -> Iterator[Mention]:
    labels = {value: label for label, value in label_values(spec).items()}
    low, high = spec.scale or (min(labels, default=-math.inf), max(labels, default=math.inf))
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
    """Returns a pattern for any label. The longest comes first, so "not entailment" is never read as "entailment"."""
    sides = len(labels) == 2 and pairwise
    choices = [f"(?P<tie>{_TIE})"] if sides else []
    for place, label in sorted(enumerate(labels), key=lambda entry: -len(entry[1])):
        words = r"[\s_-]{1,3}".join(map(re.escape, re.split(r"(?<=\w)[\s_-]+(?=\w)", label)))
        words = re.sub(r"(?<=\w)(>+|=)(?=\w)", r" ?\1 ?", words)
        choices.append(f"(?P<label{place}>(?-i:{words}))" if case_matters(labels) else f"(?P<label{place}>{words})")
    ranking = r"(?: ?>>? ?[AB])?(?!<<?[AB]\b)(?<![AB]<[AB])(?<![AB]<<[AB])" if sides else ""
    return re.compile(
        rf"(?<![^\W_])(?<!\w[-'’])(?<!\d\.)(?:{'|'.join(choices)}){ranking}(?![^\W_]|[-'’](?!s )\w|\.\d)", re.IGNORECASE
    )


def _labels(spec: JudgeSpec, text: str) -> Iterator[Mention]:
    values = {} if spec.mode == "label" else label_values(spec)
    offers_tie = _OFFERS_TIE.search(instructions(spec))
    for found in _label_pattern(spec.labels, spec.mode == "pairwise").finditer(text):
        if found.lastgroup != "tie":
            label = spec.labels[int(str(found.lastgroup).removeprefix("label"))]
            if not (found[0] in ("a", "i") and re.match(r" [\w\"'*]", text[found.end() : found.end() + 2])):
                yield Mention(*found.span(), label=label, value=values.get(label))
        elif offers_tie or re.search("[=≈]", found[0]):
            yield Mention(*found.span(), value=0.5)
        else:
            yield Mention(*found.span(), fault="the reply calls a tie, which the prompt does not offer")
