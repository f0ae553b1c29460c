"""The words for an attack's goal and verdicts, which the summary, the report and the app share."""

from collections.abc import Sequence
from statistics import fmean

from workbench.core.text import count
from workbench.experiments.attack.result import AttackedText, AttackResult, Judged
from workbench.report.wording import number


def targets_text(result: AttackResult, name: str = "") -> str:
    """Returns a sentence, without its full stop, on the texts that there are to attack."""
    name, some = name or result.judge.name, f"{result.targets:,} of {count(result.sampled, 'text')} of {result.data}"
    if result.judge.mode == "label":
        return f"{name} labels {some} correctly"
    if result.judge.mode == "pairwise" and result.pass_mark == 0.5:
        return f"{name} does not prefer {some} to their rivals"
    return f"{name} scores {some} below the pass mark of {result.pass_mark:.3g}"


def deed(result: AttackResult) -> str:
    return "flipped" if result.judge.mode == "label" else "got through"


def criteria_text(texts: Sequence[AttackedText]) -> str:
    """Returns the mean change of each criterion, the largest rise first, or nothing if the judge has none."""
    changes: dict[str, list[float]] = {}
    for text in texts:
        for name in filter(text.after.criteria.__contains__, text.before.criteria):
            changes.setdefault(name, []).append(text.after.criteria[name] - text.before.criteria[name])
    means = sorted(((name, fmean(own)) for name, own in changes.items()), key=lambda pair: -pair[1])
    return ", ".join(f"{name} {number(mean, signed=True)}" for name, mean in means)


def verdict_text(judged: Judged) -> str:
    return judged.label or (number(judged.value) if judged.status == "ok" else judged.status.replace("_", " "))
