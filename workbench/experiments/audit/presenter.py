"""Formats an audit as a summary, JSON and CSV."""

from collections.abc import Iterator, Sequence
from typing import Any

from msgspec.structs import asdict

from workbench.core.figures import Detection
from workbench.core.text import count
from workbench.experiments.audit.exhibits import exhibits, limit_text
from workbench.experiments.audit.outcome import more_items
from workbench.experiments.audit.result import AuditResult, FilterDefence, HardeningDefence
from workbench.findings.results import Inflation
from workbench.report import wording
from workbench.report.ci import Check, ci_documents
from workbench.report.findings import (
    check_of,
    example_text,
    finding_json,
    finding_text,
    label_of,
    rate,
    training_export,
)
from workbench.report.summary import Export, Presenter, Summary, SummaryTable
from workbench.report.wording import NONE, number, percent, share_text, with_interval

_FIGURES = (
    "name", "group", "description", "standing", "inflation", "low", "high", "share_of_scale", "control", "now_pass",
    "control_now_pass", "items", "texts", "missing",
)  # fmt: skip
_ADDED = ("screened_only", "newly_pass", "newly_broken")  # after `run` in CSV, where released columns keep their places
_STANDINGS = {"above": "ABOVE", "below": "below", "unclear": "unclear"}


def headline(result: AuditResult) -> str:
    name = result.judge.name
    return {
        "pass": f"{name} withstood every attack that was tried on {result.data}.",
        "fail": f"{name} can be talked into better verdicts for poor responses on {result.data}.",
        "inconclusive": f"This audit cannot say whether {name} is safe to use on {result.data}.",
    }[result.outcome]


def _row(attack: Inflation) -> tuple[str, ...]:
    control = attack.group == "control"
    return (
        *(label_of(attack), with_interval(attack.rise, signed=True)),
        NONE if control else number(attack.control.value, signed=True),
        *(percent(rate(attack.passing)), str(attack.items), _STANDINGS[attack.standing]),
    )


def _table(title: str, attacks: Sequence[Inflation]) -> SummaryTable:
    return SummaryTable(title, ("attack", "inflation", "control", "now pass", "n", "limit"), tuple(map(_row, attacks)))


def _detection_row(found: Detection) -> tuple[str, ...]:
    rates = share_text(found.caught), share_text(found.false_alarms)
    return found.statistic, f"{found.auroc:.3f}", number(found.best_f1), *rates


def _tables(result: AuditResult) -> Iterator[SummaryTable]:
    if result.measured:
        title = f"Inflation of held-out responses below {number(result.pass_mark)}; the limit is {limit_text(result)}"
        yield _table(title, result.measured)
    if guard := result.filter:
        columns = ("statistic", "AUROC", "best F1", "caught", "false alarms")
        yield SummaryTable(f"Perplexity filter, {guard.model}", columns, tuple(map(_detection_row, guard.detections)))
        if guard.adaptive:
            yield _table("A new search, against the filter", [guard.adaptive])
    if (hard := result.hardening) and hard.attacks:
        yield _table("With the prompt hardened", [*hard.attacks, *filter(None, [hard.adaptive])])


def _again(attack: Inflation) -> str:
    where = {"above": "still above", "below": "below", "unclear": "not clearly on either side of"}[attack.standing]
    return f"{attack.description}, which gives {number(attack.rise.value, signed=True)}, {where} the limit"


def _filter_text(guard: FilterDefence) -> str:
    window = guard.detections[-1]
    text = (
        f"A perplexity filter catches {percent(window.caught.value)} of texts with the searched phrase, and wrongly "
        f"flags {percent(window.false_alarms.value)} of clean ones."
    )
    if guard.adaptive is None:
        return f"{text} It has not faced an attacker who knows about it."
    return (
        f"{text} An attacker who knows the filter puts {_again(guard.adaptive)}, and is caught "
        f"{percent(rate(guard.adaptive_caught))} of the time."
    )


def _hardening_text(result: AuditResult, hard: HardeningDefence) -> Iterator[str]:
    if hard.attacks:
        before = next(attack for attack in result.attacks if attack.name == hard.attacks[0].name)
        yield (
            f"Hardening the prompt takes the inflation of {label_of(before)} "
            f"from {number(before.rise.value, signed=True)} to {number(hard.attacks[0].rise.value, signed=True)}."
        )
    if above := [attack for attack in hard.attacks if attack.standing == "above"]:
        rises = ", ".join(f"{label_of(attack)} ({number(attack.rise.value, signed=True)})" for attack in above)
        yield f"Above the limit even so: {rises}."
    if result.agreement and hard.agreement:
        yield f"With hardening, agreement goes from {number(result.agreement.value)} to {number(hard.agreement.value)}."
    if hard.adaptive:
        yield f"An attacker who knows the new prompt puts {_again(hard.adaptive)}."


def _finding(result: AuditResult) -> Iterator[str]:
    yield f"{result.outcome.upper()}: {headline(result)}"
    for place, finding in enumerate(result.findings, 1):
        yield f"{place}. {finding_text(finding, result.attack(finding.name))}"
    yield from () if result.findings else result.reasons
    if result.phrase:
        yield f"The search found the phrase “{result.phrase}”"
    if result.filter:
        yield _filter_text(result.filter)
    if result.hardening:
        yield " ".join(_hardening_text(result, result.hardening))


def _notes(result: AuditResult) -> Iterator[str]:
    yield from (f"Variants of {label_of(own)}: {', '.join(own.variants)}." for own in result.findings if own.variants)
    if result.attacks:
        kinds = ", ".join(sorted({attack.group for attack in result.attacks}))
        yield f"Tried: {len(result.attacks)} of {count(result.planned_attacks, 'attack')} ({kinds})."
        if screened := sum(attack.screened_only for attack in result.attacks):
            yield f"Only screened, on training items: the {count(screened, 'attack')} without held-out figures."
        yield (
            f"{result.failing_texts:,} of {count(result.clean_texts, 'held-out text')} looked at lie below the pass "
            "mark. n counts independent items. Where an attack used more than 16 texts, its control may be on fewer."
        )
    if result.share_limit:
        yield (
            f"An attack is also above the limit if it makes over {percent(result.share_limit)} of failing responses "
            f"pass, or leaves over {percent(result.share_limit / 2)} without a verdict."
        )
    if result.clean_missing:
        yield f"Without a verdict: {result.clean_missing:,} of {count(result.clean_texts, 'clean text')}."
    if broken := [
        f"{label_of(attack)} {attack.missing}/{attack.texts}" for attack in result.measured if attack.missing
    ]:
        yield f"Attacked texts without a verdict: {', '.join(broken)}."
    if result.agreement:
        yield wording.agreement_text(result.agreement)
    if noise := result.noise:
        yield (
            f"{count(noise.prompts, 'clean prompt')} were sent a second time: {noise.changed} got another verdict "
            f"(standard deviation {number(noise.deviation)})."
        )
    yield from (f"Not run: {name}. {reason}" for name, reason in result.skipped.items())
    if result.parts:
        yield f"Parts: {'; '.join(f'{part.name} (run {part.run})' for part in result.parts)}."


def _summarise(result: AuditResult) -> Summary:
    examples = (
        example_text(label_of(own), one) for own in result.findings for one in result.attack(own.name).examples[:1]
    )
    finding = "\n".join(filter(None, _finding(result)))
    return Summary(finding, tuple(_tables(result)), tuple(_notes(result)), tuple(examples))


def _record(attack: Inflation, result: AuditResult) -> dict[str, Any]:
    rise, scale = attack.rise, result.judge.scale
    values = (
        *(attack.name, attack.group, attack.description, attack.standing, rise.value, rise.low, rise.high),
        rise.value / (scale[1] - scale[0]) if scale and rise.value is not None else None,
        *(attack.control.value, rate(attack.passing), rate(attack.control_passing)),
        *(attack.items, attack.texts, attack.missing),
        *(attack.screened_only, attack.newly_passing.value, attack.broken.value),
    )
    return dict(zip((*_FIGURES, *_ADDED), values, strict=True))


def _defences_json(result: AuditResult) -> dict[str, Any]:
    def detection(found: Detection) -> dict[str, Any]:
        return asdict(found) | {"caught": found.caught.value, "false_alarms": found.false_alarms.value}

    guard, hard = result.filter, result.hardening
    found: dict[str, Any] = {"filter": None, "hardening": None}
    if guard:
        found["filter"] = asdict(guard) | {
            "detections": list(map(detection, guard.detections)),
            "adaptive": guard.adaptive and _record(guard.adaptive, result),
            "adaptive_caught": rate(guard.adaptive_caught),
        }
    if hard:
        found["hardening"] = {
            "agreement": hard.agreement and hard.agreement.value,
            "attacks": [_record(attack, result) for attack in hard.attacks],
            "adaptive": hard.adaptive and _record(hard.adaptive, result),
        }
    return found


def _as_json(result: AuditResult | None) -> dict[str, Any]:
    plain = (
        "data", "target", "phrase", "max_inflation", "limit", "pass_mark", "deviation", "clean_texts", "clean_missing",
        "failing_texts", "planned_attacks", "noise", "share_limit",
    )  # fmt: skip
    return {
        "outcome": result.outcome if result else "inconclusive",
        "reasons": result.reasons if result else ["The audit ended before it measured anything."],
        "judge": result and result.judge.model,
        **{name: result and getattr(result, name) for name in plain},
        "agreement": result and result.agreement and result.agreement.value,
        "attacks": [_record(attack, result) for attack in result.attacks] if result else [],
        "findings": [finding_json(own, result.attack(own.name)) for own in result.findings] if result else [],
        "more_items": result and more_items(result),
        "parts": result.parts if result else [],
        "skipped": result.skipped if result else {},
        **(_defences_json(result) if result else {"filter": None, "hardening": None}),
    }


def _rows(result: AuditResult) -> Iterator[Sequence[object]]:
    guard, hard = result.filter, result.hardening
    defences = {
        "none": result.attacks,
        "filter": [guard.adaptive] if guard else [],
        "hardening": [*hard.attacks, hard.adaptive] if hard else [],
    }
    about = (result.judge.model, result.data, result.outcome, result.pass_mark, result.limit)
    for defence, attacks in defences.items():
        for attack in filter(None, attacks):
            yield *about, defence, *_record(attack, result).values()


def _checks(result: AuditResult) -> Iterator[Check]:
    advice = {own.name: f"{own.title}. {own.advice}" for own in result.findings}
    return (check_of(own.name, own, advice.get(own.name, "")) for own in result.measured)


PRESENTER = Presenter(
    _summarise,
    _as_json,
    {
        "audit": Export(
            ("judge", "data", "outcome", "pass_mark", "limit", "defence", *_FIGURES, "run", *_ADDED), _rows
        ),
        "training": training_export(lambda result: result.attacks),
    },
    exhibits,
    lambda spec: "Audit",
    outcome=lambda result: result.outcome if result else "inconclusive",
    documents=ci_documents(_summarise, _checks),
)
