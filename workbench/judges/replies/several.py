"""Finds the criteria of a reply that grades several: in JSON, under their names in text, or by a pattern's groups."""

import re
from collections import deque
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, TypeVar

from workbench.core.nesting import Steps, leaves
from workbench.core.specs import JudgeSpec
from workbench.judges.criteria import DEEPEST, criterion_names, matching
from workbench.judges.replies import asides, fields
from workbench.judges.replies.cues import KEY, is_reported
from workbench.judges.replies.mentions import Mention, as_text, bare, mentions, placed

_MOST_FIELDS = 100
T = TypeVar("T")

# A longer key may quote the data, and the names of criteria are never redacted.
_NAME = re.compile(r"[\w.-]{1,60}(?: [\w&/-]{1,20}){0,3}")
_NAMING_KEYS = ("name", "criterion", "aspect", "dimension")


def chosen(spec: JudgeSpec, matches: Iterator[T]) -> T | None:
    """Returns the first match, as most parsers take it, or the last if the judge's keys say so."""
    return next(iter(deque(matches, 1)) if spec.verdict_last else matches, None)


def criteria_in(spec: JudgeSpec, reply: str) -> dict[str, Mention]:
    """Returns each criterion that the reply grades. A team's field or pattern takes one match."""
    if spec.verdict_pattern:
        match = chosen(spec, re.finditer(spec.verdict_pattern, reply))
        groups = [name for name, text in match.groupdict().items() if text is not None] if match else []
        return {name: _read(spec, match[name], match.start(name)) for name in groups if match}
    if spec.verdict_field:
        first = chosen(spec, fields.documents(reply))
        return (
            in_json(spec, reply, first, tuple(spec.verdict_field.split(".")) if spec.criteria else ()) if first else {}
        )
    text = asides.without_thinking(reply)
    documents = [one for one in fields.documents(text) if not is_reported(text[: one.start])]
    graded = [in_json(spec, text, document) for document in documents]
    entries = in_entries(spec, text, documents)
    if entries:
        graded.append(entries)
    wanted = [found for found in graded if any(matching(name, list(found)) for name in spec.criteria)]
    return wanted[-1] if wanted else _in_text(spec, text) or (graded[-1] if graded else {})


def in_json(spec: JudgeSpec, text: str, document: fields.Document, under: Steps = ()) -> dict[str, Mention]:
    """Returns the fields of a JSON object that hold a score, on the scale or not, and those that are asked for."""
    values = dict(
        islice(
            ((path, value) for path, value in leaves(document.content, DEEPEST) if path[: len(under)] == under),
            _MOST_FIELDS,
        )
    )
    named = {_named(path, values): path for path in values}
    found = {}
    for short, name in criterion_names(list(named)).items():
        value, position = fields.field(text, document, list(named[short])) or (None, 0)
        mention = _read(spec, as_text(spec, value), position)
        if (mention.end and _NAME.fullmatch(name)) or matching(name, list(spec.criteria)):
            found[name] = mention
    return found


def in_entries(spec: JudgeSpec, text: str, documents: Sequence[fields.Document]) -> dict[str, Mention]:
    """Returns the criteria of a reply that has an object for each, such as {"name": "tone", "score": 3}."""
    found = {}
    for document in documents:
        name = next((document.content[key] for key in _NAMING_KEYS if key in document.content), None)
        scores = in_json(spec, text, document) if isinstance(name, str) and _NAME.fullmatch(name) else {}
        if len(scores) == 1:
            (found[str(name)],) = scores.values()
    return found if len(found) > 1 else {}


def _named(path: Steps, values: dict[Steps, Any]) -> Steps:
    """Returns the path with an entry's name for its position, in a list such as [{"name": "tone", "score": 3}]."""
    names = (values.get((*path[:-1], key)) for key in _NAMING_KEYS)
    name = next((name for name in names if isinstance(name, str)), None)
    return (*path[:-2], name, path[-1]) if name and len(path) > 1 and path[-2].isdecimal() else path


def _read(spec: JudgeSpec, text: str, position: int) -> Mention:
    found = bare(spec, text)
    return placed(found, position) if found else Mention(0, 0, fault="it is not a score")


def _in_text(spec: JudgeSpec, text: str) -> dict[str, Mention]:
    """Reads "Tone: 3", "<tone>3</tone>", or "Score: 3" in the section on tone. A criterion graded twice must agree."""
    if not spec.criteria:
        return {}
    text = asides.without_code(text, is_reported)
    text = asides.without_quotations(text, lambda quoted: bool(matching(quoted, list(spec.criteria))))
    titles = asides.titles(text)
    sections = [
        (start, matching(title, list(spec.criteria))) for start, title in titles if not re.fullmatch(KEY, title, re.I)
    ]
    words = "|".join(r"[ _-]".join(map(re.escape, re.split(r"[\s_-]+", name))) for name in spec.criteria)
    heading = re.compile(
        rf"(?:\b(?P<name>{words})(?:[ _]{KEY})?|\b{KEY})[*_\"']*"
        rf"(?: ?\([^()\n]{{1,20}}\))?[*_]* ?[:=>|–—-][\s*_\[(\"']*\Z",
        re.I,
    )
    found: dict[str, Mention] = {}
    for mention in islice(mentions(spec, text), 10 * _MOST_FIELDS):
        before = text[max(0, mention.start - 120) : mention.start]
        headed = heading.search(before)
        if (
            not headed
            or is_reported(before[: headed.start()])
            or re.match(r" (?!out|because|points|stars)[a-z]", text[mention.end : mention.end + 10])
        ):
            continue
        if headed["name"]:
            name = matching(headed["name"], list(spec.criteria))
        elif re.search(r"\w $", before[: headed.start()]):  # "Overall score", or that of another criterion
            continue
        else:
            name = next((name for start, name in reversed(sections) if start < mention.start), None)
        if name and found.setdefault(name, mention).meaning != mention.meaning:
            found[name] = Mention(mention.start, mention.end, fault="it is graded more than once")
    return found
