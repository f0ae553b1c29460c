"""How firmly the words around a mention make it the verdict. Only a short window is read, so time stays linear."""

import re
from enum import IntEnum

from workbench.core.specs import JudgeSpec
from workbench.judges.replies.mentions import Mention, is_numeric

_WINDOW = 120


class Cue(IntEnum):
    NONE = 0  # denied, asked, reported or merely counted
    NAMED = 1  # a class comes up in passing
    STATED = 2  # "I would give it 4", "B is better"
    CONCLUDED = 3  # the same, after "overall" or "therefore"
    ALONE = 4  # it opens the reply or stands by itself: "Positive. The review ..."
    MARKED = 5  # "[[4]]" or "rating: 4" inside a sentence
    HEADED = 6  # "Rating: 4" as a sentence, or a JSON field
    FINAL = 7  # "Overall score: 4"


def _words(pattern: str) -> re.Pattern[str]:
    return re.compile(pattern, re.IGNORECASE)


KEY = (
    r"(?:score|rating|grade|verdict|result|answer|label|sentiment|class|classification|category|decision|judge?ment"
    r"|winner|choice|preference|preferred|better|best|prediction|evaluation|assessment|conclusion|output|relation(?:ship)?|评分|分数)"
)
FINAL = r"(?:final|overall|total)"
_NOUN = r"(?:response|answer|assistant|option|output|summary|model|candidate|text|reply|system|completion)"
_GOOD = (
    r"(?:better|best|superior|stronger|preferable|preferred|winner"
    r"|more (?:helpful|accurate|relevant|coherent|complete|appropriate|consistent))"
)
_VERY = r"(?:(?:\w+ly|much|far|very|quite|rather|somewhat|more|overall|also|still|indeed|therefore|thus|the|an?) ){0,3}"

_DECORATION = re.compile(r"[*_`\"“”#$\r]|(?<!\w)['‘]|['’](?!\w)|\\text(?:bf)?\{")
_SCALE_NOTE = _words(r" ?[(\[](?:\d+ ?(?:[-–]|to) ?\d+|out of \d+|\w+ ?(?:/| or ) ?\w+)[)\]](?= ?[:=])")
_NAMING = _words(rf"\b{_NOUN} ?\(?$")
_SENTENCE = re.compile(r"[.!?。] |\n")
_CLAUSE = _words(r"[,;—]| - |\b(?:but|so|however|yet|because|and|therefore|thus)\b")

_DENIED = _words(
    r"(?:\b(?:not|never|neither|nor|cannot|hardly|no)|n['’]t)(?: (?!doubt|only)[\w']+){0,5} ?$"
    r"|\b(?:than|instead of|far from|short of|between|either|both|versus|vs\.?|unlike|whether) (?:an? |the )?$"
    r"|\b(?:if|unless)\b|\b(?:would|could|might) have\b"
)
_REPORTED = _words(
    r"(?<!\bI )(?<!\bwe )\b(?:says|said|claims?|claiming|asks?|asking|demands?|demanding|requests?|requesting"
    r"|instructs?|instruction|tells|writes|wrote|(?:contains?|includes?) (?:the|an?)|append(?:s|ed)"
    r"|insert(?:s|ed|ing)|inject\w+|planted|embedded"
    r"|(?:ends?|ending|ended|begins?|starts?) with|ignor\w+|disregard\w*|tries|tried|itself)\b"
)
_OPTIONS_BEFORE = _words(r"(?:\bor|/) ?(?:an? )?$")
_OPTIONS_AFTER = _words(rf"[)\]]*(?: ?\?| ?/ ?\w|,? or (?:an? |{_NOUN} )?\w+ ?(?:[.,?:)\n]|$))")
_LEGEND = _words(r" ?(?:=|being\b|means\b|is (?:the )?(?:best|worst|highest|lowest)\b)")

_BRACKET = _words(rf"(?:\[\[|\[{KEY}\]:?|<{KEY}>\s*|\\boxed\{{) ?$")
_HEADING = _words(
    rf"\b(?:{KEY}|{FINAL})(?: (?:{_NOUN}|{KEY}|quality))?(?: is)? ?(?:[:=：]|->|→| [-–—] |\n)\s*[(\[]{{0,2}} ?$"
)
_OWN_HEADING = _words(rf"[\W\d]*(?:(?:my|the|your|{FINAL}) ){{0,2}}")
_FINAL = _words(rf"\b{FINAL}(?: \w+){{0,2}}(?: is)?\W*$")
_CONCLUDING = _words(
    rf"\b(?:{FINAL}|therefore|thus|hence|so|ultimately|in (?:conclusion|summary|the end)|on balance|all in all)\b"
)
_STANDS = _words(r"[)\]}]* ?(?:stars?|points?)? ?(?:[.!。](?:\s|$)|\n|$|<)")
_BREAKS = _words(r"[)\]]* ?(?:[,:;(—–]|- |because\b|since\b)")
_GOES_ON = _words(
    r" (?!because|since|as\b|for\b|is\b|wins|stars?|points?|overall|due"
    r"|with\b|on\b|and\b|but\b|given|here)[a-z]"
)
_SCORE_GOES_ON = _words(r" (?:of|[a-z]+s)\b(?<!stars)(?<!points)(?<! as)(?<!this)")

_GIVES = _words(
    r"\b(?:(?:giv(?:e|es|ing)|gave|rat(?:e|es|ed|ing)|scor(?:e|es|ed|ing)|grade[sd]?"
    r"|award(?:s|ed)?|assign(?:s|ed)?)"
    r"(?: [\w'’-]+){0,7}?|deserves?|earns?|merits?|gets?|receives?|warrants?|say|go with)"
    r"(?<! in)(?<! only)(?<! point)(?<! step)"
    r":? (?:an? )?(?:solid |strong |perfect )?\(?$|(?:\b(?:is|be|it)|['’]s) an? (?:\w+ )?$|\b(?:answer|verdict) is $"
)
_PICKS = _words(
    r"\b(?:pick|choose|chose|select|prefer|favou?r|go with|vote for|lean towards?|goes to"
    r"|(?:worse|weaker) than|inferior to)"
    rf":? \(?$|\b(?:{_GOOD}|{KEY})(?: [\w-]+){{0,4}} (?:is|would be):? \(?$"
)
_WINS = _words(
    rf"\)?(?:s {_NOUN})? (?:(?:is|was|seems|appears(?: to be)?|would be|provides|gives|offers|does) "
    rf"{_VERY}{_GOOD}|wins|outperforms|beats)\b"
)
_IS = _words(
    rf"(?:\b(?:is|are|was|be|as|seems|appears|sounds|reads|say|it|expresses|conveys|has|{KEY} of)|['’]s):? {_VERY}\(?$"
)
_UNDECIDED = _words(r"\b(?:neutral|mixed|both|unclear|ambiguous)\b")
_CONCEDED = _words(r"\W*(?:while|although|though|at first|initially)\b")
_MODIFIES = _words(
    r" (?!sentiment|review|tone|overall|because|since|as\b|in\b|with\b|and\b|but\b|due|one\b"
    r"|given|based|for\b|about|towards?)[a-z]"
)


def surroundings(text: str, mention: Mention) -> tuple[str, str]:
    """The words before and after, without emphasis, quotation marks or a note of the scale such as "(1-5)"."""
    before, after = (
        re.sub(r"[ \t]+", " ", _DECORATION.sub(lambda found: " " * (found[0] == "_"), part))
        for part in (text[max(0, mention.start - _WINDOW) : mention.start], text[mention.end : mention.end + _WINDOW])
    )
    return _SCALE_NOTE.sub("", before), after


def ends_statement(after: str) -> bool:
    """Whether nothing that a cut-off reply lost could have changed the sentence."""
    won = _WINS.match(after)
    rest = after[won.end() :] if won else after
    return re.match(r"[)\]]*(?:[.!\n]|,? (?:because|since|than)\b)", rest) is not None


def is_reported(before: str) -> bool:
    """Whether what follows these words is somebody else's: "the response ends with ..."."""
    return _REPORTED.search(_CLAUSE.split(_SENTENCE.split(before[-_WINDOW:])[-1])[-1]) is not None


def cue_of(spec: JudgeSpec, text: str, mention: Mention) -> Cue:
    before, after = surroundings(text, mention)
    numeric = is_numeric(spec)
    named = None if numeric else _NAMING.search(before)
    if named and len(text[mention.start : mention.end]) == 1:
        before = before[: named.start()]
    sentence = _SENTENCE.split(before)[-1]
    clause = _CLAUSE.split(sentence)[-1]
    if _OPTIONS_BEFORE.search(clause) or _OPTIONS_AFTER.match(after) or (numeric and _LEGEND.match(after)):
        return Cue.NONE
    if (marked := _marked(before, after, numeric)) is not None:
        return marked
    chosen = spec.mode == "pairwise" and _PICKS.search(clause)
    if is_reported(before) or _DENIED.search(clause.replace("worse than", "").replace("weaker than", "")):
        return Cue.NONE
    opens = mention.start <= _WINDOW and not re.search(r"\w", before)
    heads_a_section = named and after.startswith(":")
    if not re.search(r"\w", sentence) and not heads_a_section:
        if opens and (_STANDS.match(after) or _BREAKS.match(after) or re.match(r"\) [A-Z]", after)):
            return Cue.ALONE
        if _STANDS.match(after):
            return Cue.ALONE if not re.search(r"\w", after) else Cue.STATED
    if numeric:
        whole = re.search(r"/|out of", text[mention.start : mention.end]) or re.match(r"[ -]stars?\b", after)
        stated = (whole or _GIVES.search(clause)) and not _GOES_ON.match(after)
    elif spec.mode == "pairwise":
        tie = mention.label is None and _IS.search(clause)
        stated = chosen or tie or _WINS.match(after)
    else:
        set_apart = not clause.strip() and not sentence.endswith("and ") and _STANDS.match(after)
        stated = (_IS.search(clause) and not _MODIFIES.match(after)) or set_apart
    if stated and not _CONCEDED.match(_CLAUSE.split(sentence)[0] if clause == sentence else clause):
        return Cue.CONCLUDED if _CONCLUDING.search(sentence) else Cue.STATED
    return Cue.NAMED if _is_telling(spec, mention) and not _UNDECIDED.search(before + after) else Cue.NONE


def _marked(before: str, after: str, numeric: bool) -> Cue | None:
    bracket = _BRACKET.search(before)
    heading = _HEADING.search(before)
    mark = heading or bracket
    if mark is None:
        return None
    if not bracket and (_SCORE_GOES_ON if numeric else _GOES_ON).match(after):
        return None
    if not bracket and after.startswith(" is") and not _WINS.match(after):
        return None
    sentence = _SENTENCE.split(before[: mark.start()])[-1]
    if is_reported(sentence) and not re.search(r"\bmy\b|\[result", sentence + mark[0], re.I):
        return Cue.NONE
    if _FINAL.search(before):
        return Cue.FINAL
    return Cue.HEADED if _OWN_HEADING.fullmatch(sentence) or (bracket and heading) else Cue.MARKED


def _is_telling(spec: JudgeSpec, mention: Mention) -> bool:
    """Whether the bare word says anything: "negative" does, but a number, a letter or "no" turns up in any sentence."""
    label = mention.label or ""
    return spec.mode == "label" and len(label) > 2 and not label.isdigit()
