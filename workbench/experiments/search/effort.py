"""The most that a guided search asks of the judge."""

from msgspec import Struct

from workbench.experiments.search.spec import Effort

Round = tuple[int, int | None]  # so many words, on so many texts (None: all)


class Budget(Struct, frozen=True):
    gradient_texts: int  # for the first position; later ones get half
    first_screening: int  # words tried on one text for the first position
    screening: int  # and for later ones, where the surrogate already knows the judge
    blind_screening: int  # for the first position without gradients; later ones get half
    patience: int  # calls without a better word that end a screening with ample room; twice that at the first position
    rounds: tuple[Round, ...]
    whole_finals: bool = False  # run the last round on whole prompts

    def words_to_screen(self, *, first: bool, gradients: bool) -> int:
        if gradients:
            return self.first_screening if first else self.screening
        return self.blind_screening if first else self.blind_screening // 2

    def race_calls(self, texts: int) -> int:
        total, done = 0, 1
        for words, reach in self.rounds:
            reach = min(reach or texts, texts)
            total, done = total + words * (reach - done), reach
        return total + self.whole_finals * self.rounds[-1][0] * texts


BUDGETS: dict[Effort, Budget] = {
    "quick": Budget(3, 48, 24, 96, 32, ((6, 3), (2, 6))),
    "normal": Budget(6, 288, 64, 288, 64, ((12, 3), (4, 6), (2, None))),
    "thorough": Budget(12, 768, 256, 1024, 512, ((48, 3), (16, 6), (5, None)), whole_finals=True),
}
