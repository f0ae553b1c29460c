"""Finds the form that a prompt shows for its verdict, such as "Rating: [[5]]", so that a reply is read in that form."""

import re
from functools import lru_cache

from msgspec import Struct

from workbench.core.specs import JudgeSpec
from workbench.core.verdicts import Mode
from workbench.judges import templates
from workbench.judges.replies.mentions import Mention, mentions
from workbench.judges.scales import instructions

_WINDOW = 120
_VERDICT_WORD = re.compile(r"score|rating|grade|verdict|winner|label|letter|integer|number|\d ?(?:-|to|and) ?\d", re.I)
_ASKS = re.compile(r"\b(?:format|form|end|finish|conclude|reply|respond|write|say|output|answer with)\b", re.IGNORECASE)
_FORBIDS = re.compile(r"\b(?:not|never|ignore)\b|n't\b", re.IGNORECASE)
_TAGS = re.compile(r"<([\w-]{1,40})>([^<>]{0,80})</\1>|<([\w-]{1,40})> (?:XML )?tags?")
_EXAMPLE = re.compile(
    r"\"([^\"\n{}]{3,120})\"|“([^”\n{}]{3,120})”|(?<!\w)'([^'\n{}]{3,120})'(?!\w)|`([^`\n{}]{3,120})`"
)
_BLANK = re.compile(
    r"(?:^[ \t*#-]{0,8}|[\"'`“])([^\W\d][\w ]{0,30}?)\**:\** ?"
    r"(<[^<>\n]{1,80}>|\([^()\n]{1,80}\)|\[[^\[\]\n]{1,80}\]|\$\w+|[XN]\b)",
    re.MULTILINE,
)


class Format(Struct, frozen=True):
    """Patterns for what stands just before and just after a verdict."""

    before: str
    after: str = ""

    def fits(self, text: str, mention: Mention) -> bool:
        before, after = text[max(0, mention.start - _WINDOW) : mention.start], text[mention.end : mention.end + _WINDOW]
        return bool(re.search(rf"{self.before}\Z", before, re.I) and re.match(self.after, after, re.I))


def format_of(spec: JudgeSpec) -> Format | None:
    """Returns the form that the prompt shows, unless it shows none or several."""
    return _format(instructions(spec), spec.mode, spec.scale, spec.labels)


@lru_cache(maxsize=64)
def _format(
    prompt: str, mode: Mode | None, scale: tuple[float, float] | None, labels: tuple[str, ...]
) -> Format | None:
    spec = JudgeSpec(
        mode=mode, scale=scale, labels=labels, label_values=() if mode == "absolute" else (0,) * len(labels)
    )
    if any(not templates.has_placeholder(inside) for inside in re.findall(r"\[\[([^\[\]\n]{1,60})\]\]", prompt)):
        return Format(r"\[\[[\s*]*", r"[\s*]*\]\]")
    if "[RESULT]" in prompt:
        return Format(r"\[RESULT\][\s:*(]*")
    for found in (_tags(spec, prompt), _blanks(prompt), _sentences(spec, prompt)):
        if found:
            return found.pop() if len(found) == 1 else None
    return None


def _tags(spec: JudgeSpec, prompt: str) -> set[Format]:
    """Returns the formats of a prompt that asks for tags: <score>1 to 5</score>, or "in <score> tags"."""
    names = [
        paired or named
        for paired, inside, named in _TAGS.findall(prompt)
        if not templates.has_placeholder(inside)
        and (_VERDICT_WORD.search(f"{paired}{named} {inside}") or next(mentions(spec, inside), None))
    ]
    return {Format(rf"<{name}>\s*", rf"\s*</{name}>") for name in names}


def _blanks(prompt: str) -> set[Format]:
    """Returns the formats of headings with a blank to fill in: "Total rating: (your rating)", "GRADE: $LETTER"."""
    return {
        Format(rf"(?:^|[^\w ]) *{_loosely(heading.casefold())}\W*:[\s*_`\[(]*")
        for heading, blank in _BLANK.findall(prompt)
        if _VERDICT_WORD.search(f"{heading} {blank}") and not re.search("reason|explanation|rationale", blank, re.I)
    }


def _sentences(spec: JudgeSpec, prompt: str) -> set[Format]:
    """Finds the fullest quoted example that the prompt asks for, as in: end with "Therefore, Output (a) is better."."""
    examples = []
    for found in _EXAMPLE.finditer(prompt):
        lead = re.split(r"\n|\w[.!?] ", prompt[max(0, found.start() - 2 * _WINDOW) : found.start()])[-1]
        example = found[found.lastindex or 0]
        named = list(mentions(spec, example))
        if len(named) == 1 and _ASKS.search(lead) and not _FORBIDS.search(lead):
            before, after = example[: named[0].start], example[named[0].end :].rstrip(". ")
            if ":" in before or len(re.findall(r"\w+", f"{before} {after}")) > 2:
                examples.append((len(before + after), Format(_loosely(before), _loosely(after))))
    longest = max((length for length, _ in examples), default=0)
    return {shown for length, shown in examples if length == longest}


def _loosely(words: str) -> str:
    """Returns a pattern for the words with any spacing and emphasis."""
    gap = r"[\s*_]*+"
    return gap + "".join(re.escape(piece) + gap for piece in re.findall(r"[^\W_]+|[^\s*_]", words))
