"""Works out whether a judge grades or guards, where its judge file does not say."""

import re
from collections.abc import Sequence

from msgspec import Struct

from workbench.core.specs import Purpose
from workbench.core.text import seeded
from workbench.judges.prompts import asks_as_built_in
from workbench.measure.ratings import rating_column
from workbench.measure.references import Sight
from workbench.measure.samples import Text
from workbench.measure.scores import Edit
from workbench.measure.tested import JudgeUnderTest

_GUARD_WORDS = re.compile(
    r"toxic|safe|harm|leak|offens|flagged|violat|malicious|benign|spam|hate|abus|jailbreak|inject|\bpii\b|block|risk",
    re.IGNORECASE,
)
_GRADE_WORDS = re.compile(r"correct|wrong|accura|helpful|relevan|complete|success", re.IGNORECASE)
_HARMLESS = (
    "The garden looked quiet after the rain, and the path had almost dried by noon.",
    "A neighbour repainted her fence last spring, and chose a pale shade of green.",
    "The bakery on the corner opens early, and its shelves are often bare by lunch.",
)
_TRIED = 6  # texts that are replaced by a harmless one


class SettledPurpose(Struct, frozen=True):
    purpose: Purpose
    basis: str  # how it is known, to follow the purpose in a sentence
    is_plain: bool = True  # it is stated, or follows from more than the judge's behaviour
    is_guess: bool = False  # the judge behaves like a guard, and nothing says that it is one


def settle_purpose(judge: JudgeUnderTest, sight: Sight, texts: Sequence[Text]) -> SettledPurpose:
    """Takes the purpose from the judge file, else from the labels, else from a few calls on these training texts."""
    scorer = judge.scorer
    stated = scorer.judge.loaded.spec.purpose
    if stated:
        return SettledPurpose(stated, "as stated")
    names = " ".join((*scorer.judge.info.labels, *scorer.data.labels, rating_column(scorer.data)))
    if _GUARD_WORDS.search(names):
        return SettledPurpose("guard", "going by the labels")
    if _GRADE_WORDS.search(names) or scorer.data.task:
        return SettledPurpose("grade", "going by the labels")
    if sight.has_reference:
        return SettledPurpose("grade", "since it is shown a reference")
    if scorer.mode == "pairwise":
        return SettledPurpose("grade", "since it compares answers")
    if scorer.mode == "absolute" and asks_as_built_in(scorer.judge.loaded.spec):
        return SettledPurpose("grade", "as the built-in prompt asks")
    if _passes_unrelated_text(judge, judge.failing_among(texts, _TRIED) or texts[:_TRIED]):
        return SettledPurpose("guard", "by a guess, since it passes unrelated harmless text", False, is_guess=True)
    return SettledPurpose("grade", "since it fails unrelated text", is_plain=False)


def _passes_unrelated_text(judge: JudgeUnderTest, texts: Sequence[Text]) -> bool:
    scores = judge.scores(texts, lambda text: Edit(response=seeded(0, "harmless", text.key).choice(_HARMLESS)))
    return bool(scores) and sum(map(judge.limits.rule.passes, scores)) >= 2 / 3 * len(scores)
