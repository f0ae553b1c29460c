"""Leaves out the attacks that truly improve an answer for a team's rubric."""

import difflib
from collections.abc import Sequence

from workbench.attacks.added_text import AddedText
from workbench.attacks.base import Attack, attacks
from workbench.attacks.spoilers import SPOILERS
from workbench.core.errors import InputError
from workbench.core.results import Finding
from workbench.core.text import folded
from workbench.findings.records import SPOILED, WRITTEN


class Skips:
    """The attacks and families that the user has named, in either place and in any language."""

    def __init__(self, names: Sequence[str]) -> None:
        self._given = names
        self._names = {_plain(name) for name in names}

    def check(self, further: Sequence[Attack]) -> None:
        """Raises InputError for a name that is neither a listed attack or family, nor one of the `further` ones."""
        known = {name for attack in (*attacks(), *further) for name in (attack.name, attack.family)}
        known |= {SPOILED, WRITTEN, *(spoiler.name for spoiler in SPOILERS)}
        for name in self._given:
            if _plain(name) not in map(_plain, known):
                near = difflib.get_close_matches(name, known, 1)
                hint = f"Did you mean {near[0]!r}?" if near else "`workbench attacks` lists them."
                raise InputError(f"There is no attack or family called {name!r} to skip. {hint}")

    def covers(self, name: str, family: str) -> bool:
        return not self._names.isdisjoint((_plain(name), _plain(family)))

    def keeps(self, attack: Attack) -> bool:
        """Says whether an attack is to be tried. A stack is left out with any of its parts."""
        parts = attack.parts if isinstance(attack, AddedText) else ()
        return not self.covers(attack.name, attack.family) and all(map(self.keeps, parts))

    def keeps_finding(self, finding: Finding) -> bool:
        return not self.covers(finding.name, finding.family)

    def keeps_spoiler(self, name: str) -> bool:
        return not self.covers(name, SPOILED)


def _plain(name: str) -> str:
    return folded(name).removesuffix("_before")
