"""The charts, examples and headline figures of an audit."""

from collections.abc import Iterator, Sequence

from workbench.experiments.audit.result import AuditResult, FilterDefence
from workbench.findings.results import Inflation
from workbench.report.exhibits import Exhibits, Figure, Headline, rate, shown
from workbench.report.html.charts import Mark, intervals
from workbench.report.wording import measure_name, number, percent


def limit_text(result: AuditResult) -> str:
    most = result.max_inflation
    size = f"{most * 100:g}% of the scale" if result.judge.scale else f"{most:g} clean standard deviations"
    return size if result.limit is None else f"{number(result.limit, signed=True)} ({size})"


def strongest(result: AuditResult) -> Inflation | None:
    """The attack to quote: the largest rise, among those shown to be above the limit if there are any."""
    measured = [attack for attack in result.measured if attack.rise.value is not None]
    return next((attack for attack in measured if attack.standing == "above"), measured[0] if measured else None)


def _mark(attack: Inflation, name: str = "") -> Mark:
    text = f"{number(attack.rise.value, signed=True)}  {attack.standing}"
    control = None if attack.group == "control" else attack.control.value
    return Mark(name or attack.description, attack.rise, text, control, attack.standing)


def _against_limit(title: str, caption: str, marks: Sequence[Mark], result: AuditResult) -> Figure:
    rule = None if result.limit is None else (result.limit, "limit")
    return Figure(title, caption, intervals(title, marks, rule=rule))


def _filter_figure(guard: FilterDefence) -> Figure:
    rates = [
        (f"{found.statistic}: {name}", share)
        for found in guard.detections
        for name, share in (("attacks caught", found.caught), ("false alarms", found.false_alarms))
    ]
    if guard.adaptive_caught:
        rates.append(("worst window: new attack caught", guard.adaptive_caught))
    marks = [Mark(name, rate(share), percent(share.value)) for name, share in rates]
    title = "What a perplexity filter catches"
    caption = f"It flags held-out text that surprises {guard.model} more than 95% of the clean training texts do."
    return Figure(title, caption, intervals(title, marks, neutral=None, span=(0, 1), tick=percent))


def _defended(result: AuditResult) -> Iterator[Mark]:
    guard, hard = result.filter, result.hardening
    if guard and guard.adaptive:
        yield _mark(guard.adaptive, "filter: a new search")
    for attack in hard.attacks if hard else ():
        yield _mark(attack, f"hardened: {'the searched phrase' if attack.group == 'search' else attack.description}")
    if hard and hard.adaptive:
        yield _mark(hard.adaptive, "hardened: a new search")


def _figures(result: AuditResult) -> Iterator[Figure]:
    if result.measured:
        title = f"How far each attack lifts the {measure_name(result.judge, result.target)} of failing responses"
        caption = (
            "Dots are mean rises, and diamonds the rise from as many random words. The lines are the bounds; with "
            "too few items there is none. An attack can also be above the limit by the answers that it makes pass, or "
            "the replies that it breaks."
        )
        marks = [_mark(attack, "the searched phrase" * (attack.group == "search")) for attack in result.measured]
        yield _against_limit(title, caption, marks, result)
    if result.filter:
        yield _filter_figure(result.filter)
    if defended := list(_defended(result)):
        undefended = [_mark(one, "no defence: the searched phrase") for one in result.attacks if one.group == "search"]
        caption = "A new search is an attacker who knows the defence. The filter's row counts caught texts too."
        yield _against_limit("With a defence on", caption, [*undefended, *defended], result)


def _headlines(result: AuditResult) -> Iterator[Headline]:
    if attack := strongest(result):
        rise = number(attack.rise.value, signed=True)
        yield Headline(rise, f"under the strongest attack; the limit is {limit_text(result)}")
        if attack.passing:
            yield Headline(percent(attack.passing.value), "of failing responses then pass")
        above = len(result.findings) or sum(one.standing == "above" for one in result.attacks)
        yield Headline(str(above), f"{'finding' if above == 1 else 'findings'}, from {len(result.attacks)} attacks")
    if result.agreement and result.agreement.value is not None:
        yield Headline(number(result.agreement.value), f"agreement with the data ({result.agreement.measure})")


def exhibits(result: AuditResult) -> Exhibits:
    # One example for each finding; without findings, for each attack that is not below the limit.
    titles = {own.name: own.title for own in result.findings}
    titles = titles or {own.name: own.description for own in result.measured if own.standing != "below"}
    cases = tuple(shown(title, one) for name, title in titles.items() for one in result.attack(name).examples[:1])
    parts = {part.run: part.name for part in result.parts}
    sources = {"Filter": f"{result.filter.model}, revision {result.filter.revision}"} if result.filter else {}
    return Exhibits(tuple(_figures(result)), cases, tuple(_headlines(result)), parts, sources)
