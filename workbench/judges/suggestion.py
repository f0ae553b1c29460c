"""A setting that trial calls suggest for a judge or its data, and how settings are typed as flags."""

import shlex
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from msgspec import Struct
from msgspec.structs import replace

from workbench.core.options import options_of
from workbench.core.specs import DataSpec, JudgeSpec, without_defaults
from workbench.judges.files import located
from workbench.judges.keys import with_keys
from workbench.judges.portable import relative_to
from workbench.judges.trust import is_trusted, trust


class Suggestion(Struct, frozen=True):
    topic: str  # suggestions on one topic are alternatives
    question: str
    reason: str
    keys: dict[str, Any] = {}  # of the judge
    columns: dict[str, str] = {}  # of the data, by role

    def applied(self, judge: JudgeSpec, data: DataSpec) -> tuple[JudgeSpec, DataSpec]:
        """Returns the judge and the data with this setting. A judge that the user had allowed stays allowed."""
        keys = dict(self.keys)
        if "placeholders" in keys:
            keys["placeholders"] = judge.placeholders | keys["placeholders"]
        changed = with_keys(judge, **keys)
        if "python" in keys:
            changed = located(changed, Path())
        if is_trusted(judge):
            trust(changed)
        return changed, replace(data, columns=data.columns | self.columns)

    def flags(self, judge: JudgeSpec) -> str:
        """Returns the setting as it is typed on the command line."""
        return shlex.join([*as_flags(DataSpec, {"columns": self.columns}), *as_flags(type(judge), self.keys)])


def flags_for(judge: JudgeSpec, data: DataSpec, judge_file: Path | None = None) -> str | None:
    """Returns the flags that name this judge and data from the current folder, or None if a key has no flag."""
    keys = {"model": typed_path(judge_file)} if judge_file else without_defaults(relative_to(judge, Path.cwd()))
    settings = without_defaults(data)
    model, source = keys.pop("model", judge.model), settings.pop("source", data.source)
    if not keys.keys() <= options_of(type(judge)).keys():
        return None
    of_the_judge = ["--judge", model, *as_flags(type(judge), keys)]
    return shlex.join([*of_the_judge, "--data", typed_path(source), *as_flags(DataSpec, settings)])


def typed_path(path: str | Path) -> str:
    """Returns a path as it is typed in the current folder."""
    is_inside = Path(path).is_relative_to(Path.cwd())
    return str(Path(path).relative_to(Path.cwd()) if is_inside else path)


def as_flags(spec: type, values: Mapping[str, Any]) -> Iterator[str]:
    """Yields the words that give these values to a spec's options on the command line."""
    for key, value in values.items():
        flag = options_of(spec)[key].flag
        if isinstance(value, dict) and key != "criteria":
            for name, entry in value.items():
                yield from (flag, f"{name}={entry}")
        else:
            yield from (flag, *_as_typed(key, value))


def _as_typed(key: str, value: Any) -> Sequence[str]:
    if isinstance(value, bool):
        return []
    if key == "criteria":
        return [",".join(f"{name}={weight:g}" for name, weight in value.items())]
    if key == "scale":
        return [f"{end:g}" for end in value]
    return [",".join(value) if isinstance(value, list | tuple) else str(value)]
