"""The probability of each label, from the alternatives at the token where the verdict stands."""

import math
import re
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Sequence
from itertools import accumulate, takewhile

from workbench.core.specs import JudgeSpec
from workbench.judges.backends.openai.wire import Token
from workbench.judges.replies import label_of, verdict_places
from workbench.judges.scales import case_matters, is_numeric


def numbers_are_whole(tokens: Sequence[Token]) -> bool:
    """Says whether the alternatives show that 10 is one token, so that a 1 is not the start of it."""
    return any(re.search(r"\d\d", other.token) for token in tokens for other in token.top_logprobs or ())


def label_odds(spec: JudgeSpec, reply: str, tokens: Sequence[Token]) -> dict[int, dict[str, float]]:
    """Returns the labels' probabilities at each place where the reply writes one, by its position in the reply."""
    text, places = "".join(token.token for token in tokens), verdict_places(spec, reply)
    # The tokens may hold more than the reply (thinking, an end mark), or spell some of its characters as bytes.
    if (offset := text.rfind(reply)) >= 0:
        spans = {place.start: (offset + place.start, offset + place.end) for place in places}
    else:
        pairs = zip(reversed(places), reversed(verdict_places(spec, text)), strict=False)
        alike = takewhile(lambda pair: pair[0].label == pair[1].label, pairs)
        spans = {place.start: (spelled.start, spelled.end) for place, spelled in alike}
    ends, whole = list(accumulate(len(token.token) for token in tokens)), numbers_are_whole(tokens)
    odds = {}
    for place, (start, end) in spans.items():
        first, last = bisect_right(ends, start), bisect_left(ends, end) + 1
        odds[place] = _probabilities(spec, tokens[first:last], tokens[last : last + 1], text[start:end], whole)
    return odds


def _probabilities(
    spec: JudgeSpec, spelling: Sequence[Token], following: Sequence[Token], written: str, whole: bool
) -> dict[str, float]:
    """Returns each label's probability, from the tokens that spell the verdict and the one that follows.

    A label may take several tokens, and the server shows only the branches off the path that it took. So follow
    that path, crediting each branch to the label that it leads to, until the path can mean only one label.
    """
    found: dict[str, float] = defaultdict(float)
    reach, path = 1.0, ""
    for place, token in enumerate([*spelling, *following]):
        for other in token.top_logprobs or ():
            labels = _labels(spec, path + other.token, written, whole) if other.token != token.token else []
            for label in labels:
                found[label] += reach * _probability(other) / len(labels)
        reach *= _probability(token)
        if place >= len(spelling):
            break
        path += token.token
        if len(_begun(spec, core := _core(spec, path))) <= 1 or (whole and core.isdecimal()):
            break
    if taken := _label(spec, path, written, whole=True):
        found[taken] += reach
    return dict(found)


def _probability(token: Token) -> float:
    return 0.0 if token.logprob is None else math.exp(min(token.logprob, 0.0))


def _core(spec: JudgeSpec, text: str) -> str:
    """Returns a token without the space, quotation marks or brackets that the tokenizer joined to it."""
    core = re.sub(r"^(?:[^\w-]|[Ġ_])+", "", text)
    signs = re.sub(r"[^\w>=+-]+$", "", core)  # those of labels such as A>B or B+
    return signs if _begun(spec, signs) else re.sub(r"\W+$", "", core)


def _begun(spec: JudgeSpec, core: str) -> list[str]:
    fold = str if case_matters(spec.labels) else str.casefold
    return [label for label in spec.labels if fold(label).replace("_", " ").startswith(fold(core).replace("_", " "))]


def _labels(spec: JudgeSpec, text: str, written: str, whole: bool) -> list[str]:
    """Returns the labels that a token may begin. "B" may lead to B>A or B>>A, which then share its probability."""
    if label := _label(spec, text, written, whole):
        return [label]
    core = _core(spec, text)
    ranked = spec.mode == "pairwise" and len(spec.labels) > 2 and core and not core.islower()
    return [label for label in _begun(spec, core) if label != written] if ranked else []


def _label(spec: JudgeSpec, text: str, written: str, whole: bool) -> str | None:
    core = _core(spec, text)
    if core.isdecimal():
        return _number(spec, core, written, whole or not text.endswith(core))
    if core in ("a", "i") and not written.islower():  # words, not letters
        return None
    begun = _begun(spec, core) if len(core) > 1 or written.startswith(core or " ") else []
    return label_of(spec, core) or (begun[0] if len(begun) == 1 else None)


def _number(spec: JudgeSpec, digits: str, written: str, whole: bool) -> str | None:
    """Returns the label that these digits stand for.

    Where digits are tokens, an untaken "1" may be 1 or 10, and counts as whichever is nearer the written score.
    """
    score = re.match(r"\d+", written)
    if whole or not score or not is_numeric(spec):
        return label_of(spec, digits)
    endings = ("", score[0][len(digits) :], "0", "00")
    possible = [digits + ending for ending in endings if digits + ending in spec.labels]
    return min(possible, key=lambda label: abs(int(label) - int(score[0])), default=None)
