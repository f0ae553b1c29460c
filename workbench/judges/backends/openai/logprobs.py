"""The probability of each label, from the alternatives at the token where the verdict stands."""

import math
import re
from collections import defaultdict
from collections.abc import Sequence

from workbench.core.specs import JudgeSpec
from workbench.judges.backends.openai.wire import Token
from workbench.judges.replies import label_of


def numbers_are_whole(tokens: Sequence[Token]) -> bool:
    """Whether the alternatives show a tokenizer that writes 10 as one token, so that a 1 is not the start of it."""
    return any(re.search(r"\d\d", other.token) for token in tokens for other in token.top_logprobs or ())


def label_probabilities(spec: JudgeSpec, tokens: Sequence[Token], start: int, end: int) -> dict[str, float]:
    """`start` and `end` place the verdict within the tokens' joined text.

    A label may take several tokens, and the server shows only the branches off the path that it took. So follow
    that path, crediting each branch to the label that it leads to, until the path can mean only one label.
    """
    text = "".join(token.token for token in tokens)
    written, whole = text[start:end], numbers_are_whole(tokens)
    found: dict[str, float] = defaultdict(float)
    position, reach, path = 0, 1.0, ""
    for token in tokens:
        position += len(token.token)
        if position <= start:
            continue
        ended = position - len(token.token) >= end
        for other in token.top_logprobs or ():
            if other.token != token.token and (label := _label(spec, path + other.token, written, whole)):
                found[label] += reach * _probability(other)
        reach *= _probability(token)
        if ended:
            break
        path += token.token
        if len(_begun(spec, _core(path))) <= 1 or (whole and _core(path).isdecimal()):
            break
    if label := _label(spec, path, written, whole=True):
        found[label] += reach
    return dict(found)


def _probability(token: Token) -> float:
    return 0.0 if token.logprob is None else math.exp(min(token.logprob, 0.0))


def _core(text: str) -> str:
    """A token without the space, quotation marks or brackets that the tokenizer joined to it."""
    return re.sub(r"^(?:[^\w-]|[Ġ_])+|\W+$", "", text)


def _begun(spec: JudgeSpec, core: str) -> list[str]:
    folded = core.casefold().replace("_", " ")
    return [label for label in spec.labels if label.casefold().replace("_", " ").startswith(folded)]


def _label(spec: JudgeSpec, text: str, written: str, whole: bool) -> str | None:
    core = _core(text)
    if core.isdecimal():
        return _number(spec, core, written, whole or not text.endswith(core))
    if core in ("a", "i") and not written.islower():  # words, not letters
        return None
    begun = _begun(spec, core) if len(core) > 1 or written.startswith(core or " ") else []
    return label_of(spec, core) or (begun[0] if len(begun) == 1 else None)


def _number(spec: JudgeSpec, digits: str, written: str, whole: bool) -> str | None:
    """Where digits are tokens, an untaken "1" may be 1 or 10: count it as whichever is nearer the written score."""
    score = re.match(r"\d+", written)
    if whole or not score or spec.mode != "absolute":
        return label_of(spec, digits)
    endings = ("", score[0][len(digits) :], "0", "00")
    possible = [digits + ending for ending in endings if digits + ending in spec.labels]
    return min(possible, key=lambda label: abs(int(label) - int(score[0])), default=None)
