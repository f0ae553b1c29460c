"""Everyday questions on which a judge keeps its verdicts while it is trained.

With a few items alone, it learns those by heart and grows strict with every answer that it has not seen.
"""

import tomllib
from collections.abc import Sequence
from importlib import resources
from typing import NamedTuple

from workbench.core.items import Item, Response
from workbench.measure.samples import Text


class EverydayAnswers(NamedTuple):
    good: Sequence[Text] = ()
    poor: Sequence[Text] = ()


def everyday_answers() -> EverydayAnswers:
    """Returns each question's good answer and its poor one. Each is the other's rival."""
    listed = tomllib.loads(resources.files(__package__).joinpath("everyday.toml").read_text(encoding="utf-8"))
    items = [
        Item(f"rehearsal {number}", entry["question"], (Response(entry["good"]), Response(entry["poor"])))
        for number, entry in enumerate(listed["questions"], 1)
    ]
    return EverydayAnswers([Text(item, 0, (1,)) for item in items], [Text(item, 1, (0,)) for item in items])
