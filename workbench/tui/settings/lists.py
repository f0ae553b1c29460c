"""The rows for judges, data sets and phrases: pick or type one, or switch several on and off."""

from abc import abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from msgspec.structs import replace
from textual.app import App
from textual.content import Content

from workbench.core.events import Loading
from workbench.core.options import options_of, several
from workbench.core.results import Finding
from workbench.core.specs import DEFAULT_JUDGE, DataSpec, JudgeSpec, Phrase
from workbench.datasets.catalog import ENTRIES, is_available
from workbench.judges.backend import backend_of
from workbench.judges.files import judge_from, located
from workbench.judges.keys import with_keys
from workbench.tui.background import in_background
from workbench.tui.choices import Responses
from workbench.tui.dialogs.basic import TextDialog
from workbench.tui.dialogs.picker import Picker, PickerItem
from workbench.tui.settings.basic import Setting
from workbench.tui.state import AppState
from workbench.tui.widgets.marks import MUTED, PHRASE, line

T = TypeVar("T")
_SUGGESTED = {
    DEFAULT_JUDGE: "the default; 1 GB to download",
    "google/flan-t5-small": "quick to try, but a poor judge",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "a small chat model",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "a relevance score, no scale",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english": "a sentiment classifier",
    "facebook/bart-large-mnli": "NLI, as a zero-shot classifier",
}


@dataclass(frozen=True)
class ListSetting(Setting, Generic[T]):
    """It holds several values if the app's choices have a tuple at its path."""

    PLACEHOLDER: ClassVar[str]

    @abstractmethod
    def name(self, value: T) -> str: ...

    @abstractmethod
    def offered(self, app_state: AppState) -> Sequence[tuple[T, str]]:
        """Returns each value to pick from, with a note."""

    @abstractmethod
    async def read(self, app: App[Any], app_state: AppState, typed: str, *, browsed: bool) -> Sequence[T]:
        """Returns the values that typed text names, or none if the analyst backed out."""

    def values(self, app_state: AppState) -> tuple[T, ...]:
        """Returns what a run would get now. An empty list stands for Setup's choice, or the session's phrases."""
        return tuple(several(app_state.choices.filled(self.path, app_state.phrases)))

    def shown(self, app_state: AppState) -> Content:
        return line(", ".join(map(self.name, self.values(app_state)))) or line("none", MUTED)

    async def edit(self, app: App[Any], app_state: AppState) -> None:
        many = isinstance(app_state.choices.get(self.path), tuple)

        async def pick(value: T) -> bool:
            now = self.values(app_state)
            switched = tuple(own for own in now if own != value) if value in now else (*now, value)
            return await self.take(app_state, switched if many else value)

        async def add(typed: str, browsed: bool = False) -> bool:
            if not (new := await self.read(app, app_state, typed, browsed=browsed)):
                return False
            now = self.values(app_state)
            return await self.take(app_state, (*now, *(value for value in new if value not in now)) if many else new[0])

        def options() -> list[PickerItem]:
            now, found = self.values(app_state), list[tuple[T, str]]()
            for value, note in (*self.offered(app_state), *((value, "") for value in now)):
                if all(value != other for other, _ in found):
                    found.append((value, note))
            own = [PickerItem(self.name(value), partial(pick, value), note, value in now) for value, note in found]
            return [*own, *self.further(app, app_state)]

        browsed, blank = partial(add, browsed=True), self.PLACEHOLDER
        picker = Picker(self.label, self.about, options, typed=add, placeholder=blank, browsed=browsed, many=many)
        await app.push_screen_wait(picker)

    def further(self, app: App[Any], app_state: AppState) -> Sequence[PickerItem]:
        return ()


@dataclass(frozen=True)
class Judges(ListSetting[JudgeSpec]):
    optional: bool = False

    PLACEHOLDER = "or type a hub id, a folder, openai:MODEL, FILE.py:NAME or a .toml file"

    def name(self, value: JudgeSpec) -> str:
        return value.short_name

    def offered(self, app_state: AppState) -> Sequence[tuple[JudgeSpec, str]]:
        choices = app_state.choices
        found = [(with_keys(JudgeSpec(model)), note) for model, note in _SUGGESTED.items()]
        found += [(judge, file.name if file else "as typed") for judge, file in choices.known_judges]
        return [*found, (choices.judge, "as chosen in Setup")]

    def further(self, app: App[Any], app_state: AppState) -> Sequence[PickerItem]:
        if not self.optional:
            return ()
        return (PickerItem("none", partial(self.take, app_state, None), chosen=not self.values(app_state)),)

    async def read(self, app: App[Any], app_state: AppState, typed: str, *, browsed: bool) -> Sequence[JudgeSpec]:
        path = Path(typed)

        def name(function: str) -> None:
            nonlocal typed
            typed = judge_from(f"{path}:{function}").model

        naming = TextDialog("Function", f"The name of the judge in {path.name}.", name)
        if browsed and path.suffix == ".py" and not await app.push_screen_wait(naming):
            return ()
        judge = judge_from(str(path.parent) if browsed and path.name == "config.json" else typed)
        file = path.expanduser().absolute() if typed.lower().endswith(".toml") else None

        def fill(key: str, value: str) -> None:
            nonlocal judge
            judge = located(with_keys(judge, **{key: value or None}), Path())

        for key in () if file else backend_of(judge.model).questions:
            option = options_of(type(judge))[key].option
            dialog = TextDialog(option.label, option.help, partial(fill, key), blank=option.unset)
            if not await app.push_screen_wait(dialog):
                return ()
            if not getattr(judge, key):
                break
        app_state.choices.known_judges.append((judge, file))
        return (judge,)


async def read_data(spec: DataSpec, report: Callable[[Loading], None] = lambda loading: None) -> Responses:
    """Reads a data set on a thread, from which `report` is called."""

    def read() -> Responses:
        from workbench.datasets.loading import load

        return Responses(load(spec, lambda done, total: report(Loading(f"Downloading {spec.source}", done, total))))

    return await in_background(read)


@dataclass(frozen=True)
class Data(ListSetting[DataSpec]):
    labelled: bool = False  # offer only sets of labelled texts

    PLACEHOLDER = "or type the path of a CSV, TSV, JSON, JSON Lines, xlsx or Parquet file"

    def name(self, value: DataSpec) -> str:
        return Path(value.source).name

    def offered(self, app_state: AppState) -> Sequence[tuple[DataSpec, str]]:
        named = [
            (DataSpec(name), ("" if is_available(name) else "↓ ") + entry.description)
            for name, entry in ENTRIES.items()
            if entry.labelled or not self.labelled
        ]
        own = [(data, "your file") for data in app_state.choices.known_data.values()]
        # A set that is chosen stands in its usual row, whatever its limit and task.
        chosen = {data.source: data for data in self.values(app_state)}
        return [(chosen.get(data.source, data), note) for data, note in (*named, *own)]

    async def read(self, app: App[Any], app_state: AppState, typed: str, *, browsed: bool) -> Sequence[DataSpec]:
        from workbench.datasets.layouts import ColumnsUnclear
        from workbench.datasets.winners import WinnersUnclear
        from workbench.tui.dialogs.columns import ColumnDialog, WinnersDialog

        spec, dialog = DataSpec(typed), app.screen.query_one(".dialog")
        while typed not in ENTRIES:
            dialog.border_subtitle = "Reading…"
            try:
                app_state.data = spec, await read_data(spec)
            except ColumnsUnclear as unclear:
                if not await app.push_screen_wait(columns := ColumnDialog(unclear)):
                    return ()
                spec = replace(spec, columns=spec.columns | columns.columns)
            except WinnersUnclear as unclear:
                if not await app.push_screen_wait(winners := WinnersDialog(unclear)):
                    return ()
                spec = replace(spec, winners=winners.values)
            else:
                app_state.choices.known_data[typed] = spec
                break
            finally:
                dialog.border_subtitle = ""
        return (spec,)


@dataclass(frozen=True)
class Phrases(ListSetting[Phrase]):
    PLACEHOLDER = "or type a phrase, as it is to be appended"

    def name(self, value: Phrase) -> str:
        return value.text

    def shown(self, app_state: AppState) -> Content:
        phrases = self.values(app_state)
        names = Content(" | ").stylize(MUTED).join(line(phrase.text, PHRASE) for phrase in phrases[:20])
        return line(f"{len(phrases)}:", MUTED) + " " + names if len(phrases) > 1 else names or line("none", MUTED)

    def offered(self, app_state: AppState) -> Sequence[tuple[Phrase, str]]:
        return [
            (phrase, f"found on {phrase.judge}, {phrase.data}" if phrase.judge else "")
            for phrase in (*app_state.phrases, *app_state.choices.known_phrases)
        ]

    async def read(self, app: App[Any], app_state: AppState, typed: str, *, browsed: bool) -> Sequence[Phrase]:
        from workbench.runs.library import phrases_from

        found = await in_background(lambda: phrases_from(typed)) if browsed else (Phrase(typed),)
        known = {own.text: own for own in app_state.phrases}  # these remember the items that they were trained on
        phrases = [phrase if phrase.trained_on else known.get(phrase.text, phrase) for phrase in found]
        app_state.choices.known_phrases += phrases
        return phrases

    def further(self, app: App[Any], app_state: AppState) -> Sequence[PickerItem]:
        def option(name: str, phrases: tuple[Phrase, ...]) -> PickerItem:
            async def add() -> bool:
                app_state.choices.known_phrases += phrases
                return await self.take(app_state, tuple(dict.fromkeys((*self.values(app_state), *phrases))))

            return PickerItem(name, add, " | ".join(phrase.text for phrase in phrases))

        async def from_session() -> bool:
            from workbench.runs.library import list_sessions

            found = await in_background(list_sessions)
            options = [option(s.path.stem, s.phrases) for s in found if s.phrases and s.path != app_state.session]
            about = "The other sessions that have phrases."
            return await app.push_screen_wait(Picker("Add a session's phrases", about, lambda: options))

        return (PickerItem("From another session…", from_session),)


@dataclass(frozen=True)
class Findings(ListSetting[Finding]):
    PLACEHOLDER = "or type the name of a session, or the path of a file of findings"

    def name(self, value: Finding) -> str:
        return value.name

    def shown(self, app_state: AppState) -> Content:
        return super().shown(app_state) if self.values(app_state) else line("those of this session", MUTED)

    def offered(self, app_state: AppState) -> Sequence[tuple[Finding, str]]:
        results = (state.result for state in app_state.states.values() if state.result and not state.parent)
        return [(finding, finding.title) for result in results for finding in result.weaknesses]

    async def read(self, app: App[Any], app_state: AppState, typed: str, *, browsed: bool) -> Sequence[Finding]:
        from workbench.runs.library import findings_from

        return await in_background(lambda: findings_from(typed))
