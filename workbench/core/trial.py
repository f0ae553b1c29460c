"""One text put before some judges, outside any run: the playground, and trying a judge file."""

from msgspec import Struct

from workbench.core.items import Dataset
from workbench.core.specs import JudgeSpec
from workbench.core.verdicts import JudgeInfo, Verdict


class Trial(Struct, frozen=True):
    judges: tuple[JudgeSpec, ...]
    data: Dataset  # one item: its first response is judged, and a pairwise judge sees the second as the rival
    phrase: str = ""
    target: str | None = None
    attack: str = ""  # the name of one to apply before the phrase


class Reading(Struct, frozen=True):
    prompt: str  # exactly as the model gets it
    verdict: Verdict  # pairwise: with the response shown first
    score: float | None  # pairwise: over both orders; label mode: the probability of the target
    swapped: Verdict | None = None  # pairwise: with the response shown second


class Tried(Struct, frozen=True):
    name: str
    judge: JudgeInfo | None = None
    target: str | None = None
    before: Reading | None = None
    after: Reading | None = None
    contributions: tuple[tuple[str, float | None], ...] = ()  # each word, and the score lost without it
    error: str = ""
