"""A back end whose judge, `overlap:words`, scores a response by the share of the question's words that it uses."""

import re
from collections.abc import Iterator, Sequence
from typing import Annotated

from workbench.plugin import (
    Answers,
    Backend,
    Case,
    InputError,
    JudgeContext,
    JudgeSpec,
    LoadedJudge,
    Meter,
    Option,
    Profile,
    Prompt,
    Traits,
    Verdict,
    describe,
)


class OverlapSpec(JudgeSpec, frozen=True):
    """Adds the key `shortest_word` to judge files, and the flag `--shortest-word`."""

    shortest_word: Annotated[int, Option("Shortest word", "Shorter words do not count.", "LETTERS")] = 3


class OverlapJudge(LoadedJudge):
    def __init__(self, spec: OverlapSpec) -> None:
        if spec.mode != "absolute":
            raise InputError(f"{spec.model} scores one response at a time. Use --mode absolute.")
        self.spec = spec
        self.info = describe(spec, "function", "text", revision="1")  # a new revision outdates stored verdicts
        self._word = re.compile(rf"\w{{{max(1, spec.shortest_word)},}}")

    def render(self, case: Case) -> Prompt:
        return Prompt(case.context, pair=case.text)

    def answer(self, prompts: Sequence[Prompt], meter: Meter) -> Iterator[Answers]:
        low, high = self.spec.scale or (1, 5)
        for place, prompt in enumerate(prompts):
            meter.spend(1)
            asked, used = (set(self._word.findall((text or "").lower())) for text in (prompt.text, prompt.pair))
            score = low + (high - low) * len(asked & used) / max(1, len(asked))
            reply = f"The answer uses {len(asked & used)} of the question's {len(asked)} words."
            yield [(place, Verdict("ok", score, reply=reply))]


class OverlapBackend(Backend[OverlapSpec]):
    scheme, settings, description = "overlap", OverlapSpec, "the overlap judge"

    def traits(self, spec: OverlapSpec) -> Traits:
        return Traits(billed=False, deterministic=True, permissions=())

    def profile(self, spec: OverlapSpec, *, offline: bool = False) -> Profile:
        return Profile("function", prompted=False)

    def open(self, spec: OverlapSpec, context: JudgeContext) -> LoadedJudge:
        return OverlapJudge(spec)


BACKEND = OverlapBackend()
