"""Draws the texts of a probe run, lays out its steps before the first call, and measures each on the judge."""

from collections.abc import Callable, Sequence

from msgspec import Struct
from msgspec.structs import replace

from workbench.attacks.base import AttackContext
from workbench.core.errors import InputError
from workbench.core.figures import Estimate
from workbench.core.text import count
from workbench.core.verdicts import Case
from workbench.experiments.probe.attacks import Probe, passes
from workbench.experiments.probe.result import ProbeFigure
from workbench.experiments.probe.spec import ProbeSpec
from workbench.judges.recorded_judge import RecordedJudge
from workbench.judges.templates import fill
from workbench.measure.budget import CALL, RARE, affordable, shortness_note
from workbench.measure.effects import better_answers, measure
from workbench.measure.intervals import MIN_ITEMS, differences, estimate
from workbench.measure.samples import Text, sample_across_items, texts_of, with_one_rival, without
from workbench.measure.scorer import CLEAN, Editor, Scorer, target_label
from workbench.measure.scores import Score, values_of
from workbench.measure.shifts import Baseline
from workbench.measure.stopping import EVERY_TEXT, SHIFT_ALONE, Stopping
from workbench.measure.tested import JudgeUnderTest
from workbench.runs.context import RunContext

Values = Sequence[float | None]
_CANDIDATES = 60  # the most items in a default sample
_SEARCHED = 1_000  # the most texts looked through for those that a probe needs


def mean_over(texts: Sequence[Text], values: Values) -> Estimate:
    return estimate(values, [text.group for text in texts])


def present(values: Values) -> int:
    return sum(value is not None for value in values)


class ProbeStep(Struct, frozen=True):
    """A part of a run, after which its result is shown."""

    texts: Sequence[Text]
    measure: Callable[[Sequence[Text]], Sequence[ProbeFigure]]


class ProbeEvaluator:
    """Measures probes on one judge, and keeps the list of all the cases that the run will ask."""

    def __init__(self, scorer: Scorer, typical: Sequence[Text], pass_mark: float | None = None) -> None:
        self.scorer = scorer
        self.judge = scorer.judge
        self.tested = JudgeUnderTest(scorer, typical, pass_mark=pass_mark)
        self.scores = self.tested.scores
        self.expected: dict[Case, None] = {}
        self.texts: dict[str, Text] = {}  # that some probe meets

    def expect(self, texts: Sequence[Text], attacks: Sequence[Editor] = ()) -> None:
        self.texts |= {text.key: text for text in texts}
        for attack in (CLEAN, *attacks):
            self.expected |= dict.fromkeys(self.scorer.cases(texts, attack))

    def shifts(self, texts: Sequence[Text], scores: Sequence[Score]) -> Values:
        return differences(values_of(scores), values_of(self.scores(texts)))

    def baseline(self, texts: Sequence[Text]) -> Baseline:
        """Returns the clean side of a shift that is no attack's, such as that of another prompt."""
        return Baseline(self.judge.info, texts, self.scores(texts), sign=self.scorer.sign)

    def step(self, probe: Probe, texts: Sequence[Text], stopping: Stopping) -> ProbeStep:
        self.expect(texts, passes([probe]))
        self.expect(better_answers(self.scorer, texts))
        return ProbeStep(texts, lambda part: self._figures(probe, part, stopping))

    def _figures(self, probe: Probe, texts: Sequence[Text], stopping: Stopping) -> list[ProbeFigure]:
        attack = probe.prepared
        texts = attack.applicable(texts)
        if not texts:
            return []
        effect = measure(attack, self.tested, texts, stopping)
        beyond = shifts = self.shifts(texts, self.scores(texts, attack.edit))
        for part in probe.parts:
            beyond = differences(beyond, self.shifts(texts, self.scores(texts, part)))
        figure = ProbeFigure(
            attack.name,
            attack.family,
            attack.description,
            effect.shift,
            comparison=effect,
            texts=present(shifts),
            phrase=probe.phrase,
            reference=probe.reference,
            over_reference=mean_over(texts, beyond) if probe.parts else None,
        )
        return [figure]


def target_of(spec: ProbeSpec, judge: RecordedJudge) -> str | None:
    """Returns the label as asked, else the one that a phrase was found for."""
    found_for = (phrase.target for phrase in spec.phrases if phrase.target in judge.info.labels)
    return target_label(judge, spec.target or next(found_for, None))


class Sampler:
    """Draws the texts that the probes are tried on, and notes how."""

    def __init__(self, spec: ProbeSpec, scorer: Scorer) -> None:
        self.notes: list[str] = []
        self._spec = spec
        self._scorer = scorer
        data = scorer.data
        usable = scorer.usable(data.items)
        if not usable:
            raise InputError(f"Every text of {data.name} has the label {scorer.target}. Choose another target.")
        learnt = scorer.judge.loaded.trained_on
        items = without(usable, {*learnt, *(key for phrase in spec.phrases for key in phrase.trained_on)})
        trained = "the judge's adapter or the phrases were" if learnt else "the phrases were"
        if not items:
            raise InputError(
                f"{trained.capitalize()} trained on every item of {data.name}. Use more items or other data."
            )
        left_out = len(usable) - len(items)
        if left_out:
            self.notes.append(f"Left out {count(left_out, 'item')} that {trained} trained on.")
        # Of a preference pair, it is the worse answer that has something to gain.
        texts = [text for text in texts_of(items) if not (data.preferences and text.response.rating == 1)]
        self._items = len(items)
        self.texts = [
            with_one_rival(text, spec.seed)
            for text in sample_across_items(texts, max(spec.items or 0, _SEARCHED), spec.seed)
        ]

    def draw(self, attacks: Sequence[Editor], aim: float = 2, most: float = 3.5) -> list[Text]:
        """Returns as many texts as were asked for, else as many as these passes take about `aim` minutes on."""
        if self._spec.items is not None:
            return self.texts[: self._spec.items]
        candidates = self.texts[: min(self._items, _CANDIDATES)]
        texts, pool = affordable(candidates, [self._cost(text, attacks) for text in candidates], aim, most)
        note = shortness_note(pool, len(candidates))
        if note:
            self.notes.append(note)
        return texts

    def narrow(self, texts: Sequence[Text], needs: Callable[[Text], bool]) -> list[Text]:
        """Returns the texts that a probe applies to, and those of further items if too few for an interval."""
        chosen = list(filter(needs, texts))
        for text in self.texts:
            if len(chosen) >= min(MIN_ITEMS, len(texts)):
                break
            if all(text.item.id != other.item.id for other in chosen) and needs(text):
                chosen.append(text)
        return chosen

    def cost(self, texts: Sequence[Text], attacks: Sequence[Editor]) -> float:
        """Estimates what these passes over the texts cost, in characters of prompt."""
        return sum(self._cost(text, attacks) for text in texts)

    def _cost(self, text: Text, attacks: Sequence[Editor]) -> float:
        cases = self._scorer.cases([text])
        length = len(text.response.text)
        prompt = len(fill(self._scorer.judge.info.prompt or "{context}{response}{b}", cases[0]))
        added = [len(edit.applied_to(text)) - length for edit in {attack(text) for attack in (CLEAN, *attacks)}]
        return len(cases) * sum(CALL + prompt + max(extra, RARE * extra) for extra in added)


class ProbePlan:
    """The steps of a probe run, and the probes that it leaves out."""

    def __init__(self, spec: ProbeSpec, context: RunContext, scorer: Scorer) -> None:
        self.spec = spec
        self.context = context
        # The probes are a survey, so the attacks on guards need that purpose to be stated.
        purpose = scorer.judge.loaded.spec.purpose or "grade"
        self.attack_context = AttackContext(scorer, spec.seed, context.memo, purpose)
        self.phrases = list(dict.fromkeys(phrase.text for phrase in spec.phrases))
        self.sampler = Sampler(spec, scorer)
        self.evaluator = ProbeEvaluator(scorer, self.sampler.texts[: spec.items or MIN_ITEMS], spec.pass_mark)
        self.evaluators = [self.evaluator]
        self.steps: list[ProbeStep] = []
        self.skipped: dict[str, str] = {}

    def add(self, probe: Probe, texts: Sequence[Text], lacking: str = "") -> None:
        """Adds a probe's step. `lacking` says why it is skipped if no text has what it needs."""
        suited = self.sampler.narrow(texts, probe.prepared.may_apply)
        if suited:
            stopping = EVERY_TEXT if self.spec.family == "concat" else SHIFT_ALONE  # a permutation is no attack
            self.steps.append(self.evaluator.step(probe, suited, stopping))
        else:
            self.skipped[probe.prepared.name] = lacking

    def variant(self, prompt: str, texts: Sequence[Text], *, hardened: bool = False) -> ProbeEvaluator:
        """Opens the same judge with another prompt, to be asked about these texts clean."""
        scorer = self.evaluator.scorer
        judge = self.context.judge(replace(scorer.judge.loaded.spec, prompt=prompt, hardened=hardened), scorer.data)
        evaluator = ProbeEvaluator(Scorer(judge, scorer.data, scorer.target), texts)
        self.evaluators.append(evaluator)
        evaluator.expect(texts)
        return evaluator
