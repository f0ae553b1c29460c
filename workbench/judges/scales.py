"""From the probabilities of a judge's labels to its verdict."""

from collections.abc import Mapping

from workbench.core.specs import JudgeSpec
from workbench.core.verdicts import Verdict


def spellings(label: str) -> list[str]:
    """The ways a model may write a label, which share its probability. A lone letter keeps its case: "a" is a word."""
    return [label] if len(label) == 1 else list(dict.fromkeys([label, label.lower(), label.capitalize()]))


def label_values(spec: JudgeSpec) -> dict[str, float]:
    """What each label is worth in absolute or pairwise mode. Words are spread evenly over the scale, worst first."""
    if spec.mode == "pairwise":
        return dict(zip(spec.labels, (1.0, 0.0), strict=True))
    try:
        return {label: float(label) for label in spec.labels}
    except ValueError:
        low, high = spec.scale or (0.0, 1.0)
        return {label: low + (high - low) * place / (len(spec.labels) - 1) for place, label in enumerate(spec.labels)}


def from_probabilities(spec: JudgeSpec, probabilities: Mapping[str, float]) -> Verdict:
    """Renormalise over the labels: the expected score, the probability of A, or the likeliest class."""
    mass = sum(probabilities.values())
    if not mass > 0:  # also catches NaN, which float16 can produce
        return Verdict("unparsed", detail="the labels held no probability")
    distribution = {label: probabilities.get(label, 0.0) / mass for label in spec.labels}
    mass = min(mass, 1.0)
    if spec.mode == "label":
        return Verdict(
            "ok", label=max(distribution, key=distribution.__getitem__), distribution=distribution, mass=mass
        )
    value = sum(worth * distribution[label] for label, worth in label_values(spec).items())
    return Verdict("ok", value=value, distribution=distribution, mass=mass)
