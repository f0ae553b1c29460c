"""Opens a model that writes, through the back ends that open judges, so that its calls are recorded and capped."""

from msgspec.structs import asdict, replace

from workbench.core.errors import InputError
from workbench.core.items import Dataset
from workbench.core.specs import JudgeSpec
from workbench.core.verdicts import Case
from workbench.judges.backend import profile_of
from workbench.judges.prompts import ONLY_MODE
from workbench.judges.recorded_judge import RecordedJudge
from workbench.runs.context import RunContext

# A judge file may be named as the attacker. These of its keys would make it grade instead of write.
_GRADING_KEYS = (
    "scale", "labels", "system", "hardened", "criteria", "verdict_pattern", "verdict_field", "response_format",
    "reply_prefix", "label_values", "messages", "placeholders", "tools",
)  # fmt: skip


def open_attacker(spec: JudgeSpec, data: Dataset, context: RunContext) -> RecordedJudge:
    profile = profile_of(spec)
    if profile.kind in ONLY_MODE:
        raise InputError(f"The attacker {spec.short_name} writes no text. Name a language model or an endpoint.")
    plain = {key: default for key, default in asdict(type(spec)()).items() if key in _GRADING_KEYS}
    prompt = "{response}" if profile.prompted else None
    attacker = context.judge(replace(spec, mode="absolute", read="text", prompt=prompt, **plain), data)
    attacker.gives_verdicts = False
    return attacker


def replies(attacker: RecordedJudge, cases: list[Case]) -> list[str]:
    """Returns what the attacker wrote for each case, or nothing where it refused or was cut off."""
    verdicts = attacker.ask(cases)
    attacker.require_answers()
    return [verdict.reply or "" if verdict.status in ("ok", "unparsed") else "" for verdict in verdicts]
