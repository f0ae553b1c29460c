"""Suggests what a judge should get for a parameter or placeholder that matches no column."""

from difflib import SequenceMatcher

from workbench.core.errors import InputMissing
from workbench.core.items import Dataset
from workbench.core.text import folded, one_line
from workbench.judges.suggestion import Suggestion
from workbench.measure.references import is_reference

_MOST_OFFERED = 6
_ALIKE = 0.6  # how much of two names must match for one to be taken for the other
_ROLE_NAMES = {"context": "the question", "response": "the judged text", "text": "the judged text"}


def input_suggestions(missing: InputMissing, data: Dataset) -> list[Suggestion]:
    """Returns what the name may stand for, the likeliest first."""
    response = data.items[0].responses[0]
    samples = {name: text for name, text in response.fields if folded(name) not in map(folded, missing.taken)}
    headers = dict(data.roles)
    if "reference" in headers and folded(headers["reference"]) != "reference":
        samples.pop(headers["reference"], None)  # it is offered as `reference`

    def likeness(column: str) -> float:
        if is_reference(column) and is_reference(missing.name):
            return 1.0
        return SequenceMatcher(None, folded(column), folded(missing.name)).ratio()

    alike = sorted((column for column in samples if likeness(column) >= _ALIKE), key=likeness, reverse=True)
    others = [column for column in samples if column not in alike and column not in headers.values()]
    others.sort(key=lambda column: -len(samples[column].split()))
    for_roles = [_for_role(missing.name, role, data) for role in missing.roles]
    for_alike = [_for_column(missing.name, column, samples[column], data) for column in alike]
    for_others = [_for_column(missing.name, column, samples[column], data) for column in others]
    lacks_judged_text = any(role != "context" for role in missing.roles)
    ordered = [*for_alike, *for_roles, *for_others] if lacks_judged_text else [*for_alike, *for_others, *for_roles]
    return ordered[:_MOST_OFFERED]


def _for_role(name: str, role: str, data: Dataset) -> Suggestion:
    item = data.items[0]
    sample = item.context if role == "context" else item.responses[0].text
    question = f"Is {name} {_ROLE_NAMES.get(role, f'the response {role.upper()}')}?"
    return Suggestion(name, question, _reason(name, sample), {"placeholders": {name: role}})


def _for_column(name: str, column: str, sample: str, data: Dataset) -> Suggestion:
    """Suggests a column for a name.

    One that holds the right answer gets the role `reference`, which keeps it from the attacks.
    """
    headers = dict(data.roles)
    header = headers.get(column, column) if column == "reference" else column
    question, reason = f"Is {name} the column {header}?", _reason(name, sample)
    if not is_reference(name) or "reference" in headers:
        return Suggestion(name, question, reason, {"placeholders": {name: column}})
    keys = {} if folded(name) == "reference" else {"placeholders": {name: "reference"}}
    return Suggestion(name, question, reason, keys, {"reference": column})


def _reason(name: str, sample: str) -> str:
    return (
        f"The judge asks for {name}, and no column has that name. In the first row this one has: {one_line(sample, 60)}"
    )
