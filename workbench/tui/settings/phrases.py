"""Choosing phrases: this session's, another's, a file's, or typed ones."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from textual.app import App
from textual.content import Content

from workbench.core.specs import Phrase
from workbench.tui import archive
from workbench.tui.background import in_background
from workbench.tui.dialogs.picker import Picker, PickerItem
from workbench.tui.settings.lists import ListSetting
from workbench.tui.state import AppState
from workbench.tui.widgets.marks import MUTED, PHRASE, line


def _phrases_from(source: str) -> tuple[Phrase, ...]:
    from workbench.runs.library import phrases_from

    return phrases_from(source)


@dataclass(frozen=True)
class Phrases(ListSetting[Phrase]):
    of_session: bool = True  # with none chosen, take the session's

    PLACEHOLDER = "or type a phrase, as it is to be appended"

    def name(self, value: Phrase) -> str:
        return value.text

    def fallback(self, app_state: AppState) -> tuple[Phrase, ...]:
        return app_state.phrases if self.of_session else ()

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
        found = await in_background(lambda: _phrases_from(typed)) if browsed else (Phrase(typed),)
        known = {
            phrase.text: phrase for phrase in app_state.phrases
        }  # which remember the items that they were trained on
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
            found = await in_background(lambda: archive.listing(None))
            options = [option(s.path.stem, s.phrases) for s in found if s.phrases and s.path != app_state.session]
            about = "The other sessions that have phrases."
            return await app.push_screen_wait(Picker("Add a session's phrases", about, lambda: options))

        return (PickerItem("From another session…", from_session),)
