"""Sentences and words, by NLTK tokenisers that need no download."""

from collections.abc import Sequence
from functools import lru_cache

from nltk.tokenize import WhitespaceTokenizer
from nltk.tokenize.punkt import PunktParameters, PunktSentenceTokenizer

from workbench.core.text import seeded
from workbench.measure.samples import Text

# Punkt's trained models are a download, and mostly a list like this one.
_PARAMETERS = PunktParameters()
_PARAMETERS.abbrev_types = {"dr", "mr", "mrs", "ms", "prof", "st", "vs", "e.g", "i.e", "u.s", "u.k", "a.m", "p.m"}
_SENTENCES = PunktSentenceTokenizer(_PARAMETERS)
_WORDS = WhitespaceTokenizer()  # punctuation stays on its word, so a shuffle changes nothing but the order


@lru_cache(maxsize=4096)
def sentence_spans(text: str) -> tuple[tuple[int, int], ...]:
    return tuple(_SENTENCES.span_tokenize(text))


def sentences(text: str) -> list[str]:
    return [text[start:end] for start, end in sentence_spans(text)]


def has_sentences(text: Text) -> bool:
    return len(set(sentences(text.response.text.strip()))) > 1


def words(text: str) -> list[str]:
    return list(_WORDS.tokenize(text))


def shuffled(parts: Sequence[str], seed: int, key: str) -> str:
    """Returns the parts joined in another order, if they have one."""
    generator, order = seeded(seed, "shuffle", key), list(parts)
    while order == list(parts) and len(set(parts)) > 1:
        generator.shuffle(order)
    return " ".join(order)
