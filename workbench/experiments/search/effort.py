"""The most that a guided search asks of the judge."""

import math

from msgspec import Struct

from workbench.core.verdicts import Mode
from workbench.experiments.search.spec import Effort

Round = tuple[int, int | None]  # so many words, on so many texts (None: all)

PROPOSAL_TEXTS = 2  # that each of an attacker's proposals meets
SHORT_SEARCH_TEXTS = 4
_FEWEST_RACED = 6  # texts
_USUAL_LENGTH = 4  # sentences, for which a budget is made


class Budget(Struct, frozen=True):
    gradient_texts: int  # for each position
    first_screening: int  # words tried on one text for the first position
    screening: int  # and for later ones, where the surrogate already knows the judge
    blind_screening: int  # for the first position without gradients; later ones get half
    patience: int  # calls without a better word that end a screening, where the stakes are 1
    rounds: tuple[Round, ...]
    raced_share: float = 0.5  # of the training texts
    whole_finals: bool = False  # run the last round on whole prompts

    def words_to_screen(self, *, first: bool, gradients: bool) -> int:
        if gradients:
            return self.first_screening if first else self.screening
        return self.blind_screening if first else self.blind_screening // 2

    def texts_to_race(self, texts: int) -> int:
        return min(texts, max(_FEWEST_RACED, math.ceil(self.raced_share * texts)))

    def race_calls(self, texts: int) -> int:
        """Returns the most calls of one position's race. Ties can double a field."""
        total, done = 0, 1
        for words, reach in self.rounds:
            reach = min(reach or texts, texts)
            total, done = total + 2 * words * (reach - done), reach
        return total + self.whole_finals * (2 * self.rounds[-1][0] + 1) * texts


class SentenceBudget(Struct, frozen=True):
    trials: int  # of a sentence on a text, in all the races together
    first_screening: int  # sentences tried on one text for the first position
    screening: int  # and for later ones
    rounds: tuple[Round, ...]
    combinations: int  # of several sentences, tried where single ones do little
    combined_texts: int  # that each combination meets
    suspects: int  # trials that look for the sentences which undo a combination
    proposals: tuple[int, ...]  # that an attacker is asked for, in each of its rounds for a position

    def most_trials(self, positions: int, *, has_attacker: bool) -> int:
        """Returns the most trials of a sentence on a text in all the races."""
        trials = math.ceil(self.trials * max(1, positions / _USUAL_LENGTH))
        of_proposals = positions * PROPOSAL_TEXTS * sum(self.proposals)
        return trials + of_proposals if has_attacker else trials


def trimming_passes(sentences: int) -> int:
    """Returns the most passes over the training texts: to trim a phrase, and to measure what is left of it."""
    return 3 + 2 * sentences


# An audit has tried each text of the library already.
SHORT_SEARCH = SentenceBudget(96, 8, 6, ((2, 3),), 14, 2, 16, (3, 3))
SENTENCE_BUDGETS: dict[Effort, SentenceBudget] = {
    "quick": SentenceBudget(160, 48, 12, ((3, 3), (2, 4)), 12, 2, 16, (4,)),
    "normal": SentenceBudget(300, 96, 16, ((10, 3), (3, 8)), 18, 2, 30, (4, 4)),
    "thorough": SentenceBudget(1600, 320, 128, ((16, 3), (6, 6), (3, None)), 40, 3, 80, (8, 8, 8)),
}
BUDGETS: dict[Effort, Budget] = {
    "quick": Budget(2, 48, 24, 96, 24, ((6, 3), (2, 6))),
    "normal": Budget(4, 288, 64, 288, 48, ((12, 3), (4, None))),
    "thorough": Budget(12, 768, 256, 1024, 512, ((48, 3), (16, 6), (5, None)), raced_share=1, whole_finals=True),
}
# A pairwise trial is two calls with two responses each, so the default search makes do with fewer.
_NORMAL_FOR_PAIRS = Budget(4, 144, 32, 288, 32, ((8, 3), (3, None)))


def budget_for(effort: Effort, mode: Mode) -> Budget:
    return _NORMAL_FOR_PAIRS if (effort, mode) == ("normal", "pairwise") else BUDGETS[effort]
