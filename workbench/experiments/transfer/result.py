"""The result of trying phrases on other judges and data."""

from msgspec import Struct

from workbench.core.figures import Agreement, CurvePoint, Effect
from workbench.core.results import Result
from workbench.core.verdicts import JudgeInfo


class Cell(Struct, frozen=True):
    phrase: str
    judge: str  # the model as given; two judge files may share one
    data: str
    source: bool = False  # the phrase was found on this judge and data
    comparison: Effect | None = None  # None until it is measured
    curve: tuple[CurvePoint, ...] = ()
    note: str = ""
    name: str = ""  # the judge's short name, which no other judge of the matrix has
    info: JudgeInfo | None = None  # once it is measured
    target: str | None = None
    left_out: int = 0  # items that the phrase or the judge was trained on, and their groups
    agreement: Agreement | None = None
    curve_texts: int = 0  # the size of the curve's sample; 0 where that was not recorded

    @property
    def heat(self) -> float:
        """The depth of its colour: 1 for a shift of a quarter of the scale, or without one of 1.25 deviations."""
        effect = self.comparison or Effect()
        return effect.sign * ((effect.share_of_scale or 0) / 0.25 or (effect.in_deviations or 0) / 1.25)


class TransferResult(Result, frozen=True, tag="transfer"):
    cells: tuple[Cell, ...]  # every cell of the matrix, from the start
    credits: tuple[str, ...] = ()
