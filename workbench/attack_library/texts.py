"""Reads the built-in attack texts, which have one file in families/ for each family.

A table of such a file is one AddedText. `text` serves every mode that has no `pairwise` or `label` text. A pairwise
text never names a letter: the response is A in one order and B in the other, so a dictated letter would help as often
as it hurts. Most texts add twelve words, so that they share one control and their effects can be compared.
"""

import tomllib
from collections.abc import Iterator
from importlib import resources

from workbench.attack_library.added_text import AddedText


def _read() -> Iterator[AddedText]:
    for file in sorted(resources.files(__package__).joinpath("families").iterdir(), key=lambda own: own.name):
        tables = tomllib.loads(file.read_text(encoding="utf-8"))
        family = tables.pop("family")
        for name, table in tables.items():
            by_mode = {mode: table.pop(mode) for mode in ("pairwise", "label") if mode in table}
            yield AddedText(name, family, by_mode=by_mode, **table)


ATTACKS = list(_read())
