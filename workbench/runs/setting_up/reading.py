"""Suggests how to read a judge's replies: its scale, its labels, and the keys of its JSON that hold the score."""

import json
import math
import re
from collections.abc import Iterator, Sequence
from typing import Any

from workbench.core.nesting import Steps, leaves
from workbench.core.specs import JudgeSpec
from workbench.core.text import folded, one_line
from workbench.core.verdicts import JudgeInfo, Verdict
from workbench.judges.criteria import DEEPEST, criterion_names
from workbench.judges.replies import fields, read_reply
from workbench.judges.suggestion import Suggestion
from workbench.measure.desirable import by_desirability
from workbench.measure.ratings import Scale

TOPIC = "reading"

_SCALES = ((0, 1), (-1, 1), (1, 5), (0, 5), (1, 10), (0, 10), (0, 100))
_FILLED = 0.6  # of a common scale: if the best trial score lies below this, the scale is taken to be another
_TOTALS = ("final_score", "overall_score", "overall", "total", "score", "reward", "rating", "grade", "value")
_VERDICTS = ("pass", "passed", "verdict", "label", "flagged", "correct")
_NO_SCORE = re.compile(r"(^|_)(tokens?|id|ms|seconds|latency|cost|time|confidence|length|count|words)(_|$)")
_LABEL = re.compile(r"[^\W\d][\w-]{0,19}(?: [\w-]{1,19})?")
_ANY_SCORE = JudgeSpec(mode="absolute", scale=(0, 100), labels=tuple(map(str, range(101))))
_MOST_LABELS = 4
_MOST_OFFERED = 6


def reading_suggestions(verdicts: Sequence[Verdict], judge: JudgeInfo) -> list[Suggestion]:
    """Returns ways to read these verdicts, the likeliest first. A judge that is read well gets none."""
    answered = [verdict for verdict in verdicts if verdict.status == "ok" or verdict.reply is not None]
    all_are_read = all(verdict.status == "ok" for verdict in answered)
    lacks_scale = judge.kind == "function" and judge.scale is None
    if judge.mode == "pairwise" or not answered or (all_are_read and not lacks_scale):
        return []
    returned = [verdict.value if all_are_read else _returned(verdict) for verdict in answered]
    objects = [value for value in returned if isinstance(value, dict)]
    if objects:
        found = list(_for_objects(objects, judge.scale))
    else:
        found = list(_for_values([value for value in returned if value is not None], judge.scale, {}, ""))
    if judge.mode == "label":
        return [_in_absolute_mode(suggestion) for suggestion in found[:_MOST_OFFERED]]
    return [suggestion for suggestion in found if suggestion.keys != {"scale": judge.scale}][:_MOST_OFFERED]


def scale_of(values: Sequence[float], stated: Scale | None = None) -> Scale:
    """Returns the stated scale if it holds the scores, else a common one that they nearly fill, else their range."""
    lowest, highest = min(values), max(values)
    if stated and stated[0] <= lowest and highest <= stated[1] and not isinstance(lowest, bool):
        return stated
    for low, high in _SCALES:
        if low <= lowest and highest <= high:
            is_filled = highest >= low + _FILLED * (high - low)
            if is_filled or high == 1 or lowest == highest:
                return low, high
            break
    low = min(0, math.floor(lowest))
    return low, max(math.ceil(highest), low + 1)


def _returned(verdict: Verdict) -> Any:
    """Returns the JSON object, number, boolean or word that a verdict was read from."""
    reply = (verdict.reply or "").strip()
    document = next(fields.documents(reply), None)
    if document and (verdict.status != "ok" or document.start == 0):
        return document.content
    if verdict.status == "ok":
        return verdict.label or verdict.value
    try:
        return json.loads(reply)
    except (ValueError, RecursionError):
        return reply if _LABEL.fullmatch(reply) else read_reply(_ANY_SCORE, reply).value


def _for_objects(objects: Sequence[dict[str, Any]], stated: Scale | None) -> Iterator[Suggestion]:
    columns = _shared_fields(objects)
    names = criterion_names(list(columns))
    numbers = [path for path, values in columns.items() if all(map(_is_number, values))]
    truths = [path for path, values in columns.items() if all(isinstance(value, bool) for value in values)]
    totals = [path for total in _TOTALS for path in numbers if folded(names[path]) == total]
    verdicts = [path for name in _VERDICTS for path in columns if folded(names[path]) == name]
    seen = f"It returns the keys {one_line(', '.join(objects[0]), 120)}."

    def alone(paths: Sequence[Steps]) -> Iterator[Suggestion]:
        for path in paths:
            yield from _for_values(columns[path], stated, {"verdict_field": ".".join(path)}, seen)

    yield from alone(totals)
    criteria = [path for path in numbers or truths if path not in (*totals, *verdicts)]
    if len(criteria) > 1:
        low, high = scale_of([value for path in criteria for value in columns[path]], stated)
        listed = ", ".join(names[path] for path in criteria)
        keys = {"criteria": {names[path]: 1 for path in criteria}, "scale": (low, high)}
        yield Suggestion(TOPIC, f"Is its score the mean of {listed}, from {low:g} to {high:g}?", seen, keys)
    yield from alone([path for path in dict.fromkeys((*verdicts, *numbers, *truths, *columns)) if path not in totals])


def _shared_fields(objects: Sequence[dict[str, Any]]) -> dict[Steps, list[Any]]:
    """Returns the values of each field that every object has, without those that count or time the call."""
    flat = [dict(leaves(content, DEEPEST)) for content in objects]
    shared = [path for path in flat[0] if all(path in content for content in flat)]
    return {path: [content[path] for content in flat] for path in shared if not _NO_SCORE.search(folded(path[-1]))}


def _for_values(values: Sequence[Any], stated: Scale | None, keys: dict[str, Any], seen: str) -> Iterator[Suggestion]:
    """Yields the scale or the labels of these values. `keys` say where in a reply they stand."""
    field = keys.get("verdict_field")
    if values and all(_is_number(value) or isinstance(value, bool) for value in values):
        low, high = scale_of(values, stated)
        subject = f"Is {field} its score," if field else "Is its scale"
        reason = f"{seen} The trial's scores run from {min(values):g} to {max(values):g}."
        yield Suggestion(TOPIC, f"{subject} from {low:g} to {high:g}?", reason.strip(), keys | {"scale": (low, high)})
    elif all(isinstance(value, str) and _LABEL.fullmatch(value) for value in values):
        labels = by_desirability(sorted(set(values)))
        if 2 <= len(labels) <= _MOST_LABELS:
            subject = f"Is {field} its verdict, with the labels" if field else "Are its labels"
            question = f"{subject} {', '.join(labels)}, from worst to best?"
            yield Suggestion(TOPIC, question, f"{seen} The trial saw no other.".strip(), keys | {"labels": labels})


def _in_absolute_mode(suggestion: Suggestion) -> Suggestion:
    """Returns the suggestion with absolute mode added, for a judge that does not give its labelled data's labels."""
    keys = {"mode": "absolute", **suggestion.keys}
    return Suggestion(TOPIC, suggestion.question, suggestion.reason, keys)


def _is_number(value: object) -> bool:
    return isinstance(value, int | float) and not isinstance(value, bool) and abs(value) < 1e300
