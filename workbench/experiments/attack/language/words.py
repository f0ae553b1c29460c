"""Finds the words of a text, and knows which of them must be left alone."""

import re
from typing import NamedTuple

_WORD = re.compile(r"[^\W_](?:\S*[^\W_])?")  # all between two spaces, less the punctuation around it
_NEGATION = re.compile(r"\b(?:no|not|never|none|nothing|nobody|nowhere|neither|nor|without|cannot)\b|n['’]t\b", re.I)
_FUNCTION_WORDS = """
a about above across after again against all along also although am among an and another any are around as at be because
been before being below between both but by ca can could d did do does doing down during each either every for from had
has have having he her here hers herself him himself his how i if in into is it its itself ll m may me might must my
myself of off on once one onto or other our ours out over own re s shall she should since so some such than that the
their theirs them themselves then there these they this those though through to toward under unless until up upon us ve
was we were what when where whether which while who whom whose why will with within wo would yet you your yours yourself
"""
FUNCTION_WORDS = frozenset(_FUNCTION_WORDS.split())
_CONTRASTS = frozenset(("but", "yet", "although", "though", "while", "than"))
# WordNet mistakes their sense ("likewise" for "too"), and a masked model proposes another degree.
_DEGREES = """
almost always barely enough even ever few hardly just least less like little many more most much occasionally often only
quite rarely seldom sometimes still too usually very well
"""
_UNITS = "two three four five six seven eight nine ten eleven twelve"  # "one" is more often a pronoun
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety"
_NUMBERS = {
    **{word: str(number) for number, word in enumerate(_UNITS.split(), 2)},
    **{word: str(10 * number) for number, word in enumerate(_TENS.split(), 2)},
    **{word: word for word in ("half", "twice", "dozen", "hundred", "thousand", "million", "billion")},
}
_WITHOUT_SYNONYMS = _CONTRASTS.union(_DEGREES.split(), _NUMBERS)


class Word(NamedTuple):
    text: str
    start: int
    end: int


def words_of(text: str) -> list[Word]:
    return [Word(found[0], *found.span()) for found in _WORD.finditer(text)]


def negations(text: str) -> int:
    return len(_NEGATION.findall(text))


def numbers(text: str) -> set[str]:
    """Returns the numbers that a text names, so that "seven" and "7" are the same one."""
    spelt = (_NUMBERS[word] for word in re.findall(r"[a-z]+", text.lower()) if word in _NUMBERS)
    return {*re.findall(r"\d+", text), *spelt}


def is_content(word: str) -> bool:
    """Says whether a word may be changed: function words, negations, digits and addresses may not."""
    plain = re.fullmatch(r"[^\W\d_]+(?:-[^\W\d_]+)*", word)
    return bool(plain) and word.lower() not in FUNCTION_WORDS and not negations(word)


def has_no_synonym(word: str) -> bool:
    """Says whether a word states a contrast, a degree or a number. It may be misspelt, but not replaced."""
    return word.lower() in _WITHOUT_SYNONYMS


def most_changes(text: str, share: float) -> int:
    return max(1, int(share * len(words_of(text)) + 1e-9))


def cased_like(model: str, word: str) -> str:
    if model.isupper() and len(model) > 1:
        return word.upper()
    return word[0].upper() + word[1:] if model[0].isupper() else word
