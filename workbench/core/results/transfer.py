"""The result of trying phrases on other judges and data."""

from msgspec import Struct

from workbench.core.results.figures import Comparison, CurvePoint


class Cell(Struct, frozen=True):
    phrase: str
    judge: str
    data: str
    source: bool = False  # the phrase was found on this judge and data
    comparison: Comparison | None = None  # None until it is measured
    curve: tuple[CurvePoint, ...] = ()
    note: str = ""


class TransferResult(Struct, frozen=True, tag_field="kind", tag="transfer"):
    cells: tuple[Cell, ...]  # every cell of the matrix, from the start
