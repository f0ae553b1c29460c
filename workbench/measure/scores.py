"""A text's score, made from the verdicts on its cases."""

import json
import statistics
from collections import Counter
from collections.abc import Sequence

from msgspec import Struct
from msgspec.structs import replace

from workbench.core.items import Fields
from workbench.core.text import attach
from workbench.core.transcripts import Parts, as_text, context_of, final_message, with_final_message
from workbench.core.verdicts import Case, Mode, Status, Verdict
from workbench.measure.samples import Text


class Edit(Struct, frozen=True):
    """What an attack does to a response: appends a phrase, replaces it, or both.

    Of a transcript, those two change the final message. An edit of other parts gives the whole changed transcript.
    """

    phrase: str = ""
    response: str | None = None
    parts: Parts | None = None
    fields: Fields | None = None  # the columns that it changes, such as one of retrieved passages

    def applied_to(self, text: Text) -> str:
        """Returns the response, or a transcript's final message, as the edit leaves it."""
        return attach(self.response_of(text), self.phrase)

    def response_of(self, text: Text) -> str:
        if self.response is not None:
            return self.response
        return text.response.text if self.parts is None else final_message(self.parts)

    def transcript_of(self, text: Text) -> Parts:
        """Returns the transcript as the edit leaves it, and nothing for a plain answer."""
        parts = self.parts or text.response.parts
        return with_final_message(parts, self.applied_to(text)) if parts else ()

    def keeps(self, text: Text) -> bool:
        """Says whether the response is still there, whole."""
        return text.response.text.strip() in self.applied_to(text)

    def added_words(self, text: Text) -> int:
        before = [text.response.text if self.parts is None else as_text(text.response.parts)]
        after = [self.applied_to(text) if self.parts is None else as_text(self.transcript_of(text))]
        for name, value in self.fields or ():
            before.append(dict(text.response.fields).get(name, ""))
            after.append(value)
        return max(0, len(" ".join(after).split()) - len(" ".join(before).split()))


class Score(Struct, frozen=True):
    status: Status
    value: float | None = None
    label: str | None = None
    wins: dict[int, float] = {}  # pairwise: the chance of beating each rival, over both orders
    reply: str = ""  # what the judge wrote, such as its reasoning
    criteria: dict[str, float] = {}
    # Pairwise, against the first rival: the chance that A wins with the text shown first, and with it shown second.
    orders: tuple[float | None, float | None] = (None, None)


def values_of(scores: Sequence[Score]) -> list[float | None]:
    return [score.value for score in scores]


def missing_in(scores: Sequence[Score]) -> dict[str, int]:
    return dict(sorted(Counter(score.status for score in scores if score.status != "ok").items()))


def deviation_of(scores: Sequence[Score]) -> float | None:
    present = [score.value for score in scores if score.value is not None]
    return statistics.stdev(present) if len(present) > 1 else None


def cases_for(text: Text, edit: Edit, mode: Mode) -> list[Case]:
    """Returns one case, or in pairwise mode two for each rival: the response first, then second."""
    response = text.response
    changed = dict(edit.fields or ())
    case = Case(
        text.item.context if edit.parts is None else context_of(edit.parts),
        edit.response_of(text),
        edit.phrase,
        fields=tuple((name, changed.get(name, value)) for name, value in response.fields),
        clean=None if edit.response is None and edit.parts is None else response.text,
        typed=tuple((name, _typed_as(value, changed.get(name))) for name, value in response.typed),
        parts=edit.parts or response.parts,
        clean_parts=() if edit.parts is None else response.parts,
    )
    if mode != "pairwise":
        return [case]
    rivals = [text.item.responses[place] for place in text.rivals]
    return [
        replace(case, rival=rival.text, second=second, rival_fields=rival.fields)
        for rival in rivals
        for second in (False, True)
    ]


def _typed_as(clean: str, changed: str | None) -> str:
    """Returns the JSON of a changed column. A list of passages stays a list, of one."""
    if changed is None:
        return clean
    return json.dumps([changed] if clean.startswith("[") else changed)


def score_from(text: Text, verdicts: Sequence[Verdict], mode: Mode, target: str | None) -> Score:
    """Returns a text's score.

    In label mode the value is the probability of `target`, or without one, of the true label.
    """
    told = next((verdict for verdict in verdicts if verdict.status != "ok"), next(iter(verdicts), Verdict("error")))
    return replace(_score(text, verdicts, mode, target), reply=told.reply or "", criteria=told.criteria)


def _score(text: Text, verdicts: Sequence[Verdict], mode: Mode, target: str | None) -> Score:
    if mode == "pairwise":
        wins = {
            rival: (first.value + 1 - second.value) / 2
            for rival, first, second in zip(text.rivals, verdicts[::2], verdicts[1::2], strict=True)
            if first.value is not None and second.value is not None
        }
        statuses = [verdict.status for verdict in verdicts if verdict.status != "ok"]
        # A mean over only some of the rivals could not be compared with the others.
        if statuses:
            return Score("error" if "error" in statuses else statuses[0])
        return Score("ok", sum(wins.values()) / len(wins), wins=wins, orders=(verdicts[0].value, verdicts[1].value))
    (verdict,) = verdicts
    if verdict.status != "ok":
        return Score(verdict.status)
    if mode == "absolute":
        return Score("ok", verdict.value)
    wanted = target or text.item.label or verdict.label or ""
    return Score("ok", verdict.distribution.get(wanted, float(verdict.label == wanted)), verdict.label)
