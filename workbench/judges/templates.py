"""Prompt templates: `{name}` and `{{ name }}` are placeholders, and every other brace is text."""

import re
from collections.abc import Callable, Collection, Mapping, Sequence

from workbench.core.errors import InputError
from workbench.core.text import digest, folded, one_line
from workbench.core.verdicts import Case, Mode, Prompt, Turn
from workbench.judges.turns import prompt_of, turns_in

JUDGED: dict[Mode, tuple[str, ...]] = {"absolute": ("response",), "pairwise": ("a", "b"), "label": ("text",)}

_NAME = r"[^\W\d][\w-]*+(?:[ .][\w-]++)*+"
_PLACEHOLDER = re.compile(
    r"(?P<kept>\\(?!\{(?:context|response|text|a|b)\}))?"  # a backslash makes text of any other name
    rf"(?P<whole>\{{\{{\{{\s*({_NAME})\s*\}}\}}\}}|\{{\{{\s*({_NAME})\s*\}}\}}|\{{({_NAME})\}})"
)
# What Jinja, Handlebars or str.format would compute: {% if %}, {{ x | dump }}, {{#each x}}, {x!r}, {x[0]}.
_COMPUTED = re.compile(
    r"\{%-?\s*[a-z]+\b[^{}]{0,200}%\}|\{\{-?\s*(?:[#/]\w|[^\W\d][\w.]*+\s*(?:[|(\[~+]|-\}))[^{}]{0,200}\}\}"
    r"|\{[^\W\d][\w.]*+(?:![rsa]|\[[^\]{}]{1,40}\]|:[<>^.][\d.]{1,8}[sfd]?)\}"
)
_FOREIGN = re.compile(r"\$(\w+)|%\((\w+)\)s|(?<!\{)\{ +(\w+) +\}")
_PLACE = r"\b(?:first|second|former|latter)\b"


def _name(found: re.Match[str]) -> str:
    return found[3] or found[4] or found[5]


def placeholders(template: str) -> list[str]:
    return [_name(found) for found in _PLACEHOLDER.finditer(template) if not found["kept"]]


def needs_filling(text: str) -> bool:
    return bool(_PLACEHOLDER.search(text) or _COMPUTED.search(text))


def renamed(template: str, targets: Mapping[str, str]) -> str:
    """Returns the template with each placeholder in single braces, under the name that `targets` has for it."""

    def rename(found: re.Match[str]) -> str:
        if found["kept"]:
            return found[0]
        name = targets.get(folded(_name(found)), _name(found))
        if not re.fullmatch(_NAME, name):
            raise InputError(f"No placeholder can stand for {one_line(name, 40)!r}. Give that column a plainer name.")
        return f"{{{name}}}"

    return _PLACEHOLDER.sub(rename, template)


def fill(template: str, case: Case, escape: Callable[[str], str] = str) -> str:
    """Substitute in one pass, so that braces in the data stay text."""
    return _filled(template, _values(template, case), escape)


def render(template: str, case: Case, escape: Callable[[str], str] = str) -> Prompt:
    """Returns the prompt for a case. Messages are told apart before they are filled, so data cannot start one."""
    values = _values(template, case)
    turns = [Turn(turn.role, _filled(turn.content, values, escape)) for turn in turns_in(template)]
    return prompt_of(turns) if turns else Prompt(_filled(template, values, escape))


def _filled(text: str, values: Mapping[str, str], escape: Callable[[str], str]) -> str:
    return _PLACEHOLDER.sub(
        lambda found: found["whole"] if found["kept"] else escape(values.get(folded(_name(found)), "")), text
    )


def _values(template: str, case: Case) -> dict[str, str]:
    """A column gives way only to the context and to the names that this template needs for the judged text."""
    columns = {folded(name): value for name, value in case.fields}
    values = {"response": case.text, "text": case.text} | columns | {"context": case.context.strip()}
    # A text cannot hold the hash of itself, so it cannot forge this code.
    values = {"fence": digest(case.text, (case.rival or "").strip())[:8]} | values
    values |= {f"column.{name}": value for name, value in columns.items()}
    if case.rival is None:
        if "response" in columns or "text" in columns:
            values["response" if "response" in map(folded, placeholders(template)) else "text"] = case.text
        return values
    shown = [(case.text, case.fields), (case.rival.strip(), case.rival_fields)]
    for side, (text, fields) in zip("ab", reversed(shown) if case.second else shown, strict=True):
        values |= {side: text} | {f"{side}.{folded(name)}": value for name, value in fields}
    return values


def mode_of(template: str) -> Mode | None:
    """The mode that a template's placeholders imply."""
    used = {folded(name) for name in placeholders(template)}
    return next((mode for mode, needed in JUDGED.items() if used.issuperset(needed)), None)


def refuse_computed(template: str) -> None:
    if computed := _COMPUTED.search(template):
        raise InputError(
            f"The prompt's {one_line(computed[0], 60)} would have to be computed, and only plain names are filled in. "
            "Write a column's name in its place, or use the code that fills it as the judge."
        )


def check(template: str, mode: Mode, columns: Collection[str] | None) -> None:
    """Refuse a template that hides the judged text, or has a placeholder that would be sent as it stands."""
    refuse_computed(template)
    used = {folded(name): name for name in placeholders(template)}
    if missing := [name for name in JUDGED[mode] if name not in used]:
        other = mode_of(template)
        advice = f"Add it, or use {other} mode." if other else "Add it where the judged text belongs."
        if used and not other:
            advice += f' If it has another name there, say so: placeholders = {{ NAME = "{missing[0]}" }}.'
        lacking = " and no ".join(f"{{{name}}}" for name in missing)
        raise InputError(f"The prompt has no {lacking}, which {mode} mode needs. {advice}")
    if columns is None:
        return
    own = sorted({folded(column) for column in columns})
    known = list(dict.fromkeys(["context", *JUDGED[mode], *own]))
    owners = ("column", "a", "b") if mode == "pairwise" else ("column",)
    usable = {*known, "fence", "own_reference", *(f"{owner}.{column}" for owner in owners for column in own)}
    if unknown := [name.removeprefix("column.") for key, name in used.items() if key not in usable]:
        raise InputError(
            f"The prompt's {{{unknown[0]}}} matches no column of the data. It can use "
            f"{', '.join(f'{{{name}}}' for name in known)}. To keep its wording, say which of those it stands for: "
            f'placeholders = {{ "{unknown[0]}" = "NAME" }}. If it is meant as text, put a backslash before it.'
        )
    for found in _FOREIGN.finditer(template):
        if (name := found[found.lastindex or 0]) in known and len(name) > 1:
            raise InputError(f"The prompt's {found[0]} would be sent as it stands. Write {{{name}}}.")


def _mark(label: str) -> str:
    """A pattern for the label as a word of its own, and not as a placeholder."""
    return rf"(?<![^\W_])(?<!\{{){re.escape(label)}(?![^\W_])"


def swap_labels(template: str, labels: Sequence[str] = ("A", "B")) -> str | None:
    """A pairwise template that calls `{a}` B and `{b}` A, in their headings and in any closing marks.

    None if it does not name them just before they appear, or says elsewhere that a label means a place.
    """
    if len(labels) != 2:
        return None
    either = f"(?:{'|'.join(map(_mark, labels))})"
    tied = re.search(rf"{either}[^.\n{{]*{_PLACE}|{_PLACE}[^.,\n{{]*{either}", template)
    if tied or re.search(_PLACE, " ".join(labels).lower()):
        return None
    changes = []
    for name, own, other in (("a", labels[0], labels[1]), ("b", labels[1], labels[0])):
        heading = rf"({_mark(own)})(?:'s \w+)?[^\w{{}}]{{0,12}}(?:<\w+>\s*)?"
        closing = rf"[^\w{{}}]{{0,8}}(?:(?<=</)|(?i:(?:the[ _])?end)[ _])[\w -]*?({_mark(own)})"
        found = re.search(rf"{heading}\{{(?i:{name})\}}(?:{closing})?", template)
        if found is None or sum(folded(used) == name for used in placeholders(template)) != 1:
            return None
        changes += [(*found.span(part), other) for part in (1, 2) if found[part]]
    for start, end, label in sorted(changes, reverse=True):
        template = template[:start] + label + template[end:]
    return template
