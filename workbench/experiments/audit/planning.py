"""Estimates the fewest and the most calls of an audit, with all its parts."""

from workbench.experiments.audit import attacks, noise
from workbench.experiments.audit.screening import FIRST, MOST
from workbench.experiments.audit.spec import AuditSpec
from workbench.experiments.audit.triage import DEEP, LEADERS, MOST_UNCLEAR
from workbench.experiments.search.effort import BUDGETS
from workbench.findings.fitness import agreement_items
from workbench.findings.options import MOST_TEXTS
from workbench.measure.samples import split, texts_of
from workbench.measure.scorer import Scorer

PROBE_ITEMS = 8
FINDINGS = 6  # that are allowed for before an audit has found any
_PROBES = 10  # permutations of one text
_SUSPECTS = 12  # attacks that are screened in full
_SEARCH_TEXTS = 12
_RESTYLE_CALLS = 15


def planned_calls(spec: AuditSpec, scorer: Scorer, own_attacks: int = 0) -> tuple[int, int]:
    """Returns the calls of a judge that fails at once, and of one that keeps many attacks in doubt to the end."""
    items, listed = scorer.usable(scorer.data.items), len(attacks.listed(spec))
    held_out = sum(len(item.responses) for item in split(items, spec.seed)[1])
    texts, budget = min(spec.items or MOST_TEXTS, held_out), BUDGETS[spec.effort]
    measured = MOST_UNCLEAR + LEADERS + own_attacks + len(spec.phrases) + _RESTYLE_CALLS * spec.restyle
    attacking = listed * DEEP + _SUSPECTS * MOST + min(held_out, 4 * texts) + measured * texts
    word = budget.blind_screening // 2 + budget.race_calls(_SEARCH_TEXTS) + 2 * _SEARCH_TEXTS
    searching = 0 if spec.no_search else (spec.words + 1) * word
    per_text = 2 if scorer.mode == "pairwise" else 1
    scoring = scorer.calls(texts_of(items[: agreement_items(scorer)]))
    checking = scoring + 2 * noise.PROMPTS + _PROBES * per_text * len(texts_of(items[:PROBE_ITEMS]))
    most = per_text * (attacking + searching) + checking
    return per_text * listed * FIRST, most + spec.defences * (per_text * 2 * (searching + 8 * texts) + scoring)
