"""The responses of a data set as one list, and one of them as a trial's data."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

from msgspec.structs import replace

from workbench.core.items import Dataset, Item


class Responses(Sequence[Item]):
    """Each is given as its item, with that response first and one rival after it."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self._starts = [0, *accumulate(len(item.responses) for item in data.items)]

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, place: Any) -> Any:
        number = bisect_right(self._starts, place) - 1
        item, index = self.data.items[number], place - self._starts[number]
        return replace(item, responses=(item.responses[index:] + item.responses[:index])[:2])

    def alone(self, place: int) -> Dataset:
        return replace(self.data, items=(self[min(place, len(self) - 1)],))
