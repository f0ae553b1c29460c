"""Choosing judges."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

from msgspec.structs import replace
from textual.app import App

from workbench.core.specs import DEFAULT_JUDGE, JudgeSpec
from workbench.judges.base import short_name
from workbench.judges.endpoint.address import is_endpoint
from workbench.judges.files import judge_from, validate
from workbench.tui.desk import Desk
from workbench.tui.dialogs.basic import Prompt
from workbench.tui.dialogs.picker import Option
from workbench.tui.settings.lists import Listed

_SUGGESTED = {
    DEFAULT_JUDGE: "the default; 1 GB to download",
    "google/flan-t5-small": "quick to try, but a poor judge",
    "HuggingFaceTB/SmolLM2-135M-Instruct": "a small chat model",
    "cross-encoder/ms-marco-MiniLM-L6-v2": "a relevance score, no scale",
    "distilbert/distilbert-base-uncased-finetuned-sst-2-english": "a sentiment classifier",
    "facebook/bart-large-mnli": "NLI, as a zero-shot classifier",
}
_ENDPOINT_QUESTIONS = (
    (
        "base_url",
        "Base URL",
        "The server's address, such as http://localhost:8000/v1. Left empty, it is OPENAI_BASE_URL, or else OpenAI's.",
    ),
    (
        "api_key_env",
        "Key variable",
        "The name of the environment variable that holds this server's key, never the key. Leave it empty for none.",
    ),
)


@dataclass(frozen=True)
class Judges(Listed[JudgeSpec]):
    optional: bool = False

    PLACEHOLDER = "or type a hub id, a model folder, openai:MODEL or a .toml file"

    def name(self, value: JudgeSpec) -> str:
        return short_name(value)

    def fallback(self, desk: Desk) -> tuple[JudgeSpec, ...]:
        return (desk.plan.judge,)

    def offered(self, desk: Desk) -> Sequence[tuple[JudgeSpec, str]]:
        plan = desk.plan
        found = [(JudgeSpec(model), note) for model, note in _SUGGESTED.items()]
        found += [(judge, file.name if file else judge.base_url or "") for judge, file in plan.known_judges]
        return [*found, (plan.judge, "as chosen in Setup")]

    def further(self, app: App[Any], desk: Desk) -> Sequence[Option]:
        if not self.optional:
            return ()
        return (Option("none", partial(self.take, desk, None), chosen=not self.values(desk)),)

    async def read(self, app: App[Any], desk: Desk, typed: str, *, browsed: bool) -> Sequence[JudgeSpec]:
        path = Path(typed)
        judge = judge_from(str(path.parent) if browsed and path.name == "config.json" else typed)
        file = path.expanduser().absolute() if typed.lower().endswith(".toml") else None

        def fill(key: str, value: str) -> None:
            nonlocal judge
            validate(filled := replace(judge, **{key: value or None}))
            judge = filled

        if is_endpoint(judge) and not file:
            for key, title, about in _ENDPOINT_QUESTIONS:
                if not await app.push_screen_wait(Prompt(title, about, partial(fill, key))):
                    return ()
                if not judge.base_url:
                    break
        desk.plan.known_judges.append((judge, file))
        return (judge,)
