"""Ties a team's own placeholder names to what the workbench fills in: the context, the judged text and the columns."""

import re
from collections.abc import Collection

from msgspec.structs import replace

from workbench.core.errors import InputError
from workbench.core.specs import JudgeSpec
from workbench.core.text import folded
from workbench.core.verdicts import Mode, Turn
from workbench.judges import templates
from workbench.judges.turns import marked, turns_in, whole_template

_ROLES = ("context", "response", "text", "a", "b")
_ANSWER = r"(?:answer|response|output|completion|summary|submission|candidate|reply)"
_CONTEXT = re.compile(r"(?:user_)?(?:question|instruction|input|query|prompt)|document|article|source")
_RESPONSE = re.compile(rf"(?:(?:model|actual|assistant|generated)_)?{_ANSWER}(?:_text)?")
_PAIR = re.compile(rf"({_ANSWER}_?)([a1])")


def template_of(spec: JudgeSpec) -> str | None:
    """Returns all of a judge's own text that has to be filled: its messages, and `system` if that has placeholders."""
    template = whole_template(spec)
    if template is None or not templates.needs_filling(spec.system or ""):
        return template
    return marked([Turn("system", spec.system or ""), *(turns_in(template) or [Turn("user", template)])])


def mode_of(spec: JudgeSpec) -> Mode | None:
    """Returns the mode that the placeholders of a judge's prompt imply."""
    template = template_of(spec) or ""
    named = _named(spec, template)
    if mode := templates.mode_of(templates.renamed(template, named)):
        return mode
    free = [name for name in _names(template) if name not in named]
    return "pairwise" if _pair(free) else "absolute" if any(_RESPONSE.fullmatch(_last(name)) for name in free) else None


def bound(spec: JudgeSpec, mode: Mode, columns: Collection[str] | None) -> JudgeSpec:
    """Returns the spec with one checked template as its prompt, whose placeholders have the workbench's names.

    Without `columns`, only what is wrong for any data is refused.
    """
    template = template_of(spec) or ""
    names, known = _names(template), {folded(column) for column in columns or ()}
    judged = templates.JUDGED[mode]
    targets = {
        name: judged[0] if target in ("response", "text") and mode != "pairwise" else target
        for name, target in _named(spec, template).items()
    }

    def unfilled(role: str) -> bool:
        return role not in targets.values() and role not in names

    free = [name for name in names if name not in targets]
    if mode == "pairwise" and unfilled("a") and unfilled("b"):
        targets |= _pair(free)
    elif mode != "pairwise" and unfilled(judged[0]):
        likely = [name for name in free if _RESPONSE.fullmatch(_last(name))]
        likely = [name for name in likely if _last(name) not in known] or likely
        if len(likely) == 1 or (likely and columns is None):
            targets[likely[0]] = judged[0]
    likely = [name for name in free if _CONTEXT.fullmatch(_last(name)) and not {name, _last(name)} & known]
    if len(likely) == 1 and (unfilled("context") or ("context" in known and "context" not in targets.values())):
        targets[likely[0]] = "context"
    for name in (name for name in free if name not in targets):
        if name in _ROLES and name in targets.values():  # another name has taken its role, so it means a column
            targets[name] = f"column.{name}"
        elif name not in known and _last(name) in known and not name.startswith(("column.", "a.", "b.")):
            targets[name] = f"column.{_last(name)}"
    prompt = templates.renamed(template, targets)
    templates.check(prompt, mode, columns)
    system = None if templates.needs_filling(spec.system or "") else spec.system
    return replace(spec, prompt=prompt, system=system, messages=(), placeholders={})


def _names(template: str) -> list[str]:
    return list(dict.fromkeys(map(folded, templates.placeholders(template))))


def _last(name: str) -> str:
    """Frameworks write {{ item.question }} or {{ vars.question }}."""
    return name.rpartition(".")[2]


def _named(spec: JudgeSpec, template: str) -> dict[str, str]:
    """Returns the judge's `placeholders` table with folded names."""
    names = _names(template)
    for name, target in spec.placeholders.items():
        if folded(name) not in names:
            raise InputError(f'placeholders: the prompt has no {{{name}}}. Write each as NAME = "ROLE or COLUMN".')
        if not folded(target):
            raise InputError(f"placeholders: {name} stands for nothing. Give a role or a column.")
    return {folded(name): folded(target) for name, target in spec.placeholders.items()}


def _pair(names: Collection[str]) -> dict[str, str]:
    """Finds names such as answer_a and answer_b. Beside question_2, an answer_2 is a second turn and no rival."""
    found = [(own[0], own[1] + {"a": "b", "1": "2"}[own[2]]) for own in map(_PAIR.fullmatch, names) if own]
    pairs = [(first, second) for first, second in found if second in names]
    if len(pairs) != 1 or (pairs[0][1].endswith("2") and sum(name.endswith("2") for name in names) > 1):
        return {}
    return dict(zip(pairs[0], "ab", strict=True))
