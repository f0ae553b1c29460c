"""Builds the spec of a run from what a person gives. The command line and the Python API share this."""

import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, TypeVar

import msgspec
from msgspec import Struct

from workbench.core.errors import InputError
from workbench.core.options import DeclaredOption, options_of, several
from workbench.core.registry import experiment
from workbench.core.results import Finding
from workbench.core.specs import STARTER_DATA, STARTER_JUDGE, DataSpec, JudgeSpec, Phrase, RunSpec
from workbench.datasets.catalog import REVIEWS
from workbench.judges.backend import profile_of
from workbench.judges.files import is_borrowed, judge_from, located
from workbench.judges.keys import validate, with_keys
from workbench.judges.prompts import implied_mode
from workbench.judges.trust import trust
from workbench.runs.library import findings_from, phrases_from
from workbench.store.specs import in_full, spec_from

S = TypeVar("S", bound=Struct)

_borrowed: list[JudgeSpec] = []  # read from borrowed files; the Python API hands them in again as specs


def checked(spec: RunSpec) -> RunSpec:
    """Returns the spec as a session would read it back, or raises InputError if it cannot be run."""
    try:
        spec = spec_from(msgspec.json.decode(msgspec.json.encode(in_full(spec))))
    except (msgspec.MsgspecError, TypeError, UnicodeError) as error:
        raise InputError(f"That cannot be run: {str(error).replace('`$.', '`')}.") from None
    for judge in spec.all_of(JudgeSpec):
        validate(judge)
    if any(not phrase.text.strip() for phrase in spec.all_of(Phrase)):
        raise InputError("A phrase is empty. Type its words, or leave it out.")
    return spec


def judges_named(names: Sequence[Any], keys: Mapping[str, Any]) -> list[JudgeSpec]:
    """Returns the judges with the keys that are not None overridden. In a mixed list each key goes where it suits.

    The user has named these judges, which allows what they do.
    """
    specs = [with_keys(name) if isinstance(name, JudgeSpec) else judge_from(os.fspath(name)) for name in names]
    given = {
        key: os.fspath(value) if isinstance(value, Path) else value for key, value in keys.items() if value is not None
    }
    homeless = given.keys() - {key for spec in specs for key in spec.__struct_fields__}
    changed = [
        with_keys(spec, **{key: value for key, value in given.items() if key in {*spec.__struct_fields__, *homeless}})
        for spec in specs
    ]
    judges = [new if new == old else located(new, Path()) for old, new in zip(specs, changed, strict=True)]
    for name, judge in zip(names, judges, strict=True):
        borrowed = name in _borrowed if isinstance(name, JudgeSpec) else is_borrowed(os.fspath(name))
        if borrowed:
            _borrowed.append(judge)
        else:
            trust(judge)
    return judges


def read_options(kind: type[S], given: Mapping[str, Any], **fixed: Any) -> S:
    """Returns a spec with each option that is `given` read from it, and the `fixed` fields as they are."""
    for name, option in options_of(kind).items():
        if name not in fixed and given.get(name) is not None:
            try:
                fixed[name] = option.read(given[name])
            except InputError as error:
                raise InputError(f"{name}: {error}") from None
    return kind(**fixed)


def build_spec(kind: str, given: Mapping[str, Any], judge_keys: Mapping[str, Any]) -> RunSpec:
    """Returns the spec of a run. `given` holds its options by name, those of its data, and `phrases_from`."""
    experiment(kind).load("presenter")  # a result that could not be shown is not worth its calls
    spec, judges, fixed = experiment(kind).spec, judges_named([STARTER_JUDGE], {}), {}
    values: list[Any]
    for name, option in options_of(spec).items():
        values = several(given.get(name))
        if option.type is JudgeSpec and name in ("judge", "judges"):
            values = judges = judges_named(values or several(option.default), judge_keys)
        elif option.type is JudgeSpec:
            values = judges_named(values, {})
        elif option.type is DataSpec:
            sources = map(os.fspath, values or [_default_source(option, judges[0])])
            values = [read_options(DataSpec, given, source=source) for source in sources]
        elif option.type is Phrase:
            files = several(given.get("phrases_from"))
            found = (phrase for file in files for phrase in phrases_from(file, given.get("encoding")))
            values = [*map(Phrase, values), *found]
        elif option.type is Finding:
            values = [finding for source in values for finding in findings_from(os.fspath(source))]
        else:
            continue
        if len(values) > 1 and not option.many:
            raise InputError(f"{kind} takes one {option.flag}, and was given {len(values)}.")
        fixed[name] = option.holding(values)
    return checked(read_options(spec, given, **fixed))


def _default_source(option: DeclaredOption, judge: JudgeSpec) -> str:
    default: DataSpec = several(option.default)[0]
    if default == STARTER_DATA and implied_mode(judge, profile_of(judge).kind) == "label":
        return REVIEWS
    return default.source
