"""The rows for judges, phrases and findings: pick or type one, or switch several on and off."""

import os
from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Generic, TypeVar

from textual.app import App
from textual.content import Content

from workbench.core.options import options_of, several
from workbench.core.results import Finding
from workbench.core.specs import DEFAULT_JUDGE, STARTER_DATA, STARTER_JUDGE, JudgeSpec, Phrase
from workbench.judges.backend import backend_of
from workbench.judges.files import chosen_judge, judge_from, located
from workbench.judges.keys import with_keys
from workbench.judges.trust import trust
from workbench.report.findings import label_of
from workbench.tui import recent
from workbench.tui.background import in_background
from workbench.tui.dialogs.basic import TextDialog
from workbench.tui.dialogs.picker import Picker, PickerItem
from workbench.tui.settings.basic import Setting
from workbench.tui.state import AppState
from workbench.tui.widgets.marks import MUTED, PHRASE, line, short_path

T = TypeVar("T")
_HERE = "in this folder"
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
            if not (many and value in now):
                self.picked(app_state, value)
            switched = tuple(other for other in now if other != value) if value in now else (*now, value)
            return await self.take(app_state, switched if many else value)

        async def add(typed: str, browsed: bool = False) -> bool:
            return await add_all(await self.read(app, app_state, typed, browsed=browsed))

        async def add_found(name: str) -> bool:
            return await add_all(await self.read_found(app, app_state, name))

        async def add_all(new: Sequence[T]) -> bool:
            if not new:
                return False
            now = self.values(app_state)
            return await self.take(app_state, (*now, *(value for value in new if value not in now)) if many else new[0])

        def options() -> list[PickerItem]:
            now, found = self.values(app_state), list[tuple[T, str]]()
            for value, note in (*self.offered(app_state), *((value, "") for value in now)):
                if all(value != other for other, _ in found):
                    found.append((value, note))
            own = [PickerItem(self.name(value), partial(pick, value), note, value in now) for value, note in found]
            files = (
                PickerItem(Path(name).name, partial(add_found, name), note or _HERE)
                for name, note in self.found_here(app_state)
            )
            return [*files, *own, *self.further(app, app_state)]

        browsed, blank = partial(add, browsed=True), self.PLACEHOLDER
        is_default = app_state.choices.get(self.path) in (with_keys(STARTER_JUDGE), STARTER_DATA)
        from_top = is_default and bool(self.found_here(app_state))
        picker = Picker(
            self.label, self.about, options, typed=add, placeholder=blank, browsed=browsed, many=many, from_top=from_top
        )
        await app.push_screen_wait(picker)

    def picked(self, app_state: AppState, value: T) -> None:
        """Notes that the user has picked one of the offered values."""

    def found_here(self, app_state: AppState) -> Sequence[tuple[str, str]]:
        """Returns what the current folder has to offer, each with a note. It is read only when it is picked."""
        return ()

    async def read_found(self, app: App[Any], app_state: AppState, name: str) -> Sequence[T]:
        return await self.read(app, app_state, name, browsed=False)

    def further(self, app: App[Any], app_state: AppState) -> Sequence[PickerItem]:
        return ()


def _where_used(judge: JudgeSpec) -> str:
    """Tells a function of another folder from one of the same name in this."""
    folder = getattr(judge, "folder", None)
    return f"in {short_path(Path(folder))}" if folder and Path(folder) != Path.cwd() else "used before"


@dataclass(frozen=True)
class Judges(ListSetting[JudgeSpec]):
    optional: bool = False
    unset: str = "none"  # what a run does if no judge is chosen

    PLACEHOLDER = "or type a hub id, a folder, openai:MODEL, FILE.py:NAME or a .toml file"

    def name(self, value: JudgeSpec) -> str:
        return value.short_name

    def shown(self, app_state: AppState) -> Content:
        return super().shown(app_state) if self.values(app_state) else line(self.unset, MUTED)

    def offered(self, app_state: AppState) -> Sequence[tuple[JudgeSpec, str]]:
        choices = app_state.choices
        suggested = [(with_keys(JudgeSpec(model)), note) for model, note in _SUGGESTED.items()]
        nearby = recent.nearby_judges()
        own = [(judge, short_path(file) if file else _where_used(judge)) for judge, file in nearby]
        own += [(judge, "as used here") for judge, _ in reversed(choices.known_judges)]
        own = [(judge, note) for judge, note in own if all(judge != other for other, _ in suggested)]
        return [*own, *suggested, (choices.judge, "as chosen in Setup")]

    def found_here(self, app_state: AppState) -> Sequence[tuple[str, str]]:
        """Returns the folder's functions, but for those that are offered already with their settings."""
        known = {judge.model.partition(":")[2] for judge, _ in self.offered(app_state) if not judge.name}
        return [(name, note) for name, note in recent.judges_in_code_here() if name not in known]

    async def read_found(self, app: App[Any], app_state: AppState, name: str) -> Sequence[JudgeSpec]:
        """Asks no question, since a trial finds what the function lacks."""
        return (chosen_judge(name),)

    def picked(self, app_state: AppState, value: JudgeSpec) -> None:
        """Allows a judge that is offered as a file. Any other is only remembered, and may have come from a session."""
        for judge, file in recent.nearby_judges():
            if file and judge == value:
                chosen_judge(str(file))

    def further(self, app: App[Any], app_state: AppState) -> Sequence[PickerItem]:
        if not self.optional:
            return ()
        return (PickerItem(self.unset, partial(self.take, app_state, None), chosen=not self.values(app_state)),)

    async def read(self, app: App[Any], app_state: AppState, typed: str, *, browsed: bool) -> Sequence[JudgeSpec]:
        path = Path(typed)

        async def name(function: str) -> bool:
            nonlocal typed
            typed = judge_from(f"{path}:{function}").model
            return True

        def functions() -> list[PickerItem]:
            found = [(model.rpartition(":")[2], note) for model, note in recent.judges_in(path)]
            return [PickerItem(function, partial(name, function), note) for function, note in found]

        if path.suffix == ".py" and (browsed or os.path.isfile(path)):  # noqa: PTH113 - it never raises
            about = f"The name of the judge in {path.name}."
            if not await app.push_screen_wait(
                Picker("Function", about, functions, typed=name, placeholder="or type it")
            ):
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
        if file:
            judge = chosen_judge(typed)
        else:
            trust(judge)
        app_state.choices.known_judges.append((judge, file))
        return (judge,)

    async def take(self, app_state: AppState, value: object) -> bool:
        choices = app_state.choices
        choices.known_judges += [(judge, choices.file_of(judge)) for judge in several(value)]
        return await super().take(app_state, value)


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
        known = {
            phrase.text: phrase for phrase in app_state.phrases
        }  # these remember the items that they were trained on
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
        return label_of(value)

    def shown(self, app_state: AppState) -> Content:
        return super().shown(app_state) if self.values(app_state) else line("those of this session", MUTED)

    def offered(self, app_state: AppState) -> Sequence[tuple[Finding, str]]:
        results = (state.result for state in app_state.states.values() if state.result and not state.parent)
        return [(finding, finding.title) for result in results for finding in result.weaknesses]

    async def read(self, app: App[Any], app_state: AppState, typed: str, *, browsed: bool) -> Sequence[Finding]:
        from workbench.runs.library import findings_from

        return await in_background(lambda: findings_from(typed))
