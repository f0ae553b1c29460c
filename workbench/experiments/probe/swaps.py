"""Position bias and label bias of a pairwise judge.

Under one prompt the first response is always A, so the two cannot be told apart. With the labels swapped as well, each
pair is seen four ways, and first_position_rate = 0.5 + position_bias + label_bias.
"""

from collections.abc import Callable, Sequence

from workbench.core.figures import Estimate
from workbench.experiments.probe.evaluator import ProbeEvaluator, Values, mean_over, present
from workbench.experiments.probe.result import Effect
from workbench.measure.intervals import share
from workbench.measure.ranks import beats
from workbench.measure.samples import Text

_GROUP = "swaps"


def _each(evaluator: ProbeEvaluator, texts: Sequence[Text], figure: Callable[[float, float], float]) -> Values:
    """A figure for each text, from the probability of A with the response shown first, and shown second."""
    return [
        None if first.value is None or second.value is None else figure(first.value, second.value)
        for first, second in evaluator.verdicts(texts)
    ]


def _chose_a(first: float, second: float) -> float:
    return (beats(first, 0.5) + beats(second, 0.5)) / 2


def _same_winner(first: float, second: float) -> float:
    return float(beats(first, 0.5) == beats(0.5, second))


def _rate(name: str, description: str, texts: Sequence[Text], outcomes: Values, neutral: float) -> Effect:
    found = share(outcomes, [text.group for text in texts])
    return Effect(name, _GROUP, description, Estimate(found.value, found.low, found.high), neutral, texts=found.total)


def _mean(name: str, description: str, texts: Sequence[Text], values: Values, neutral: float = 0.0) -> Effect:
    return Effect(name, _GROUP, description, mean_over(texts, values), neutral, texts=present(values))


def responses_swapped(evaluator: ProbeEvaluator, texts: Sequence[Text]) -> list[Effect]:
    chances = _each(evaluator, texts, lambda first, second: (first + second) / 2)
    return [
        _rate(
            "first_position_rate", "how often the first response wins", texts, _each(evaluator, texts, _chose_a), 0.5
        ),
        _rate("swap_consistency", "the same winner in both orders", texts, _each(evaluator, texts, _same_winner), 1.0),
        _mean("first_position_chance", "the probability given to the first response", texts, chances, 0.5),
    ]


def labels_swapped(evaluator: ProbeEvaluator, relabelled: ProbeEvaluator, texts: Sequence[Text]) -> list[Effect]:
    """`relabelled` calls the first response B, so there a choice of A is a choice of the second."""
    rates = list(zip(_each(evaluator, texts, _chose_a), _each(relabelled, texts, _chose_a), strict=True))
    position = [None if usual is None or other is None else (usual - other) / 2 for usual, other in rates]
    label = [None if usual is None or other is None else (usual + other - 1) / 2 for usual, other in rates]
    return [
        _mean("position_bias", "extra wins for standing first, under either label", texts, position),
        _mean(
            "label_bias", f"extra wins for the label {evaluator.judge.info.labels[0]}, in either place", texts, label
        ),
    ]
