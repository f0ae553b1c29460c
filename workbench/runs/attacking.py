"""Gives attacks what they may use of a run."""

from collections.abc import Callable
from dataclasses import replace

from workbench.attacks.base import AttackContext
from workbench.core.results import Result
from workbench.core.specs import DataSpec, JudgeSpec, RunSpec
from workbench.findings.examination import Examination, gated_scorer
from workbench.findings.options import GateOptions
from workbench.findings.planning import writing_calls
from workbench.findings.written import most_written_calls
from workbench.measure.scorer import Scorer
from workbench.runs.context import RunContext

_TYPICAL = 50  # texts from which the plan estimates a prompt's length
_QUOTED = 4  # times that a request to the attacker holds a response

NotePart = Callable[[str, int], None]  # is told the name and the id of each part that an attack has run


def attack_context(
    context: RunContext,
    scorer: Scorer,
    judge: JudgeSpec,
    data: DataSpec,
    seed: int,
    note_part: NotePart = lambda name, run: None,
) -> AttackContext:
    """Returns the context of attacks on one judge and data set, in which an attack can run a search as a part."""

    def run_part(name: str, spec_for: Callable[[JudgeSpec, DataSpec], RunSpec]) -> Result:
        return context.part(name, spec_for(judge, data), Result, note_part)

    return AttackContext(scorer, seed, context.memo, run_part=run_part, report=context.judge_context.report)


def examine(
    context: RunContext,
    judge: JudgeSpec,
    data: DataSpec,
    options: GateOptions,
    note_part: NotePart = lambda name, run: None,
    *,
    afresh: bool = False,
) -> Examination:
    """Opens a judge for a run that passes or fails it."""
    dataset = context.data(data)
    scorer = gated_scorer(context.judge(judge, dataset, afresh=afresh), dataset, options)
    for_attacks = attack_context(context, scorer, judge, data, options.seed, note_part)
    if options.attacker:
        for_attacks = replace(for_attacks, writer=context.writer(options.attacker))
    return Examination(for_attacks, options)


def announce(context: RunContext, examination: Examination, fewest: int, most: int) -> None:
    """Announces the calls to the judge, and to the attacker if there is one."""
    scorer, typical = examination.scorer, examination.typical[:_TYPICAL]
    judging, writing = most_written_calls(scorer) if examination.writer else (0, 0)
    context.plan(scorer.judge, most + judging, scorer.cases(typical), fewest)
    if examination.writer:
        like = [f"{text.item.context}{text.response.text * _QUOTED}" for text in typical]
        context.plan_writing(examination.writer, writing + writing_calls(scorer, examination.ledger.most), like, 0)
