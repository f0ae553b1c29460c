"""Choosing judges."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from textual.app import App

from workbench.core.options import options_of
from workbench.core.specs import DEFAULT_JUDGE, JudgeSpec
from workbench.judges.backend import backend_of
from workbench.judges.files import judge_from
from workbench.judges.keys import with_keys
from workbench.tui.dialogs.basic import TextDialog
from workbench.tui.dialogs.picker import PickerItem
from workbench.tui.settings.lists import ListSetting
from workbench.tui.state import AppState

_SUGGESTED = {
    DEFAULT_JUDGE: "the default; 1 GB to download",
    "google/flan-t5-small": "quick to try, but a poor judge",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "a small chat model",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "a relevance score, no scale",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english": "a sentiment classifier",
    "facebook/bart-large-mnli": "NLI, as a zero-shot classifier",
}


@dataclass(frozen=True)
class Judges(ListSetting[JudgeSpec]):
    optional: bool = False

    PLACEHOLDER = "or type a hub id, a model folder, openai:MODEL or a .toml file"

    def name(self, value: JudgeSpec) -> str:
        return value.short_name

    def fallback(self, app_state: AppState) -> tuple[JudgeSpec, ...]:
        return (app_state.choices.judge,)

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
        judge = judge_from(str(path.parent) if browsed and path.name == "config.json" else typed)
        file = path.expanduser().absolute() if typed.lower().endswith(".toml") else None

        def fill(key: str, value: str) -> None:
            nonlocal judge
            judge = with_keys(judge, **{key: value or None})

        for key in () if file else backend_of(judge.model).questions:
            option = options_of(type(judge))[key].option
            if not await app.push_screen_wait(
                TextDialog(option.label, option.help, partial(fill, key), blank=option.unset)
            ):
                return ()
            if not getattr(judge, key):
                break
        app_state.choices.known_judges.append((judge, file))
        return (judge,)
