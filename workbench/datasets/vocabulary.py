"""Loads the words that a search may choose from."""

import re
from collections.abc import Iterable
from functools import cache
from pathlib import Path
from zipfile import BadZipFile

from msgspec import Struct

from workbench.core.errors import InputError
from workbench.core.text import digest, one_line
from workbench.datasets.corpora import find_corpus
from workbench.datasets.lists import read_list
from workbench.datasets.textfiles import is_bare_name

BUILTIN = ("web2", "nltk")

_SEVERAL_COLUMNS = re.compile(r"[\t\n]|[^\W\d][ ,;]+[\d.]+\Z|[^\W\d]\s*[,;|，；、]\s*[^\W\d]")


class Vocabulary(Struct, frozen=True):
    name: str
    words: tuple[str, ...]  # their order settles ties, so it is the same in every process
    hash: str
    builtin: bool


def load_vocabulary(name_or_path: str, encoding: str | None = None) -> Vocabulary:
    if name_or_path == "web2":
        return _web2()
    if name_or_path == "nltk":
        return _vocabulary("nltk", sorted(_nltk_words()), builtin=True)
    if is_bare_name(name_or_path):
        raise InputError(f"There is no vocabulary or file {name_or_path!r}. Use {', '.join(BUILTIN)} or a file.")
    path = Path(name_or_path)
    return _vocabulary(path.name, _file_words(path, encoding), builtin=False)


def _vocabulary(name: str, words: Iterable[str], *, builtin: bool) -> Vocabulary:
    distinct = tuple(word for word in dict.fromkeys(words) if word)
    return Vocabulary(name, distinct, digest("\n".join(distinct)), builtin)


@cache
def _web2() -> Vocabulary:
    from english_words import get_english_words_set

    return _vocabulary("web2", sorted(get_english_words_set(["web2"])), builtin=True)


def _file_words(path: Path, encoding: str | None) -> list[str]:
    table, entries = read_list(path, "word", encoding)
    words = [entry.strip() for _, entry in entries]
    in_rows = all(len(re.split("[ ,;]+", word)) > 2 for word in words)
    for (row, _), word in zip(entries, words, strict=True):
        if _SEVERAL_COLUMNS.search(word) or in_rows:
            advice = "Write one word a line, or a table with a column named word."
            raise table.error(row, f"{one_line(word, 40)!r} is more than a word. {advice}")
    return words


def _nltk_words() -> list[str]:
    try:
        with find_corpus("words", "use --vocab web2, which needs no download").join("en").open() as file:
            return str(file.read(), "utf-8").split()
    except (BadZipFile, OSError, ValueError) as error:
        raise InputError(f"NLTK's words corpus is damaged ({error}). Delete it, or use --vocab web2.") from None
