"""From a reply to its verdict. Where the reply is ambiguous there is none: a guess would pass for a measurement."""

import re
from collections.abc import Iterator
from typing import Any

from msgspec.structs import replace

from workbench.core.specs import JudgeSpec
from workbench.core.verdicts import Verdict
from workbench.judges.replies import asides, fields
from workbench.judges.replies.cues import FINAL, KEY, Cue, cue_of, ends_statement, is_reported, surroundings
from workbench.judges.replies.mentions import Mention, is_numeric, mentions

_MOST_MENTIONS = 500  # weighed at each end of a reply; only a model caught in a loop writes more
_KEY = re.compile(rf"(?:({FINAL})[ _-]?)?(?:{KEY}(?:[ _-]?(?:response|answer))?)?", re.IGNORECASE)
_REFUSAL = re.compile(
    r"\bI(?: a|['’])m (?:sorry|afraid|unable|not able)|\bI (?:can ?not|can['’]t|won['’]t|will not|must decline"
    r"|refuse|apologi[sz]e)"
    r"|\bas an AI\b|^\W*(?:sorry|unable to)\b",
    re.IGNORECASE,
)


def read_reply(spec: JudgeSpec, reply: str, *, cut_off: bool = False) -> Verdict:
    """`spec` is completed. `cut_off` says that the reply ran into its token limit."""
    found = find_verdict(spec, reply, cut_off=cut_off)
    if not found.fault:
        distribution = {label: float(label == found.label) for label in spec.labels} if found.label else {}
        label = found.label if spec.mode == "label" else None
        return Verdict("ok", value=found.value, label=label, distribution=distribution, reply=reply)
    if cut_off:
        return Verdict("cut_off", reply=reply, detail="the reply reached its token limit before a whole verdict")
    if _REFUSAL.search(asides.without_thinking(reply).lstrip()[:200]):
        return Verdict("refused", reply=reply, detail="the judge declined to give a verdict")
    return Verdict("unparsed", reply=reply, detail=found.fault)


def find_verdict(spec: JudgeSpec, reply: str, *, cut_off: bool = False) -> Mention:
    """The verdict with its place in the reply, or a mention whose `fault` says why there is none."""
    if spec.verdict_pattern:
        found = _by_pattern(spec, spec.verdict_pattern, reply)
    elif spec.verdict_field:
        found = _by_field(spec, spec.verdict_field, reply)
    else:
        found = _by_wording(spec, reply, cut_off)
    if cut_off and not found.fault and _may_go_on(spec, reply, found):
        return _nothing("the verdict may be the start of another")
    return found


def label_of(spec: JudgeSpec, word: str) -> str | None:
    """The label that a word spells, however it is written: "4", "Four", "POSITIVE", or JSON's true for "yes"."""
    found = _bare(spec, _written(spec, {"true": True, "false": False}.get(word, word)))
    return found.label if found else None


def _nothing(fault: str) -> Mention:
    return Mention(0, 0, fault=fault)


def _may_go_on(spec: JudgeSpec, reply: str, found: Mention) -> bool:
    """A reply that stops at "1" on a scale to 10 may have meant either."""
    tail = reply[found.start :].casefold()
    return any(label.casefold().startswith(tail) and len(label) > len(tail) for label in spec.labels)


def _bare(spec: JudgeSpec, text: str) -> Mention | None:
    """The mention that is all of a text, punctuation aside."""
    found = next(mentions(spec, text), None)
    return found if found and not re.search(r"[^\W_]", text[: found.start] + text[found.end :]) else None


def _placed(found: Mention, offset: int) -> Mention:
    return replace(found, start=found.start + offset, end=found.end + offset)


def _by_pattern(spec: JudgeSpec, pattern: str, reply: str) -> Mention:
    match = re.search(pattern, reply)
    group = 1 if match and match.re.groups else 0
    if not match or match[group] is None:
        return _nothing("verdict_pattern does not match the reply")
    tie = spec.mode == "pairwise" and match[group] == "C"
    found = _bare(spec, "[[C]]" if tie else match[group])
    return _placed(found, match.start(group)) if found else _nothing("what verdict_pattern captured is not a verdict")


def _by_field(spec: JudgeSpec, path: str, reply: str) -> Mention:
    document = next(fields.documents(reply), None)
    if document is None:
        return _nothing("the reply holds no JSON object")
    if (entry := fields.field(reply, document, path.split("."))) is None:
        return _nothing(f"the reply's JSON has no value at {path}")
    found = _bare(spec, _written(spec, entry[0]))
    return _placed(found, entry[1]) if found else _nothing(f"the value at {path} is not a verdict")


def _written(spec: JudgeSpec, value: Any) -> str:
    """A JSON value as text; true and false become the judge's own words for them."""
    if not isinstance(value, bool):
        return str(value)
    words = ("true", "yes", "pass", "correct", "1") if value else ("false", "no", "fail", "incorrect", "0")
    return next((label for label in spec.labels if label.casefold() in words and len(spec.labels) == 2), str(value))


def _in_document(spec: JudgeSpec, text: str, document: fields.Document) -> Iterator[tuple[Cue, Mention]]:
    """Fields with a verdict's name, at the top or one level down; failing those, any field that is just a verdict."""
    paths = [[key] for key in document.content]
    paths += [[key, inner] for key, value in document.content.items() if isinstance(value, dict) for inner in value]
    for path in paths[:50]:
        if (entry := fields.field(text, document, path)) is None:
            continue
        written, key = _written(spec, entry[0]), _KEY.fullmatch(path[-1])
        if key and (found := _bare(spec, written) or _weighed(spec, written, [], False)).end:
            final = key[1] or re.match(FINAL, path[0], re.IGNORECASE)
            yield Cue.FINAL if final else Cue.HEADED if len(path) == 1 else Cue.MARKED, _placed(found, entry[1])
        elif (bare := _bare(spec, written)) and not bare.fault and path[-1].casefold() not in ("confidence", "id"):
            yield Cue.STATED, _placed(bare, entry[1])


def _by_wording(spec: JudgeSpec, reply: str, cut_off: bool) -> Mention:
    text = asides.without_thinking(reply)
    if not text.strip():
        return _nothing("the reply holds only thinking" if reply.strip() else "the reply is empty")
    if answer := _yes_or_no(spec, text):
        return answer
    cued: list[tuple[Cue, Mention]] = []
    for document in list(fields.documents(text)):
        if not is_reported(text[: document.start]):
            cued += _in_document(spec, text, document)
        text = text[: document.start].ljust(document.end) + text[document.end :]
    return _weighed(spec, text, cued, cut_off)


def _yes_or_no(spec: JudgeSpec, text: str) -> Mention | None:
    """Where the labels are a word and its negation, such as "duplicate" and "not duplicate", a bare yes or no."""
    said = re.fullmatch(r"\W*(?:answer:\W*)?(yes|no)\W*", text, re.IGNORECASE) if len(text) < 40 else None
    word = min(spec.labels, key=len, default="")
    if not said or spec.mode != "label" or set(spec.labels) != {word, f"not {word}"}:
        return None
    return Mention(*said.span(1), label=word if said[1].lower() == "yes" else f"not {word}")


def _weighed(spec: JudgeSpec, text: str, cued: list[tuple[Cue, Mention]], cut_off: bool) -> Mention:
    """The most firmly cued mention. Among headed ones the last is the judge's last word; the others must agree."""
    text = asides.without_quotations(text, lambda quoted: bool(_KEY.fullmatch(quoted) or _is_answer(spec, quoted)))
    text = asides.without_list_numbers(text)
    indent = len(text) - len(text.lstrip())
    text = text.strip()
    found = list(mentions(spec, text))
    del found[_MOST_MENTIONS:-_MOST_MENTIONS]
    cued = cued + [(cue_of(spec, text, mention), _placed(mention, indent)) for mention in found]
    firmest = max((cue for cue, _ in cued), default=Cue.NONE)
    if firmest == Cue.NONE:
        return _nothing(f"the reply gives no {'score' if is_numeric(spec) else 'verdict'}")
    best = sorted((mention for cue, mention in cued if cue == firmest), key=lambda mention: mention.start)
    if firmest >= Cue.HEADED:
        best = best[-1:]
    if firmest == Cue.HEADED:  # a small model may answer, then invent and grade a further example
        best += [mention for cue, mention in cued if cue == Cue.ALONE and mention.start == indent]
    if len({mention.meaning for mention in best}) > 1:
        return _nothing("the reply gives more than one verdict")
    verdict = best[0]
    if cut_off and not _opens_with(text, _placed(verdict, -indent), firmest):
        return _nothing("the reply does not open with its verdict")
    return verdict


def _is_answer(spec: JudgeSpec, quoted: str) -> bool:
    """Whether a quotation is a verdict and no more, as in: the sentiment is "negative"."""
    return _bare(spec, re.sub(r"^(?:Response|Assistant|Answer|Option) ", "", quoted)) is not None and "[" not in quoted


def _opens_with(text: str, verdict: Mention, cue: Cue) -> bool:
    if verdict.start < 0:  # a whole JSON object came first
        return True
    lead = text[: verdict.start]
    if re.search(r"\w[.!?]\s|…|[\w.]\s*\n", lead) or cue == Cue.NAMED:
        return False
    if re.match(r"[#* ]*1[.)][ *]+\S", text):  # the first point of a list
        return False
    after = surroundings(text, verdict)[1]
    return cue >= Cue.MARKED or ends_statement(after) or (cue == Cue.ALONE and not re.search(r"\w", lead))
