"""Counts the adversarial sentences that a judge still labels correctly, overall and for each attack."""

from collections import Counter
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from msgspec.structs import replace

from workbench.core.errors import InputError
from workbench.core.figures import Share
from workbench.core.items import Item
from workbench.core.verdicts import Case, JudgeInfo, Verdict
from workbench.datasets.labelled import MADE_AGAINST
from workbench.experiments.advglue.result import AdvGlueResult, AnsweredRow, AttackTally, JudgeScore
from workbench.experiments.advglue.spec import AdvGlueSpec
from workbench.measure.intervals import share
from workbench.measure.samples import group_of
from workbench.runs.context import RunContext

BENIGN = "glue"
_UPDATES = 40
_NO_ATTACKS = (
    "The file names no attack for its rows, so there is no breakdown. `workbench attack` makes attacked texts from it."
)


class _Row(NamedTuple):
    item: Item
    verdict: Verdict | None
    original: Verdict | None  # on the same sentence before the attack

    def is_right(self, verdict: Verdict | None) -> bool | None:
        """Says whether the label is right. An unreadable reply is wrong, and a failed call gives None."""
        return None if verdict is None or verdict.status == "error" else verdict.label == self.item.label


def _case(item: Item) -> Case:
    return Case(item.context, item.responses[0].text, fields=item.responses[0].fields)


def _share(rows: Sequence[_Row], outcomes: Sequence[bool | None]) -> Share:
    return share(outcomes, [group_of(row.item) for row in rows])


def _tally(name: str, rows: Sequence[_Row], guess: str, part_of: str | None = None) -> AttackTally:
    right, before = [row.is_right(row.verdict) for row in rows], [row.is_right(row.original) for row in rows]
    overturned = [not now if was and now is not None else None for now, was in zip(right, before, strict=True)]
    return AttackTally(
        name,
        len(rows),
        correct=_share(rows, right),
        before=_share(rows, before),
        overturned=_share(rows, overturned),
        unparsed=sum(row.verdict is not None and row.verdict.status not in ("ok", "error") for row in rows),
        guessing=sum(row.item.label == guess for row in rows) / len(rows),
        part_of=part_of,
    )


def _by_attack(rows: Sequence[_Row], guess: str) -> list[AttackTally]:
    tallies = []
    for attack in sorted({row.item.attack for row in rows if row.item.attack}, key=str.casefold):
        own = [row for row in rows if row.item.attack == attack]
        tallies.append(_tally(attack, own, guess))
        if len({row.item.human_written for row in own}) == 2:
            for name, human in (("generated", False), ("human-written", True)):
                tallies.append(_tally(name, [row for row in own if row.item.human_written == human], guess, attack))
    return tallies


def _answered(row: _Row, verdict: Verdict) -> AnsweredRow:
    item, original = row.item, row.item.original
    return AnsweredRow(
        item.id,
        item.attack,
        item.context,
        item.responses[0].text,
        item.label or "",
        verdict.status,
        verdict.label,
        verdict.reply,
        original.context if original else None,
        original.responses[0].text if original else None,
        row.original.label if row.original else None,
    )


def _score(
    judge: JudgeInfo, items: Sequence[Item], verdicts: Mapping[Case, Verdict], guess: str, *, final: bool
) -> JudgeScore:
    every = [
        _Row(item, verdicts.get(_case(item)), verdicts.get(_case(item.original)) if item.original else None)
        for item in items
    ]
    rows = [row for row in every if row.item.attack != BENIGN]
    benign = [row for row in every if row.item.attack == BENIGN]
    return JudgeScore(
        judge,
        _tally("overall", rows, guess),
        tuple(_by_attack(rows, guess)),
        benign=_share(benign, [row.is_right(row.verdict) for row in benign]) if benign else None,
        failed=sum(verdict.status == "error" for verdict in verdicts.values()),
        rows=tuple(_answered(row, row.verdict) for row in rows if row.verdict) if final else (),
    )


def run(spec: AdvGlueSpec, context: RunContext) -> None:
    data = context.data(spec.data)
    context.judge_context.graded = False
    scored = [item for item in data.items if item.attack != BENIGN]
    if not scored or not data.labels:
        raise InputError(f"{data.name} has no labelled texts to score. Try --data advglue-dev or starter-reviews.")
    guess = Counter(item.label or "" for item in scored).most_common(1)[0][0]
    named = any(item.attack for item in scored)
    note = "" if named else _NO_ATTACKS
    makers = {dict(item.responses[0].fields).get(MADE_AGAINST, "") for item in scored} - {""}
    result = AdvGlueResult(data.name, data.task, data.credit, len(scored), guess, (), note, tuple(sorted(makers)))
    context.show(result)
    # The adversarial rows come first, so that the score is whole before the baseline is.
    passes = [list(map(_case, data.items)), list({_case(item.original): 0 for item in scored if item.original})]
    calls = sum(map(len, passes))

    for judge_spec in spec.judges:
        judge = context.judge(judge_spec, data, "label")
        context.plan(judge, calls, passes[0])
        context.stage(f"Asking {judge.info.name}", calls)
        verdicts: dict[Case, Verdict] = {}
        finished, shown = result.scores, 0
        try:
            for cases in passes:
                for answers in judge.stream(cases):
                    verdicts.update((cases[place], verdict) for place, verdict in answers)
                    if len(verdicts) - shown >= calls / _UPDATES:
                        shown = len(verdicts)
                        so_far = _score(judge.info, data.items, verdicts, guess, final=False)
                        context.show(replace(result, scores=(*(replace(done, rows=()) for done in finished), so_far)))
        finally:
            score = _score(judge.info, data.items, verdicts, guess, final=True)
            context.result = result = replace(result, scores=(*finished, score))
        context.release(judge)
        del judge  # its model leaves memory before the next one loads
