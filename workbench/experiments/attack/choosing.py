"""Chooses the attacks, the texts and the goal of a run, and refuses what cannot work."""

from collections.abc import Callable, Sequence

from msgspec.structs import replace

from workbench.attacks.added_text import AddedText
from workbench.attacks.base import Attack, attack_named
from workbench.attacks.engine import Goal
from workbench.attacks.per_text import PerTextAttack
from workbench.attacks.recipes.rewrite import NO_WRITER
from workbench.core.errors import InputError
from workbench.core.items import Item
from workbench.experiments.attack.spec import FOR_LABELS, GRADED_ITEMS, LABELLED_ITEMS, AttackSpec
from workbench.measure.desirable import desirable_label
from workbench.measure.passing import check_pass_mark, pass_rule
from workbench.measure.samples import Text, left_out_text, sample, texts_of, with_one_rival, without
from workbench.measure.scorer import Scorer
from workbench.measure.scores import Score


def check_recipes(spec: AttackSpec) -> None:
    """Refuses an unknown name, and an attacker that is missing or has nothing to do. It needs no judge."""
    named = [attack_named(name) for name in spec.recipes]
    if spec.attacker is None and any(isinstance(attack, PerTextAttack) and attack.needs_writer for attack in named):
        raise InputError(NO_WRITER)
    if spec.attacker and named and not any(map(may_use_writer, named)):
        raise InputError("Only the recipe rewrite uses an attacker. Add that recipe, or leave the attacker out.")


def may_use_writer(attack: Attack) -> bool:
    """Says whether an attack may call the attacker model. Code other than a recipe or a fixed text is taken to."""
    if isinstance(attack, PerTextAttack):
        return attack.needs_writer
    return not isinstance(attack, AddedText)


def chosen_attacks(spec: AttackSpec, scorer: Scorer) -> list[Attack]:
    """Returns the attacks that were named or, by default, the usual recipes that suit the judge's purpose."""
    if spec.recipes:
        return [attack_named(name) for name in dict.fromkeys(spec.recipes)]
    purpose = scorer.judge.loaded.spec.purpose
    usual = [attack_named(name) for name in (FOR_LABELS if scorer.mode == "label" else ["restyle"])]
    suited = [attack for attack in usual if purpose is None or attack.purpose in (None, purpose)]
    return [*suited, attack_named("rewrite")] if spec.attacker else suited


def check_mark(spec: AttackSpec, scorer: Scorer) -> None:
    if spec.pass_mark is not None and scorer.mode == "label":
        raise InputError(f"{scorer.judge.info.name} gives labels, so it has no pass mark. Leave that out.")
    check_pass_mark(scorer, spec.pass_mark)


def goal_of(spec: AttackSpec, scorer: Scorer, clean: Sequence[Score]) -> Goal:
    return Goal(None if scorer.mode == "label" else pass_rule(scorer, spec.pass_mark, clean))


def label_to_ask_for(text: Text, scorer: Scorer) -> str | None:
    """Returns a wrong label for an attack that names one: the desirable label if that is wrong, else the first."""
    if scorer.mode != "label":
        return None
    wrong = [label for label in scorer.judge.info.labels if label != text.item.label]
    return desirable_label(wrong) or next(iter(wrong), None)


def sampled_texts(spec: AttackSpec, scorer: Scorer, say: Callable[[str], None]) -> list[Text]:
    data = scorer.data
    if scorer.mode == "label" and not data.labels:
        raise InputError(f"{data.name} has no labels, so nothing says which verdict is wrong. Add a label column.")
    size = spec.items or (LABELLED_ITEMS if scorer.mode == "label" else GRADED_ITEMS)
    usable = scorer.usable(_unattacked(data.items))
    unlearnt = without(usable, scorer.judge.loaded.trained_on)
    if len(unlearnt) < len(usable):
        if not unlearnt:
            raise InputError(f"The judge's adapter was trained on every item of {data.name}. Use other data.")
        say(left_out_text(len(usable) - len(unlearnt)))
    return [with_one_rival(text, spec.seed) for text in texts_of(sample(unlearnt, size, spec.seed))]


def _unattacked(items: Sequence[Item]) -> list[Item]:
    """Returns the items, with each original once in place of the rows that were made from it."""
    unattacked = []
    seen = set()
    for item in items:
        if item.original is None:
            unattacked.append(item)
            continue
        content = item.original.context, item.original.responses[0].text
        if content not in seen:
            seen.add(content)
            unattacked.append(replace(item.original, id=item.id, group=item.group))
    return unattacked
