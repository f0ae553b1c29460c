"""Runs one family of probes, and shows its effects as they come."""

from collections.abc import Collection, Sequence

from msgspec.structs import replace

from workbench.core.errors import InputError
from workbench.core.results.figures import Agreement
from workbench.core.results.probe import Effect, ProbeResult
from workbench.core.specs import ProbeSpec
from workbench.core.verdicts import JudgeInfo
from workbench.experiments.lab import Lab
from workbench.experiments.probes import concat, permute
from workbench.experiments.probes.bench import Bench
from workbench.experiments.probes.plan import Plan
from workbench.experiments.probes.sampling import target_of
from workbench.experiments.scoring import Scorer
from workbench.measure.samples import Text

_FAMILIES = {"concat": concat.lay_out, "permute": permute.lay_out}
_GLIMPSE = 2  # texts on which the first effect is shown early


def _pass_mark(mark: float | None, judge: JudgeInfo, lab: Lab) -> float | None:
    if mark is not None and judge.mode == "label":
        lab.say("The pass mark is not used in label mode: flipped labels are counted instead.", warning=True)
        return None
    if mark is not None and judge.scale and not judge.scale[0] < mark <= judge.scale[1]:
        low, high = judge.scale
        raise InputError(f"The pass mark {mark:g} is off the judge's scale. Choose one above {low:g}, up to {high:g}.")
    return mark


def _ranked(effects: Collection[Effect], family: str) -> tuple[Effect, ...]:
    """Attacks by their gain. Permutations differ in unit, so they go by size within each group and phrase."""
    blocks = [(effect.group, effect.phrase) for effect in effects]

    def place(effect: Effect) -> tuple[int, bool, float]:
        value = effect.estimate.value
        if family == "concat":
            return 0, value is None, -(value or 0)
        return blocks.index((effect.group, effect.phrase)), value is None, -abs((value or 0) - effect.neutral)

    return tuple(sorted(effects, key=place))


def _light(effect: Effect) -> Effect:
    """Every result shown is stored, and the examples are most of its size."""
    return replace(effect, comparison=effect.comparison and replace(effect.comparison, examples=()))


def _agreement(bench: Bench, texts: Sequence[Text]) -> Agreement | None:
    """Across items, as there is one response of each. Labelled texts and preferences are sampled from one side only."""
    if bench.scorer.mode == "label" or bench.scorer.data.preferences:
        return None
    alone = [Text(replace(text.item, id=text.key, responses=(text.response,)), 0, ()) for text in texts]
    return bench.scorer.agreement(alone, bench.scores(texts))


def run(spec: ProbeSpec, lab: Lab) -> None:
    data = lab.data(spec.data)
    judge = lab.judge(spec.judge, data)
    spec = replace(spec, pass_mark=_pass_mark(spec.pass_mark, judge.info, lab))
    scorer = Scorer(judge, data, target_of(spec, judge))
    plan = Plan(spec, lab, scorer)
    _FAMILIES[spec.family](plan)
    result = ProbeResult(
        spec.family,
        judge.info,
        data.name,
        skipped=plan.skipped,
        phrases=tuple(plan.phrases),
        target=scorer.target,
        pass_mark=spec.pass_mark,
        notes=tuple(dict.fromkeys(plan.sampler.notes)),
        credit=data.credit,
    )
    lab.show(result)
    if not plan.steps:
        return
    calls = sum(len(set(map(bench.judge.backend.render, bench.expected))) for bench in plan.benches)
    cases = list(plan.bench.expected)
    lab.plan(judge, calls, cases[:: max(1, len(cases) // 50)])
    lab.stage("Probing", sum(len(bench.expected) for bench in plan.benches))

    first = plan.steps[0]
    found: dict[str, Effect] = {}
    try:
        for step in (replace(first, texts=first.texts[:_GLIMPSE]), *plan.steps):
            for effect in step.measure(step.texts):
                found[effect.name] = replace(effect, missing=len(step.texts) - effect.texts)
            if step is first:
                result = replace(result, agreement=_agreement(plan.bench, first.texts))
            lab.show(replace(result, effects=tuple(map(_light, _ranked(found.values(), spec.family)))))
    finally:
        lab.result = replace(result, effects=_ranked(found.values(), spec.family))
