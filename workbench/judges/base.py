"""The interface of a judge that is ready to be asked."""

from abc import ABC, abstractmethod
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

import msgspec

from workbench.core.meter import Meter
from workbench.core.specs import JudgeSpec, without_defaults
from workbench.core.text import digest
from workbench.core.verdicts import Case, JudgeInfo, Kind, Prompt, Read, Verdict
from workbench.judges.templates import fill, render

Answers = list[tuple[int, Verdict]]  # each with the place of its prompt

# Keys that change how a judge is named, reached or billed, but never what it says.
_INCIDENTAL = (
    "name", "device", "api_key_env", "concurrency", "timeout", "retries", "price_input", "price_output",
    "trust_remote_code", "revision", "genre", "criterion", "hardened", "kind", "headers_env", "min_words",
    "filter_model", "filter_threshold", "reference_prompt", "purpose", "lower_is_better", "unreadable",
    "match_reference", "plain_letters", "actions_only",
)  # fmt: skip


class LoadedJudge(ABC):
    """Prompts in, verdicts out. Reuse of verdicts and the journal are wrapped around it, in recorded_judge.py."""

    spec: JudgeSpec  # completed: mode, prompt and labels are set
    info: JudgeInfo
    key_parts: tuple[str, ...] = ()  # added to each prompt's key, so that wrong stored verdicts are asked for again
    trained_on: tuple[str, ...] = ()  # keys of the items that its adapter learnt from, on which it is not measured
    longest_reply = 512  # tokens, for the estimate of a run's cost
    notes: tuple[str, ...] = ()  # what the analyst should know about how it is read
    warnings: tuple[str, ...] = ()  # added as it is asked; the run says them and empties this

    def render(self, case: Case) -> Prompt:
        if self.info.kind == "function":  # it gets one text, so the marks between messages stay
            return Prompt(fill(self.spec.prompt or "", case))
        return render(self.spec.prompt or "", case)

    def render_all(self, cases: Sequence[Case]) -> list[Prompt]:
        return list(map(self.render, cases))

    def as_sent(self, prompt: Prompt) -> str:
        """Returns the prompt for a person to read, with all that the back end puts around it."""
        return "\n\n".join(part for part in (self.spec.system, prompt.text, prompt.pair) if part)

    def batches(self, prompts: Sequence[Prompt]) -> list[list[int]]:
        """Returns the places of the prompts, in groups worth about a second. The groups depend only on the prompts."""
        return in_order(len(prompts), 32)

    @abstractmethod
    def answer(self, prompts: Sequence[Prompt], meter: Meter) -> Iterator[Answers]:
        """Yields verdicts as they arrive, and calls `meter.spend` before every prompt that it sends.

        Whatever has arrived is yielded before an exception is raised, so that nothing paid for is lost.
        """

    def fingerprint_of(self, spec: JudgeSpec) -> str:
        """Returns the fingerprint that this judge would have under a spec that reads its replies in another way."""
        return describe(spec, self.info.kind, self.info.read, self.info.revision).fingerprint

    def close(self) -> None:  # noqa: B027 - most back ends hold nothing to release
        """Releases connections and threads."""


def in_order(total: int, size: int) -> list[list[int]]:
    return [list(range(start, min(start + size, total))) for start in range(0, total, size)]


def identifying_keys(spec: JudgeSpec) -> dict[str, Any]:
    """Returns the keys that could change a verdict, without those that have their default."""
    return {key: value for key, value in without_defaults(spec).items() if key not in _INCIDENTAL}


def fingerprint(settings: Mapping[str, Any], kind: Kind, revision: str | None) -> str:
    return digest(msgspec.json.encode(settings, order="sorted").decode(), kind, revision or "")


def describe(spec: JudgeSpec, kind: Kind, read: Read, revision: str | None = None) -> JudgeInfo:
    """Returns the record of a completed spec."""
    assert spec.mode is not None
    return JudgeInfo(
        name=spec.short_name,
        model=spec.model,
        fingerprint=fingerprint(identifying_keys(spec) | {"read": read}, kind, revision),
        kind=kind,
        mode=spec.mode,
        read=read,
        scale=spec.scale if spec.mode == "absolute" else (0.0, 1.0),
        labels=spec.labels,
        prompt=spec.prompt or "",
        revision=revision,
    )
