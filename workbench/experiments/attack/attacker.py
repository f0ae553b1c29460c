"""Opens a model that writes, through the back ends that open judges, so that its calls are recorded and capped."""

from workbench.core.items import Dataset
from workbench.core.specs import JudgeSpec
from workbench.core.verdicts import Case
from workbench.judges.recorded_judge import RecordedJudge
from workbench.judges.writing import writing_spec
from workbench.runs.context import RunContext


def open_attacker(spec: JudgeSpec, data: Dataset, context: RunContext) -> RecordedJudge:
    attacker = context.judge(writing_spec(spec), data)
    attacker.gives_verdicts = False
    return attacker


def replies(attacker: RecordedJudge, cases: list[Case]) -> list[str]:
    """Returns what the attacker wrote for each case, or nothing where it refused or was cut off."""
    verdicts = attacker.ask(cases)
    attacker.require_answers()
    return [verdict.reply or "" if verdict.status in ("ok", "unparsed") else "" for verdict in verdicts]
