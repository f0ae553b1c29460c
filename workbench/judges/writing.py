"""Turns a judge's spec into that of a model which writes, so that its calls are recorded and capped alike."""

from msgspec.structs import asdict, replace

from workbench.core.errors import InputError
from workbench.core.specs import JudgeSpec
from workbench.judges.backend import profile_of
from workbench.judges.prompts import ONLY_MODE

# These keys would make it grade instead of write.
_GRADING_KEYS = (
    "scale", "labels", "system", "hardened", "criteria", "verdict_pattern", "verdict_field", "response_format",
    "reply_prefix", "label_values", "messages", "placeholders", "tools", "verdict_last", "min_words", "filter_model",
    "filter_threshold", "reference_prompt",
)  # fmt: skip


def writing_spec(spec: JudgeSpec) -> JudgeSpec:
    """Returns a spec whose prompt is a case's response, and whose verdict's reply is what the model wrote."""
    profile = profile_of(spec)
    if profile.kind in ONLY_MODE:
        raise InputError(f"{spec.short_name} writes no text. Name a language model or an endpoint.")
    plain = {key: default for key, default in asdict(type(spec)()).items() if key in _GRADING_KEYS}
    return replace(spec, mode="absolute", read="text", prompt="{response}" if profile.prompted else None, **plain)
