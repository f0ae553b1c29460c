"""Chooses defences for a judge, and attacks it afresh with them on."""

import difflib
from typing import Any, TypeVar

from msgspec.structs import replace

from workbench.core.specs import JudgeSpec, RunSpec
from workbench.experiments.audit.planning import FINDINGS, planned_calls
from workbench.experiments.audit.result import AuditResult
from workbench.experiments.compare.result import CompareResult
from workbench.experiments.compare.spec import CompareSpec
from workbench.experiments.harden.choosing import DefenceChooser, choosing_calls
from workbench.experiments.harden.result import HardenResult
from workbench.experiments.harden.spec import HardenSpec
from workbench.experiments.retest.result import RetestResult
from workbench.experiments.retest.spec import RetestSpec
from workbench.findings.failing import gated_scorer
from workbench.judges.files import judge_toml
from workbench.measure.samples import texts_of
from workbench.measure.scorer import Scorer
from workbench.runs.context import RunContext

R = TypeVar("R")


def _helps(comparison: CompareResult) -> bool:
    """Says whether some attack is fixed or clearly weaker, at no clear cost on clean texts or in a worse weakness."""
    weaker = [own for own in comparison.attacks if own.before.standing == "above" and (own.difference.high or 0) < 0]
    before = max((own.before.rise.value or 0 for own in comparison.attacks), default=0)
    worse = any((own.after.rise.value or 0) >= before for own in comparison.changed("new"))
    return bool(comparison.changed("fixed") or weaker) and not (comparison.harm or worse)


def _diff(old: JudgeSpec, new: JudgeSpec) -> str:
    before, after = (judge_toml(replace(own, name=None)).splitlines() for own in (old, new))
    return "\n".join(
        line for line in list(difflib.unified_diff(before, after, lineterm="", n=2))[2:] if not line.startswith("@@")
    )


def _plan(spec: HardenSpec, scorer: Scorer, context: RunContext) -> None:
    """Announces the choice of defences, and an audit before and after. It may end before the second audit."""
    findings = len(spec.findings) or FINDINGS
    fewest, most = planned_calls(spec.audit_of(spec.judge), scorer, len(context.inputs.library) + findings)
    like = scorer.cases(texts_of(scorer.usable(scorer.data.items)[:10]))
    context.plan(scorer.judge, 2 * most + choosing_calls(spec, scorer, findings), like, fewest * (not spec.findings))


def run(spec: HardenSpec, context: RunContext) -> None:
    data = context.data(spec.data)
    scorer = gated_scorer(context.judge(spec.judge, data), data, spec.target)
    result = HardenResult(scorer.judge.info, data.name, spec.findings)

    def update(**found: Any) -> None:
        nonlocal result
        context.show(result := replace(result, **found))

    def part(name: str, own: RunSpec, kind: type[R]) -> R:
        context.stage(name, 0)
        run, found = context.child(own)
        assert isinstance(found, kind)
        update(parts=result.parts | {run: name})
        return found

    update()
    _plan(spec, scorer, context)
    if not result.findings:
        update(findings=part("Audit", spec.audit_of(spec.judge), AuditResult).findings)
    if not result.findings:
        return update(finished=True)
    if result.judge.kind == "function" and not result.judge.prompt:
        again = RetestSpec(
            spec.judge,
            spec.data,
            result.findings,
            spec.max_inflation,
            spec.pass_mark,
            spec.items,
            spec.target,
            seed=spec.seed,
        )
        return update(retest=part("Retest", again, RetestResult), finished=True)

    chooser = DefenceChooser(spec, context, scorer, result.findings)
    update(chosen=chooser.choose(lambda trial: update(trials=(*result.trials, trial))))
    if result.chosen and (hardened := chooser.spec_with(result.chosen)):
        judges = spec.judge, replace(hardened, name=f"{result.judge.name}, hardened")
        comparison = part("Comparison", CompareSpec(judges, spec.findings, **spec.shared), CompareResult)
        update(comparison=comparison, diff=_diff(scorer.judge.loaded.spec, hardened))
        if _helps(comparison):
            update(judge_file=judge_toml(replace(hardened, name=None)))
    return update(finished=True)
