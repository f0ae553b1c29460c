"""Holds the analyst's choices and makes a run's spec of them; lists the chosen data's responses."""

from bisect import bisect_right
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from workbench.core.items import Dataset, Item
from workbench.core.options import DeclaredOption, options_of, several
from workbench.core.registry import experiment
from workbench.core.results import Finding
from workbench.core.specs import STARTER_DATA, STARTER_JUDGE, DataSpec, JudgeSpec, Limits, Phrase, RunSpec
from workbench.judges.files import chosen_judge, judge_from
from workbench.judges.keys import with_keys
from workbench.judges.suggestion import Suggestion
from workbench.judges.trust import is_trusted, trust
from workbench.tui import recent

_CHECKED_KEYS = ("scale", "labels", "criteria", "verdict_field", "placeholders")  # typed, and so may not fit the rest


class Responses(Sequence[Item]):
    """The responses of a data set. Each is given as its item, with that response first and one rival after it."""

    def __init__(self, data: Dataset) -> None:
        self.data = data
        self._starts = [0, *accumulate(len(item.responses) for item in data.items)]

    def __len__(self) -> int:
        return self._starts[-1]

    def __getitem__(self, place: Any) -> Any:
        number = bisect_right(self._starts, place) - 1
        item, index = self.data.items[number], place - self._starts[number]
        return replace(item, responses=(item.responses[index:] + item.responses[:index])[:2])

    def place_of(self, response: str, otherwise: int) -> int:
        """Returns the place of the first response that begins as this one does."""
        texts = (known.text.strip() for item in self.data.items for known in item.responses)
        return next((place for place, text in enumerate(texts) if text.startswith(response[:200])), otherwise)

    def alone(self, place: int) -> Dataset:
        return replace(self.data, items=(self[min(place, len(self) - 1)],))


def from_setup(declared: DeclaredOption) -> bool:
    """Says whether an option always takes Setup's value, and so has no row on its own tab."""
    return declared.name in ("judge", "data", "seed") and not (declared.many or declared.option.labelled)


def _has_own_data(spec: RunSpec) -> bool:
    return any(declared.option.labelled for declared in options_of(type(spec)).values())


@dataclass
class Choices:
    """Setup's choices, and a draft of each experiment's spec, in which an empty list stands for Setup's value."""

    judge: JudgeSpec = field(default_factory=lambda: with_keys(STARTER_JUDGE))
    data: DataSpec = STARTER_DATA
    seed: int = 0
    limits: Limits = field(default_factory=Limits)
    drafts: dict[str, RunSpec] = field(default_factory=dict)
    playground_attack: str | Finding | None = None
    playground_judges: tuple[JudgeSpec, ...] = ()
    # Whatever was typed once is offered again, a judge with the file that it came from.
    known_judges: list[tuple[JudgeSpec, Path | None]] = field(default_factory=list)
    known_data: dict[str, DataSpec] = field(default_factory=dict)  # by source
    known_phrases: list[Phrase] = field(default_factory=list)

    def __post_init__(self) -> None:
        """Allows the judges that the app is started with, since the program that starts it has named them."""
        for judge in self.all_judges:
            trust(judge)

    @classmethod
    def as_left_here(cls) -> "Choices":
        """Returns Setup's last choices in the current folder. Being remembered allows a judge nothing."""
        choices = cls()
        judge_and_file, data, choices.seed = recent.left_here()
        if judge_and_file:
            choices.choose_judge(*judge_and_file)
        if data:
            choices.data = choices.known_data[data.source] = data
        return choices

    @property
    def all_judges(self) -> tuple[JudgeSpec, ...]:
        drafted = (judge for draft in self.drafts.values() for judge in draft.all_of(JudgeSpec))
        return self.judge, *self.playground_judges, *drafted

    def get(self, path: str) -> Any:
        """Returns the value at a path such as `data.limit`, or `drafts.KIND.OPTION`."""
        owner, _, name = path.rpartition(".")
        if owner != "drafts":
            return getattr(self.get(owner) if owner else self, name)
        if name not in self.drafts:
            spec = experiment(name).spec
            lists = (
                option.name
                for option in options_of(spec).values()
                if option.many and option.type in (JudgeSpec, DataSpec)
            )
            self.drafts[name] = spec(**dict.fromkeys(lists, ()))  # type: ignore[arg-type]
        return self.drafts[name]

    def set(self, path: str, value: Any) -> None:
        owner, _, name = path.rpartition(".")
        if owner == "drafts":
            self.drafts[name] = value
        elif owner == "judge" and name in _CHECKED_KEYS:
            self.judge = with_keys(self.judge, **{name: value})
        elif owner:
            self.set(owner, replace(self.get(owner), **{name: value}))
        else:
            setattr(self, name, value)

    def filled(self, path: str, session_phrases: tuple[Phrase, ...]) -> Any:
        """Returns the value at a path, with an empty list replaced by what it stands for."""
        if not path.startswith("drafts."):
            return (self.judge,) if (value := self.get(path)) == () else value
        _, kind, name = path.split(".")
        return getattr(self.spec(kind, session_phrases), name)

    def spec(self, kind: str, session_phrases: tuple[Phrase, ...] = ()) -> Any:
        """Returns the spec that a run of this kind would start with now."""
        draft = self.get(f"drafts.{kind}")
        for name, declared in options_of(type(draft)).items():
            phrases = session_phrases * declared.option.from_session
            lists = {JudgeSpec: (self.judge,), DataSpec: (self.data,), Phrase: phrases}
            if from_setup(declared):
                draft = replace(draft, **{name: getattr(self, name)})
            elif declared.many:
                values = several(getattr(draft, name)) or lists.get(declared.type, ())
                draft = replace(draft, **{name: declared.holding(values)})
        return draft

    def file_of(self, judge: JudgeSpec) -> Path | None:
        files = (file for known, file in (*reversed(self.known_judges), *recent.nearby_judges()) if known == judge)
        return next(files, None)

    def choose_judge(self, judge: JudgeSpec, file: Path | None) -> None:
        self.judge = judge
        self.known_judges.append((judge, file))

    def reread_judge(self) -> Path | None:
        """Takes up changes that another program made to the judge's file. Returns the file if there were any."""
        file = self.file_of(self.judge)
        if file is None or not file.exists() or judge_from(str(file)) == self.judge:
            return None
        self.choose_judge(chosen_judge(str(file)), file)
        return file

    def take(self, suggestion: Suggestion) -> None:
        """Applies a trial's suggestion. The judge as it was is not offered again, unless it has a file."""
        before = self.judge
        self.judge, self.data = suggestion.applied(self.judge, self.data)
        self.known_judges = [known for known in self.known_judges if known != (before, None)]
        self.known_judges.append((self.judge, self.file_of(self.judge)))
        self.known_data[self.data.source] = self.data
        self.remember_here()

    def remember(self) -> None:
        """Notes the judge and the data of a run that starts."""
        recent.remember(self.judge, self.file_of(self.judge), self.data)
        self.remember_here()

    def remember_here(self) -> None:
        recent.remember_here(self.judge, self.file_of(self.judge), self.data, self.seed)

    def restore(self, specs: Sequence[RunSpec]) -> None:
        """Takes the judge, data and seed of the first of these runs, preferring one whose data came from Setup.

        A judge that needs a permission which this user has never given is left out, so that Setup holds their own.
        """
        for spec in sorted(specs, key=_has_own_data)[:1]:
            judges = several(getattr(spec, "judge", None) or getattr(spec, "judges", None))
            if judges and is_trusted(judges[-1]):
                self.choose_judge(judges[-1], self.file_of(judges[-1]))
            self.data, self.seed = next(iter(spec.all_of(DataSpec)), self.data), spec.seed
            self.known_data[self.data.source] = self.data
