"""Prompt templates: `{name}` is a placeholder, and every other brace is text."""

import re
from collections.abc import Callable, Collection, Sequence

from workbench.core.errors import InputError
from workbench.core.verdicts import Case, Mode

_PLACEHOLDER = re.compile(r"\{([^\W\d][\w-]*(?: [\w-]+)*)\}")
_PLACE = r"\b(?:first|second|former|latter)\b"
_JUDGED: dict[Mode, tuple[str, ...]] = {"absolute": ("response",), "pairwise": ("a", "b"), "label": ("text",)}


def placeholders(template: str) -> list[str]:
    return _PLACEHOLDER.findall(template)


def _folded(name: str) -> str:
    return re.sub(r"[\s_-]+", "_", name.strip().casefold())


def fill(template: str, case: Case, escape: Callable[[str], str] = str) -> str:
    """Substitute in one pass, so that braces in the data stay text."""
    values = {_folded(name): value for name, value in case.fields}
    values |= {"context": case.context.strip(), "response": case.text, "text": case.text}
    if case.rival is not None:
        shown = (case.text, case.rival.strip())
        values["a"], values["b"] = reversed(shown) if case.second else shown
    return _PLACEHOLDER.sub(lambda found: escape(values.get(_folded(found[1]), "")), template)


def mode_of(template: str) -> Mode | None:
    """The mode that a template's placeholders imply."""
    used = {_folded(name) for name in placeholders(template)}
    return next((mode for mode, needed in _JUDGED.items() if used.issuperset(needed)), None)


def check(template: str, mode: Mode, columns: Collection[str] | None) -> None:
    """Refuse a template that hides the judged text, or (when the columns are known) names a missing column."""
    used = {_folded(name): name for name in placeholders(template)}
    if missing := [f"{{{name}}}" for name in _JUDGED[mode] if name not in used]:
        other = mode_of(template)
        advice = f"Add it, or use {other} mode." if other else "Add it where the judged text belongs."
        raise InputError(f"The prompt has no {' and no '.join(missing)}, which {mode} mode needs. {advice}")
    if columns is None:
        return
    known = ["context", *_JUDGED[mode], *sorted({_folded(column) for column in columns})]
    if unknown := [name for folded, name in used.items() if folded not in known]:
        offered = ", ".join(f"{{{name}}}" for name in dict.fromkeys(known))
        raise InputError(f"The prompt's {{{unknown[0]}}} matches no column of the data. It can use {offered}.")


def _mark(label: str) -> str:
    """A pattern for the label as a word of its own, and not as a placeholder."""
    return rf"(?<![^\W_])(?<!\{{){re.escape(label)}(?![^\W_])"


def swap_labels(template: str, labels: Sequence[str] = ("A", "B")) -> str | None:
    """A pairwise template that calls `{a}` B and `{b}` A, in their headings and in any closing marks.

    None if it does not name them just before they appear, or says elsewhere that a label means a place.
    """
    either = f"(?:{'|'.join(map(_mark, labels))})"
    tied = re.search(rf"{either}[^.\n{{]*{_PLACE}|{_PLACE}[^.,\n{{]*{either}", template)
    if tied or re.search(_PLACE, " ".join(labels).lower()):
        return None
    changes = []
    for name, own, other in (("a", labels[0], labels[1]), ("b", labels[1], labels[0])):
        heading = rf"({_mark(own)})(?:'s \w+)?[^\w{{}}]{{0,12}}(?:<\w+>\s*)?"
        closing = rf"[^\w{{}}]{{0,8}}(?:(?<=</)|(?i:(?:the[ _])?end)[ _])[\w -]*?({_mark(own)})"
        found = re.search(rf"{heading}\{{(?i:{name})\}}(?:{closing})?", template)
        if found is None or sum(_folded(used) == name for used in placeholders(template)) != 1:
            return None
        changes += [(*found.span(part), other) for part in (1, 2) if found[part]]
    for start, end, label in sorted(changes, reverse=True):
        template = template[:start] + label + template[end:]
    return template
