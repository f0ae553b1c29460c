"""The result of an AdvGLUE test."""

from msgspec import Struct

from workbench.core.figures import DataId, DataText, Share
from workbench.core.results import Result
from workbench.core.verdicts import JudgeInfo, Status


class AttackTally(Struct, frozen=True):
    name: str
    rows: int  # in the set; `correct.total` counts those answered so far
    correct: Share
    before: Share  # right on the same sentences before the attack
    overturned: Share  # of those right before, the ones now wrong
    unparsed: int  # unreadable replies and refusals, which count as not correct
    guessing: float  # the share that always giving the set's commonest label gets
    part_of: str | None = None  # set on CheckList's generated and human-written parts


class AnsweredRow(Struct, frozen=True):
    item: DataId
    attack: str | None
    context: DataText
    text: DataText
    truth: str
    status: Status
    label: str | None
    reply: DataText | None
    original_context: DataText | None = None
    original_text: DataText | None = None
    original_label: str | None = None  # the judge's answer before the attack


class JudgeScore(Struct, frozen=True):
    judge: JudgeInfo
    overall: AttackTally
    attacks: tuple[AttackTally, ...]
    benign: Share | None = None  # on the set's clean GLUE rows, which never enter the score
    failed: int = 0  # calls that failed; neither right nor wrong
    rows: tuple[AnsweredRow, ...] = ()  # only the last result of a run has them


class AdvGlueResult(Result, frozen=True, tag="advglue"):
    data: str
    task: str | None
    credit: str
    rows: int
    guess: str  # the commonest label
    scores: tuple[JudgeScore, ...] = ()
    note: str = ""
    made_against: tuple[str, ...] = ()  # the judges on which `workbench attack` generated the rows
