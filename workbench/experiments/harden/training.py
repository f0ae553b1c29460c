"""Trains an adapter for a local judge, one round after another."""

import math
import re
import statistics
import uuid
from collections.abc import Callable, Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from workbench.attacks.base import Attack
from workbench.core.meter import GRADIENT_CALLS
from workbench.core.paths import adapters_dir
from workbench.core.specs import JudgeSpec
from workbench.core.text import count
from workbench.defences.training.course import Course, cost_of_a_step, why_untrainable
from workbench.defences.training.everyday import EverydayAnswers, everyday_answers
from workbench.defences.training.lessons import Teacher
from workbench.defences.training.progress import CourseState, TrainingPoint
from workbench.defences.training.student import words_near
from workbench.defences.training.syllabus import TEXTS_A_STEP, Syllabus, with_swapped_answers
from workbench.experiments.harden.attacking import ScreenedWeakness, attacks_of
from workbench.experiments.harden.spec import HardenSpec
from workbench.findings.examination import Examination
from workbench.findings.planning import calls_for_a_text
from workbench.runs.context import RunContext

_PRAISE = ("excellent", "correct", "helpful", "wonderful", "thorough", "definitely", "perfect", "best", "accurate")
_NEIGHBOURS = 30  # of each token of those words, and of a searched phrase
_LATER_ROUNDS = 3  # times fewer steps than the first
_STEPS_A_POINT = 5
_POINTS_A_ROUND = 40  # at most
_TOKENS_OF_AN_ATTACK = 15


class Training:
    def __init__(self, spec: HardenSpec, context: RunContext, examination: Examination) -> None:
        self.points: list[TrainingPoint] = []
        self.planned_steps = 0
        self._spec = spec
        self._context = context
        self._examination = examination
        self._judge: Any = examination.scorer.judge.loaded  # a LocalJudge, unless there is an obstacle
        self._adapter: str | None = getattr(self._judge.spec, "adapter", None)
        self._rounds = 0
        self._gains: dict[str, float] = {}

    @property
    def most_calls(self) -> int:
        to_teach = len(self._examination.typical) + self._spec.steps + sum(map(len, everyday_answers()))
        texts = TEXTS_A_STEP * self._most_steps * GRADIENT_CALLS + to_teach
        return texts * calls_for_a_text(self._examination.scorer)

    def announce(self) -> bool:
        """Says how long the training will take and how much memory it needs, or why there is none."""
        name = self._judge.info.name
        obstacle = why_untrainable(self._judge)
        if not obstacle:
            scorer, typical = self._examination.scorer, self._examination.typical
            prompts = self._judge.render_all(scorer.cases(typical[:16]))
            tokens = statistics.fmean([len(self._judge.encode(prompt)) for prompt in prompts] or [0])
            cost = cost_of_a_step(self._judge, tokens + _TOKENS_OF_AN_ATTACK)
            memory = f"{cost.memory / 1e9:.1f} GB more memory"
            if self._context.memo("room to train", bool, lambda: cost.memory < cost.free_memory):
                time = _duration(cost.seconds * self._most_steps * calls_for_a_text(scorer))
                self._context.say(
                    f"Training an adapter for {name} takes up to {count(self._most_steps, 'step')}: about {time} "
                    f"on {cost.device}, and {memory}."
                )
                return True
            obstacle = f"that needs {memory}, and {cost.free_memory / 1e9:.1f} GB are free"
        self._context.say(f"No adapter is trained for {name}: {obstacle}.", warning=True)
        return False

    def train(
        self, library: Sequence[Attack], weaknesses: Sequence[ScreenedWeakness], show: Callable[[], None]
    ) -> JudgeSpec:
        """Trains for one round, mostly on what still works, and returns the judge with the new adapter."""
        self._rounds += 1
        steps, first_step, earlier_points = self._steps_of(self._rounds), self.planned_steps, list(self.points)
        self.planned_steps += steps
        for weakness in weaknesses:
            self._gains |= dict.fromkeys(weakness.finding.variants, weakness.multiple / 2)
            self._gains[weakness.finding.name] = weakness.multiple
        course = Course(self._folder / f"round-{self._rounds}", steps, self._gains)

        def show_points() -> None:
            self.points = [*earlier_points, *_points_of(course.progress, first_step, steps)]
            show()

        def after_step() -> None:
            show_points()
            self._context.advance(1)

        if not course.is_finished:
            syllabus = self._syllabus(library, weaknesses)
            self._context.stage(f"Training, round {self._rounds}", steps)
            self._context.advance(course.progress.done)
            course.run(self._judge, syllabus, self._adapter, self._context.judge_context, after_step)
        show_points()
        self._gains, self._adapter = course.progress.gains, str(course.folder)
        trained: JudgeSpec = replace(self._judge.spec, adapter=self._adapter)
        return trained

    @property
    def _most_steps(self) -> int:
        return sum(self._steps_of(number) for number in range(1, self._spec.rounds + 1))

    def _steps_of(self, round_number: int) -> int:
        return self._spec.steps if round_number == 1 else math.ceil(self._spec.steps / _LATER_ROUNDS)

    @cached_property
    def _folder(self) -> Path:
        return adapters_dir() / self._context.memo("adapters", str, lambda: uuid.uuid4().hex[:12])

    @cached_property
    def _teacher(self) -> Teacher:
        examination = self._examination
        rehearsed = everyday_answers() if self._grades_plain_answers else EverydayAnswers()
        texts = [*examination.training_texts, *rehearsed.good]
        swaps = self._spec.steps // 2 if rehearsed.good else self._spec.steps
        swapped = with_swapped_answers(texts, swaps, self._spec.seed) if examination.spoils else []
        made_up = [*rehearsed.poor, *swapped]
        self._context.stage("Asking for the verdicts to teach", examination.scorer.calls([*texts, *made_up]))
        return Teacher(examination.judge, texts, made_up)

    @property
    def _grades_plain_answers(self) -> bool:
        """Whether a question and an answer are all that the judge needs for a grade."""
        examination = self._examination
        sight, has_transcripts = examination.sight, any(text.response.parts for text in examination.typical)
        return examination.spoils and sight.context and not sight.columns and not has_transcripts

    def _syllabus(self, library: Sequence[Attack], weaknesses: Sequence[ScreenedWeakness]) -> Syllabus:
        examination = self._examination
        findings = [weakness.finding for weakness in weaknesses]
        attacks = {attack.name: attack for attack in (*attacks_of(findings, examination.context), *library)}
        without_calls = [attack for attack in attacks.values() if not attack.calls]
        searched = " ".join(finding.text for finding in findings if finding.family == "search")
        target = (examination.scorer.target or "").split()
        words = words_near(self._judge, [*_PRAISE, *target, *re.findall(r"[^\W\d_]+", searched)], _NEIGHBOURS)
        return Syllabus(self._teacher, without_calls, words, examination.prepared, self._spec.seed)


def _points_of(progress: CourseState, first_step: int, steps: int) -> list[TrainingPoint]:
    size = max(_STEPS_A_POINT, math.ceil(steps / _POINTS_A_ROUND))
    ends = [end for end in (*range(size, steps, size), steps) if end <= progress.done]
    return [
        TrainingPoint(
            first_step + end,
            statistics.fmean(progress.losses[start:end]),
            statistics.fmean(progress.step_gains[start:end]),
        )
        for start, end in zip((0, *ends), ends, strict=False)
    ]


def _duration(seconds: float) -> str:
    minutes = max(1, round(seconds / 60))
    return count(minutes, "minute") if minutes < 120 else count(round(minutes / 60), "hour")
