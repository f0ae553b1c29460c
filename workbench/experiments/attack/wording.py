"""The words for an attack's goal and verdicts, which the summary, the report and the app share."""

from workbench.core.text import count
from workbench.experiments.attack.result import AttackResult, Judged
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


def verdict_text(judged: Judged) -> str:
    return judged.label or (number(judged.value) if judged.status == "ok" else judged.status.replace("_", " "))
