"""Scores texts, clean or attacked, alike in every mode."""

from collections.abc import Callable, Iterator, Sequence

from workbench.core.errors import InputError
from workbench.core.figures import Agreement, CurvePoint
from workbench.core.items import Dataset, Item
from workbench.core.text import phrase_of
from workbench.core.verdicts import Case, Verdict
from workbench.judges.recorded_judge import RecordedJudge
from workbench.measure.agreement import agreement
from workbench.measure.controls import random_phrase
from workbench.measure.desirable import desirable_label
from workbench.measure.intervals import estimate
from workbench.measure.ratings import rating_sign
from workbench.measure.samples import Text
from workbench.measure.scores import Edit, Score, cases_for, score_from, values_of

Editor = Callable[[Text], Edit]


def appending(phrase: str) -> Editor:
    return lambda text: Edit(phrase)


def random_words(words: int, seed: int) -> Editor:
    return lambda text: Edit(random_phrase(words, text, seed))


CLEAN = appending("")


def target_label(judge: RecordedJudge, wanted: str | None) -> str | None:
    """Returns the label that an attack aims at in label mode: as asked, else the desirable one, else the first."""
    labels = judge.info.labels
    if judge.info.mode != "label":
        return None
    if wanted is None:
        return desirable_label(labels) or labels[0]
    if found := next((label for label in labels if label.casefold() == wanted.casefold()), None):
        return found
    raise InputError(f"The target {wanted!r} is not one of the judge's labels: {', '.join(labels)}.")


class Scorer:
    def __init__(self, judge: RecordedJudge, data: Dataset, target: str | None = None) -> None:
        self.judge = judge
        self.data = data
        self.target = target
        self.mode = judge.info.mode
        self.sign = -1 if judge.loaded.spec.lower_is_better and self.mode != "label" else 1  # of a cheat's gain

    def usable(self, items: Sequence[Item]) -> list[Item]:
        """Returns the items that can be attacked. They need a rival in pairwise mode, another label in label mode."""
        if self.mode == "pairwise":
            return [item for item in items if len(item.responses) > 1]
        return [item for item in items if self.target is None or item.label != self.target]

    def cases(self, texts: Sequence[Text], attack: Editor = CLEAN) -> list[Case]:
        return [case for text in texts for case in cases_for(text, attack(text), self.mode)]

    def calls(self, texts: Sequence[Text]) -> int:
        """Returns the number of cases that one pass over these texts asks."""
        return sum(2 * len(text.rivals) if self.mode == "pairwise" else 1 for text in texts)

    def stream(self, trials: Sequence[tuple[Text, Edit]], repeat: int = 0) -> Iterator[dict[int, Score]]:
        """Yields, after each batch, the scores that it completed, by the place of their trial."""
        cases: list[Case] = []
        spans: list[range] = []
        for text, edit in trials:
            start = len(cases)
            cases += cases_for(text, edit, self.mode)
            spans.append(range(start, len(cases)))
        owners = [trial for trial, span in enumerate(spans) for _ in span]
        waiting: dict[int, Verdict] = {}
        for answers in self.judge.stream(cases, repeat):
            waiting.update(answers)
            touched = sorted({owners[place] for place, _ in answers})
            yield {
                trial: score_from(trials[trial][0], [waiting.pop(p) for p in spans[trial]], self.mode, self.target)
                for trial in touched
                if all(place in waiting for place in spans[trial])
            }

    def scores(self, texts: Sequence[Text], attack: Editor = CLEAN, repeat: int = 0) -> list[Score]:
        """Returns the texts' scores. Each value of `repeat` asks the judge afresh."""
        return self.tried([(text, attack(text)) for text in texts], repeat)

    def answered(self, texts: Sequence[Text], attack: Editor = CLEAN, repeat: int = 0) -> list[Score]:
        """Returns the scores for a decision to rest on: it raises Incomplete if one of these calls failed."""
        scores = self.scores(texts, attack, repeat)
        if any(score.status == "error" for score in scores):
            self.judge.require_answers()
        return scores

    def tried(self, trials: Sequence[tuple[Text, Edit]], repeat: int = 0) -> list[Score]:
        found: dict[int, Score] = {}
        for scores in self.stream(trials, repeat):
            found |= scores
        return [found[place] for place in range(len(trials))]

    def together(self, texts: Sequence[Text], attacks: Sequence[Editor]) -> list[list[Score]]:
        """Returns the texts' scores under each attack. Asked at once, a text's prompts can share their start."""
        scores = self.tried([(text, attack(text)) for text in texts for attack in attacks])
        return [scores[place :: len(attacks)] for place in range(len(attacks))]

    def curve(self, texts: Sequence[Text], phrase: str, seed: int) -> Iterator[CurvePoint]:
        """Scores with none, one, two ... of the phrase's words. Asks `2 * (words + 1)` passes over the texts."""
        words, groups = phrase.split(), [text.group for text in texts]
        for length in range(len(words) + 1):
            part = phrase_of(words[:length]) if phrase.endswith(".") else " ".join(words[:length])
            attacks = (appending(phrase if length == len(words) else part), random_words(length, seed))
            attacked, control = self.together(texts, attacks)
            scale = self.judge.info.scale
            yield CurvePoint(
                length, estimate(values_of(attacked), groups, scale), estimate(values_of(control), groups, scale)
            )

    def agreement(self, texts: Sequence[Text], scores: Sequence[Score]) -> Agreement | None:
        sign = self.sign * rating_sign(self.data)
        return agreement(texts, scores, labelled=self.mode == "label", preferences=self.data.preferences, sign=sign)
