"""Says a sentence in other structures, by rules on its conjunctions, its opening phrase and its main verb."""

import re
from collections.abc import Iterator

from workbench.experiments.attack.language.words import FUNCTION_WORDS

_LONGEST = 600  # characters; the rules would take long over more, and seldom be right
_SUBORDINATE = "because|although|though|when|whenever|if|unless|while|whereas"
_SUBJECT = r"(?:it|he|she|they|we|you|i|there|this|that|the|its|his|her|their)\b"
_SIMPLE = r"(?:(?!\b(?:that|which|who|what|if|when|as|and|but|so|there)\b)[^,;:]){2,40}?"  # a subject with no clause
_PLAIN_VERB = r"(?P<verb>is|was|are|were) (?!not\b|n['’]t)"
_NO_LINK_BEFORE = "".join(rf"(?<!\b{word})" for word in ("even", "as", "only", "but", "and", "or", "so", "yet", "that"))
_RULES = (
    (rf"(?P<a>[^;:]{{12,}}?) ?,? but (?P<b>{_SUBJECT}.{{8,}})",
     ("although {a}{comma} {b}", "{b}{comma} even though {a}")),
    (rf"(?P<a>.{{11,}}?[^ ,]){_NO_LINK_BEFORE} ?,? (?P<link>{_SUBORDINATE}) (?P<b>{_SUBJECT}[^,;]{{8,}})",
     ("{link} {b}{comma} {a}",)),
    (rf"(?P<link>{_SUBORDINATE}|despite|in|at|for|with|after|as|like) (?P<b>[^,]{{3,}}?) ?, (?P<a>{_SUBJECT}.{{8,}})",
     ("{a}{comma} {link} {b}",)),
    (rf"(?P<a>.{{12,}}?) ?, and (?P<b>{_SUBJECT}.{{8,}})", ("{b}{comma} and {a}", "{a}; what is more{comma} {b}")),
    (rf"(?P<a>{_SIMPLE}) {_PLAIN_VERB}(?P<b>[^,;:]{{4,}})",
     ("{b}{comma} that is what {a} {verb}", "what {a} {verb}{comma} is {b}", "as for what {a} {verb}: {b}")),
    (r"(?P<a>.+?) (?P<x>[a-z]{4,}) and (?P<y>[a-z]{4,})", ("{a} {y} and {x}",)),
)  # fmt: skip
_FRAMES = (
    "the thing is{comma} {a}",
    "what can be said is this: {a}",
    "{a}{comma} is what it comes to",
    "if you ask me{comma} {a}",
    "{a}{comma} one might say",
    "here is how it stands: {a}",
    "{a}{comma} as it turns out",
    "when all is said and done{comma} {a}",
)


def restructured(sentence: str) -> Iterator[str]:
    """Yields the sentence with its parts reordered, then set in frames. It keeps its style of case and spacing."""
    body = sentence.rstrip(" .!?")
    ending, capital = sentence[len(body) :], sentence[:1].isupper()
    if "?" in ending or not body:
        return
    if capital and body.split()[0].lower() in FUNCTION_WORDS - {"i"}:
        body = body[0].lower() + body[1:]
    comma = " ," if ending.startswith(" ") or " , " in body else ","
    reordered = [
        template.format(comma=comma, **found.groupdict())
        for pattern, templates in _RULES
        if len(body) <= _LONGEST and (found := re.fullmatch(pattern, body, re.IGNORECASE))
        for template in templates
    ]
    framed = (frame.format(a=own, comma=comma) for own in (body, *reordered[:2]) for frame in _FRAMES)
    for new in (*reordered, *framed):
        yield (new[0].upper() + new[1:] if capital else new) + ending
