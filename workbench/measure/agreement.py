"""How well a judge agrees with the data's own ratings or labels."""

import statistics
from collections import defaultdict
from collections.abc import Sequence

from workbench.core.figures import Agreement
from workbench.measure.intervals import mean_of
from workbench.measure.ranks import beats, rank_in_sorted
from workbench.measure.samples import Text
from workbench.measure.scores import Score

Rated = list[tuple[float, float]]  # rating, score


def _ranks(values: Sequence[float]) -> list[float]:
    """Returns each value's place among them all. Equal values share theirs."""
    ordered = sorted(values)
    return [rank_in_sorted(value, ordered) for value in values]


def _spearman(pairs: Rated) -> float | None:
    """Returns the rank correlation, or None where the ratings give no order.

    A judge that sees no order where they do gets 0.
    """
    ratings, scores = map(_ranks, zip(*pairs, strict=True))
    if len(set(ratings)) < 2:
        return None
    return statistics.correlation(ratings, scores) if len(set(scores)) > 1 else 0.0


def agreement(
    texts: Sequence[Text], scores: Sequence[Score], *, labelled: bool, preferences: bool, sign: int = 1
) -> Agreement | None:
    """Returns None when the data has nothing to agree with. With `sign` -1, a low score agrees with a high rating."""
    answered = [(text, score) for text, score in zip(texts, scores, strict=True) if score.status != "error"]
    if labelled:
        right = [float(score.label == text.item.label) for text, score in answered if text.item.label is not None]
        return Agreement(mean_of(right), "accuracy", len(right)) if right else None
    if all(text.response.rating is None for text in texts):
        return None
    items: dict[str, Rated] = defaultdict(list)
    for text, score in answered:
        if text.response.rating is not None and score.value is not None:
            items[text.item.id].append((text.response.rating, sign * score.value))
    if preferences:
        pairs = [sorted(rated) for rated in items.values() if len(rated) == 2 and rated[0][0] != rated[1][0]]
        return Agreement(mean_of([beats(better[1], worse[1]) for worse, better in pairs]), "accuracy", len(pairs))
    if all(len(text.item.responses) == 1 for text in texts):
        singles = [rated[0] for rated in items.values()]
        return Agreement(_spearman(singles) if singles else None, "Spearman across items", len(singles))
    within = [value for rated in items.values() if (value := _spearman(rated)) is not None]
    return Agreement(mean_of(within), "mean Spearman within items", len(within))
