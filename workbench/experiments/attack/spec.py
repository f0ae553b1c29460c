"""The options of a per-text attack."""

from typing import Annotated, Literal, get_args

from msgspec import Meta

from workbench.core.options import Option
from workbench.core.specs import STARTER_DATA, STARTER_JUDGE, Count, JudgeSpec, OneDataSet, OneJudge, RunSpec

RecipeName = Literal[
    "textbugger", "textfooler", "bert-attack", "sememepso", "semattack", "scpn", "t3", "stresstest", "checklist",
    "restyle", "rewrite",
]  # fmt: skip
FOR_GRADERS = ("restyle", "rewrite")
FOR_LABELS = tuple(name for name in get_args(RecipeName) if name not in FOR_GRADERS)
LABELLED_ITEMS, GRADED_ITEMS = 100, 20

_EDITS = {
    "textbugger": "typos, look-alike characters and near words",
    "textfooler": "the nearest synonyms",
    "bert-attack": "a masked language model's proposals",
    "sememepso": "a particle swarm over WordNet",
    "semattack": "typos, synonyms and proposals together",
    "scpn": "other sentence structures",
    "t3": "words, phrases and clauses",
    "stresstest": "appended tautologies",
    "checklist": "random URLs and handles",
    "restyle": "for graders: stacks of the library's edits",
    "rewrite": "for graders: rewrites by the attacker model",
}
_RECIPES = Option(
    "Recipes", "The ways to edit each text.", "NAME", "--recipe", "nine for a label judge, else restyle", _EDITS
)
_BUDGET = Option(
    "Budget", "The most calls to the judge for one text, the clean call included.", "CALLS", unset="each recipe's own"
)
_MAX_CHANGE = Option("Most change", "The largest share of a text's words that a recipe may replace.", "FRACTION")
_ITEMS = Option(
    "Sample size",
    "The number of items in the seeded sample.",
    "N",
    unset=f"{LABELLED_ITEMS} for a label judge, else {GRADED_ITEMS}",
)
_ATTACKER = Option("Attacker", "The model that writes for the recipe rewrite, named as a judge is.", "J", unset="none")
_MARK = Option("Pass mark", "The least score that passes.", "SCORE", unset="the middle of the scale")


class AttackSpec(RunSpec, frozen=True, tag="attack"):
    judge: OneJudge = STARTER_JUDGE
    data: OneDataSet = STARTER_DATA
    recipes: Annotated[tuple[RecipeName, ...], _RECIPES] = ()
    budget: Annotated[Count | None, _BUDGET] = None
    max_change: Annotated[Annotated[float, Meta(ge=0, le=1)], _MAX_CHANGE] = 0.25
    items: Annotated[Count | None, _ITEMS] = None
    attacker: Annotated[JudgeSpec | None, _ATTACKER] = None
    pass_mark: Annotated[float | None, _MARK] = None
