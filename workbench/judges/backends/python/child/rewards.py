"""Calls a reward function as TRL or verl would, with a batch of one."""

from __future__ import annotations

import inspect
import json
from collections.abc import Callable, Mapping
from types import SimpleNamespace
from typing import Any, NoReturn

from .adapted import REFERENCES, Adapted, DataLayout, column, reference_note, start_of_reply, table, then
from .calling import NoReference, Unusable, parameters_of, plain

_WRONG_LAYOUT = (TypeError, AttributeError)  # what code for chats raises on a text, and the other way round
_VERL_NAMES = ("data_source", "solution_str", "ground_truth", "extra_info")
_TRUTHS = ("ground_truth", "reward_model_ground_truth", "gts", *REFERENCES)


def trl_reward(reward: Callable[..., Any], data: DataLayout) -> Adapted:
    caller = _TrlCaller(reward, data)
    texts = ["completions", "prompts"] if caller.takes("prompts") else ["completions"]
    if data.has_chats:
        texts.append("messages")
    parameters = [{"name": name, "kind": "KEYWORD_ONLY", "default": "missing"} for name in texts]
    for parameter in parameters_of(reward):
        if parameter["name"] not in (*texts, *_from_the_trainer()) and parameter["kind"] != "VAR_POSITIONAL":
            parameters.append(parameter)
    notes = []
    if not data.completions:
        usual, other = ("chats", "texts") if data.has_chats else ("texts", "chats")
        notes.append(f'is given {usual}, as in the data. If it was written for {other}, set completions = "{other}".')
    return Adapted(caller.call, parameters, notes=notes)


class _TrlCaller:
    """Gives chats or texts as the data has them. A reward that can only take the other gets that, on every call."""

    def __init__(self, reward: Callable[..., Any], data: DataLayout) -> None:
        self._reward = reward
        self._data = data
        self._parameters = parameters_of(reward)
        self._layout = data.completions  # None until a call has worked

    def takes(self, name: str) -> bool:
        return any(parameter["name"] == name or parameter["kind"] == "VAR_KEYWORD" for parameter in self._parameters)

    def call(self, **named: Any) -> Any:
        if self._layout:
            return self._call(self._layout, named)
        usual, other = ("chats", "texts") if self._data.has_chats else ("texts", "chats")

        def other_way(first_error: Exception) -> Any:
            if self._layout == usual:
                raise first_error
            try:
                return self._call(other, named)
            except _WRONG_LAYOUT:
                raise first_error from None

        async def awaited(returned: Any) -> Any:
            try:
                return await returned
            except _WRONG_LAYOUT as error:
                return await other_way(error)

        try:
            returned = self._call(usual, named)
        except _WRONG_LAYOUT as error:
            return other_way(error)
        return awaited(returned) if inspect.isawaitable(returned) else returned

    def _call(self, layout: str, named: dict[str, Any]) -> Any:
        row = dict(named)
        messages = row["messages"] if self._data.has_chats else None
        if self._data.has_chats and all(parameter["name"] != "messages" for parameter in self._parameters):
            del row["messages"]
        if layout == "chats":
            row.update(_as_chats(row.get("prompts"), row["completions"], messages))
        batch = {name: [value] for name, value in row.items() if self.takes(name)}
        batch.update({name: value for name, value in _from_the_trainer().items() if self.takes(name)})

        def finish(rewards: Any) -> Any:
            self._layout = self._layout or layout
            return _only(rewards, "a TRL reward")

        return then(self._reward(**batch), finish)


def _as_chats(prompt: str | None, completion: str, messages: list[dict[str, Any]] | None) -> dict[str, Any]:
    if messages:
        start = start_of_reply(messages)
        return {"prompts": messages[:start], "completions": messages[start:]}
    return {
        "prompts": [{"role": "user", "content": prompt}],
        "completions": [{"role": "assistant", "content": completion}],
    }


def _from_the_trainer() -> dict[str, Any]:
    """Returns what TRL passes besides the data. What is logged is dropped, and training has just begun."""
    return {
        "log_metric": _ignore,
        "log_extra": _ignore,
        "trainer_state": SimpleNamespace(global_step=0, max_steps=1, epoch=0.0, num_train_epochs=1, log_history=[]),
        "completion_ids": [_NoTokenIds()],
    }


def _ignore(*args: Any, **kwargs: Any) -> None:
    pass


class _NoTokenIds:
    """Many rewards name the token ids and never look at them. One that does is refused."""

    def _refuse(self, *args: Any) -> NoReturn:
        raise Unusable("it reads completion_ids, and the workbench has no tokenizer to make them. Use `completions`")

    __len__ = __iter__ = __getitem__ = _refuse


def verl_reward(reward: Callable[..., Any], data: DataLayout) -> Adapted:
    """Adapts a verl reward.

    verl passes its four arguments by keyword. Its batch manager passes lists, under the plural of each name.
    """
    parameters = {parameter["name"]: parameter for parameter in parameters_of(reward)}
    takes_any = any(parameter["kind"] == "VAR_KEYWORD" for parameter in parameters.values())
    is_batch = "solution_strs" in parameters
    keywords = {name: name + "s" if is_batch else name for name in _VERL_NAMES}
    truth_parameter = parameters.get(keywords["ground_truth"])

    def one(context: str, response: str, columns: dict[str, Any], **others: Any) -> Any:
        row = {
            "data_source": column(columns, "data_source") or "",
            "solution_str": response,
            "ground_truth": _ground_truth(columns),
            "extra_info": {"question": context, **columns, **table(columns, "extra_info")},
        }
        if row["ground_truth"] is None:
            if truth_parameter and truth_parameter["default"] == "missing":
                raise NoReference("it takes ground_truth, and the data has no column ground_truth, gts or reference")
            del row["ground_truth"]
        given = {keywords[name]: [value] if is_batch else value for name, value in row.items()}
        given = {name: value for name, value in given.items() if takes_any or name in parameters}
        return then(reward(**given, **others), finish)

    def finish(returned: Any) -> Any:
        return _verl_score(_only(returned, "a verl batch reward") if is_batch else returned)

    further = [
        parameter
        for name, parameter in parameters.items()
        if name not in keywords.values() and not parameter["kind"].startswith("VAR")
    ]
    has_nested_truth = "reward_model" in data.columns
    notes = [reference_note(data, *_TRUTHS)] if (truth_parameter or takes_any) and not has_nested_truth else []
    return Adapted(one, parameters_of(one)[:-1] + further, notes=notes)


def _ground_truth(columns: Mapping[str, Any]) -> Any:
    if isinstance(columns.get("reward_model"), Mapping) and "ground_truth" in columns["reward_model"]:
        return columns["reward_model"]["ground_truth"]
    return column(columns, *_TRUTHS)


def _verl_score(returned: Any) -> Any:
    if not isinstance(returned, Mapping) or "score" not in returned:
        return returned
    further = {name: value for name, value in returned.items() if name != "score"}  # verl only logs these
    counts = {name: returned[name] for name in ("tokens_in", "tokens_out") if name in returned}
    return {"score": returned["score"], "reason": json.dumps(plain(further)) if further else None, **counts}


def _only(rewards: Any, what: str) -> Any:
    rewards = plain(rewards)
    if isinstance(rewards, list) and len(rewards) == 1:
        return rewards[0]
    return {"unreadable": f"{what} returns a list of one reward for one completion, not {rewards!r:.80}"}
