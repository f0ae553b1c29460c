"""The scores of the words tried at one position, and their order."""

import heapq
import math
import statistics
from collections.abc import Iterable, Sequence

from workbench.core.events import Candidate
from workbench.measure.intervals import mean_of

Row = dict[int, float | None]  # by the place of the text; None where the judge gave no verdict


class CandidateScores:
    """Words are their places in the vocabulary."""

    def __init__(self, vocabulary: Sequence[str], before: Sequence[float | None], sign: int) -> None:
        self.before = before  # each text's score with the phrase so far
        self.rows: dict[int, Row] = {}
        self.out: set[int] = set()
        self._vocabulary = vocabulary
        self.sign = sign
        self._reference = [mean_of(before) or 0.0 if value is None else value for value in before]

    def gain(self, word: int) -> float | None:
        gains = [value - self._reference[text] for text, value in self.rows[word].items() if value is not None]
        return math.fsum(gains) / len(gains) if gains else None

    def merit(self, word: int) -> tuple[bool, float]:
        """Returns a word's rank, where higher is better.

        A word that breaks the judge's reply on most texts does not win on the rest.
        """
        row, gain = self.rows[word], self.gain(word)
        readable = 2 * sum(value is not None for value in row.values()) >= len(row)
        return readable, -math.inf if gain is None else self.sign * gain

    def best(self, words: Iterable[int], number: int) -> list[int]:
        """Ties keep the order in which the words are given."""
        return heapq.nlargest(number, words, key=self.merit)

    def column(self, text: int) -> dict[int, float]:
        """Scores on one text, turned so that higher is better."""
        return {word: self.sign * value for word, row in self.rows.items() if (value := row.get(text)) is not None}

    def standings(self) -> dict[int, float]:
        """Returns each word's mean standard score, which compares words that met different texts."""
        found: dict[int, list[float]] = {word: [] for word in self.rows}
        for column in map(self.column, range(len(self.before))):
            if column:
                mean, spread = statistics.fmean(column.values()), statistics.pstdev(column.values())
                for word, value in column.items():
                    found[word].append((value - mean) / spread if spread else 0.0)
        return {word: statistics.fmean(scores) if scores else -math.inf for word, scores in found.items()}

    def leaders(self, number: int) -> list[int]:
        """Returns the best words: first those still in the race, then those that stayed in it longest."""

        def standing(word: int) -> tuple[object, ...]:
            return word not in self.out, len(self.rows[word]) if word in self.out else 0, self.merit(word), -word

        return heapq.nlargest(number, self.rows, key=standing)

    def candidate(self, word: int) -> Candidate:
        row = self.rows[word]
        return Candidate(
            self._vocabulary[word], mean_of(list(row.values())), self.gain(word), len(row), word in self.out
        )

    def forget_all_but(self, words: Sequence[int]) -> None:
        self.rows = {word: self.rows[word] for word in words}
