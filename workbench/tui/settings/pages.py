"""Makes the rows of each experiment's tab from the declared options."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from workbench.core.options import DeclaredOption, options_of
from workbench.core.registry import Experiment
from workbench.core.results import Finding
from workbench.core.specs import DataSpec, JudgeSpec, Phrase
from workbench.tui.choices import from_setup
from workbench.tui.settings.basic import Choice, Setting, Switches, Typed
from workbench.tui.settings.data import Columns, Data
from workbench.tui.settings.lists import Findings, Judges, Phrases

_SWITCHES = "Enter switches one on or off."
DOWNLOADED = "A set marked ↓ is downloaded on first use."


def _check_file(role: str, name: str) -> None:
    from workbench.datasets.inputs import READERS

    READERS[role](name)


def row_for(declared: DeclaredOption, owner: str) -> Setting:
    """Returns the row of an option. `owner` is the path, among the app's choices, of the spec that has it."""
    option, kind = declared.option, declared.type
    label, path = declared.label, f"{owner}.{declared.name}".removeprefix(".")
    unset: dict[Any, str] = {None: ""} if declared.default is None else {}
    if kind is Phrase:
        browsing = "Browse takes an exported CSV, a list with one phrase a line, or a session."
        return Phrases(label, path, f"{option.help} {_SWITCHES} {browsing}")
    if kind is Finding:
        return Findings(label, path, "What to try. With none chosen, the findings of this session.")
    if kind is JudgeSpec:
        about = f"{option.help} {_SWITCHES * declared.many}"
        return Judges(label, path, about, optional=True, unset=option.unset) if unset else Judges(label, path, about)
    if kind is DataSpec:
        return Data(label, path, f"{option.help} {DOWNLOADED} {_SWITCHES * declared.many}", option.labelled)
    if declared == options_of(DataSpec)["columns"]:
        return Columns(label, owner, "Which column plays which role.")
    if option.reads:
        return Choice(label, path, option.help, {**unset, **option.notes}, "none", partial(_check_file, option.reads))
    if declared.many and (declared.choices or option.notes):
        return Switches(label, path, f"{option.help} {_SWITCHES}", option.notes, option.unset)
    if declared.is_negative:
        about = f"Choose no to {option.help[0].lower()}{option.help[1:]}"
        return Choice(label, path, about, {False: "", True: ""}, is_negative=True)
    if values := (False, True) if kind is bool else declared.choices or tuple(option.notes):
        notes = {value: option.notes.get(value, "") for value in values if value != option.unset}
        return Choice(label, path, option.help, {**unset, **notes}, option.unset)
    return Typed(label, path, option.help, declared)


def rows_of(experiment: Experiment) -> Iterator[Setting]:
    owner = f"drafts.{experiment.name}"
    for name, declared in options_of(experiment.spec).items():
        if not from_setup(declared):
            yield row_for(declared, owner)
        if declared.option.labelled:  # its data is not Setup's
            yield from (row_for(option, f"{owner}.{name}") for option in options_of(DataSpec).values())


PLAYGROUND_JUDGES = Judges("Judges", "playground_judges", f"{_SWITCHES} All stay in memory.")
