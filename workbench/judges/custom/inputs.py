"""What a team's judge is given: the texts of a case, its transcript, and the columns of the data that it asks for."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass
from typing import Any, Literal

import msgspec
from msgspec import Struct

from workbench.core.errors import InputError, InputMissing
from workbench.core.items import Dataset
from workbench.core.specs import JudgeSpec
from workbench.core.text import one_line
from workbench.core.transcripts import Parts, as_messages, with_final_message
from workbench.core.verdicts import Case, Prompt
from workbench.datasets.cells import fold

ALL_COLUMNS, MESSAGES = "columns", "messages"

_ROLES = {"absolute": ("context", "response"), "pairwise": ("context", "a", "b"), "label": ("text",)}
_OTHER_NAMES = {
    "context": "question prompt prompts input inputs query instruction problem user_input source document article text",
    "response": "answer output outputs completion completions reply actual_output prediction candidate summary",
    "a": "response_a answer_a output_a",
    "b": "response_b answer_b output_b",
}
_SETTINGS = ("model", "system", "prompt")  # a default of such a name is the judge's own, not a place for a column


class Parameter(Struct, frozen=True):
    name: str
    kind: str = "KEYWORD_ONLY"  # as `inspect` names it
    default: Literal["missing", "empty", "set"] = "missing"


@dataclass(frozen=True)
class Source:
    """Where a value comes from: a role such as `response`, the messages, all the columns, or one column."""

    name: str
    is_column: bool = False

    def value(self, inputs: dict[str, Any]) -> Any:
        return inputs[ALL_COLUMNS].get(self.name, "") if self.is_column else inputs[self.name]


class JudgeInputs:
    """Finds the source of each name that a judge asks for, and keeps the values of those alone in a prompt.

    A prompt is the key of a stored verdict, so it holds the messages only where its texts do not determine them.
    """

    def __init__(self, spec: JudgeSpec, data: Dataset) -> None:
        responses = [response for item in data.items for response in item.responses]
        self.prompted = spec.prompt is not None
        self.roles = ("prompt",) if self.prompted else _ROLES[spec.mode or "absolute"]
        self.columns = list(
            dict.fromkeys(name for response in responses for name, _ in (*response.fields, *response.typed))
        )
        self.has_chats = any(response.parts for response in responses)
        self._judged = {role for role in self.roles if role != "context"}
        self._mode = spec.mode
        self._placeholders = spec.placeholders
        self._data = data
        self._used: set[Source] = set()
        self._chats: dict[str, Parts] = {}  # by the context that spells them out

    def sources(self, parameters: Sequence[Parameter]) -> dict[str, Source]:
        """Returns the source of each parameter that has one. A role goes by another name only if it is left over."""
        found = {}
        for parameter in parameters:
            if source := self._as_stated(parameter.name) or self._by_name(parameter, parameters):
                found[parameter.name] = source
        # A parameter without a default has the first claim.
        for parameter in sorted(parameters, key=lambda parameter: parameter.default != "missing"):
            role = None if parameter.name in found else self._by_other_name(parameter)
            if role and Source(role) not in found.values():
                found[parameter.name] = Source(role)
        return found

    def unseen(self, sources: Collection[Source]) -> list[str]:
        """Returns the judged texts that a judge with these sources would not get."""
        if Source(MESSAGES) in sources and self._mode != "pairwise" and not self.prompted:
            return []
        return sorted(role for role in self._judged if Source(role) not in sources)

    def use(self, sources: Collection[Source]) -> None:
        self._used |= set(sources)
        if Source(MESSAGES) in sources:
            self._used.add(Source("context"))

    def offer_messages(self) -> None:
        """Gives the messages to a judge that may not read them, without changing the prompts of plain chats."""
        if self.prompted:
            return
        self.use([Source(MESSAGES)])
        for item in self._data.items:
            parts = item.responses[0].parts if item.responses else ()
            if parts and all(part.kind == "text" and part.text.strip() in item.context for part in parts[:-1]):
                self._chats.setdefault(item.context, parts)

    def header_of(self, role: str) -> str | None:
        """Returns what the data's own file calls a role's column."""
        headers = dict(self._data.roles)
        return headers.get(role) or (headers.get("text") if role == "response" else None)

    def unknown(self, name: str, asker: str) -> InputError:
        """Returns the error for a name that has no source."""
        advice = ""
        if name in ("a", "b") and self._mode != "pairwise":
            advice = ' For a judge of two responses, set mode = "pairwise".'
        offered = one_line(", ".join(dict.fromkeys((*self.roles, MESSAGES, *self.columns))), 300)
        return InputError(f"{asker} {name}, and {self._data.name} has no such column. It can have {offered}.{advice}")

    def unfilled(self, names: Sequence[str], judge: str, taken: Collection[Source]) -> InputMissing:
        """Returns the error for the first of the parameters that have no source, with the sources that are left."""
        roles = [role for role in self.roles if Source(role) not in taken and not self.prompted]
        if len(names) < len(roles):  # the judged text matters more than the question
            roles.reverse()
        columns = [source.name for source in taken if source.is_column]
        return InputMissing(str(self.unknown(names[0], f"{judge} has the parameter")), names[0], roles, columns)

    def check_placeholders(self, parameters: Sequence[Parameter], judge: str) -> None:
        for name in self._placeholders:
            if all(parameter.name != name for parameter in parameters):
                raise InputError(f"placeholders: {judge} has no parameter {name}.")

    def render(self, case: Case, filled: str | None) -> Prompt:
        """Returns the texts as a JSON list, or the filled prompt, with any further values as its pair."""
        further: dict[str, Any] = {}
        if columns := self._columns_of(case):
            further[ALL_COLUMNS] = columns
        if "context" not in self.roles and Source("context") in self._used:
            further["context"] = case.context
        if Source(MESSAGES) in self._used:
            messages = self._messages_of(case.transcript)
            if self.prompted or messages != self._implied_messages(case.context, case.text):
                further[MESSAGES] = messages
        return Prompt(_json(self._texts_of(case)) if filled is None else filled, _json(further) if further else None)

    def read(self, prompt: Prompt) -> dict[str, Any]:
        """Returns what `render` put in a prompt: each role's text, the columns, and the messages if they are used."""
        texts = [prompt.text] if self.prompted else msgspec.json.decode(prompt.text)
        further = msgspec.json.decode(prompt.pair) if prompt.pair else {}
        inputs = {**dict(zip(self.roles, texts, strict=True)), ALL_COLUMNS: {}, **further}
        if Source(MESSAGES) in self._used and MESSAGES not in inputs:
            inputs[MESSAGES] = self._implied_messages(inputs["context"], texts[-1])
        return inputs

    def as_text(self, prompt: Prompt) -> str:
        """Returns a prompt for a person to read."""
        inputs = self.read(prompt)
        if MESSAGES not in msgspec.json.decode(prompt.pair or "{}"):
            inputs.pop(MESSAGES, None)  # they only repeat the texts
        inputs |= inputs.pop(ALL_COLUMNS)
        if list(inputs) == ["prompt"]:
            return prompt.text
        return "\n".join(f"{name}: {spelled_out(value)}" for name, value in inputs.items())

    def _texts_of(self, case: Case) -> list[str]:
        texts = [case.text]
        if case.rival is not None:
            texts.insert(0 if case.second else 1, case.rival.strip())
        return texts if self._mode == "label" else [case.context, *texts]

    def _columns_of(self, case: Case) -> dict[str, Any]:
        """Returns the columns that the judge uses, with the types that the file gave them."""

        def is_used(name: str) -> bool:
            return Source(ALL_COLUMNS) in self._used or Source(name, is_column=True) in self._used

        texts = {name: text for name, text in case.fields if is_used(name)}
        return texts | {name: msgspec.json.decode(value) for name, value in case.typed if is_used(name)}

    def _messages_of(self, transcript: Parts) -> list[dict[str, Any]]:
        """Returns the transcript as chat messages.

        A pairwise judge gets it without the final message, which is one of the two rivals.
        """
        if self._mode == "pairwise" and transcript[-1].role == "assistant" and transcript[-1].kind == "text":
            transcript = transcript[:-1]
        return as_messages(transcript)

    def _implied_messages(self, context: str, text: str) -> list[dict[str, Any]]:
        if context in self._chats:
            return self._messages_of(with_final_message(self._chats[context], text))
        return self._messages_of(Case(context, text).transcript)

    def _as_stated(self, name: str) -> Source | None:
        """Returns the source that the judge's `placeholders` give a parameter."""
        target = self._placeholders.get(name)
        if target is None:
            return None
        source = self._by_name(Parameter(target), ())
        if source is None:
            raise self.unknown(target, f"placeholders: {name} stands for")
        return source

    def _by_name(self, parameter: Parameter, others: Sequence[Parameter]) -> Source | None:
        name = parameter.name
        if name in self.roles or (name == "context" and not self.prompted):
            return Source(name)
        if name == MESSAGES and parameter.default != "set":
            return Source(MESSAGES)
        judges_one_text = self._mode != "pairwise" and not self.prompted
        if name in ("response", "text") and judges_one_text and self._judged.isdisjoint(other.name for other in others):
            return Source(self.roles[-1])
        column = self._column_called(name)
        if column is None:
            return Source(ALL_COLUMNS) if name == ALL_COLUMNS else None
        if parameter.default == "set" and name in _SETTINGS:
            return None
        if "context" in self.roles and self._is_header(name, "context"):
            return Source("context")
        return Source(column, is_column=True)

    def _by_other_name(self, parameter: Parameter) -> str | None:
        if self.prompted or parameter.default == "set":
            return None
        roles = ["context", "a", "b"] if self._mode == "pairwise" else ["context", "response"]
        named = [role for role in roles if self._is_header(parameter.name, role)]
        if parameter.default == "empty":  # such a parameter is there for the judged text, or may be left alone
            roles.remove("context")
        named += [role for role in roles if fold(parameter.name) in map(fold, _OTHER_NAMES[role].split())]
        if not named:
            return None
        return self.roles[-1] if named[0] == "response" else named[0]

    def _column_called(self, name: str) -> str | None:
        if name in self.columns:
            return name
        return next((column for column in self.columns if fold(column) == fold(name)), None)

    def _is_header(self, name: str, role: str) -> bool:
        header = self.header_of(role)
        return header is not None and fold(header) == fold(name)


def names_judged_text(name: str) -> bool:
    """Returns whether a parameter of this name gets the judged text without being told to."""
    names = ("response", "text", "a", MESSAGES, *_OTHER_NAMES["response"].split(), *_OTHER_NAMES["a"].split())
    return fold(name) in map(fold, names)


def spelled_out(value: Any) -> str:
    """Returns a text as it is, and any other value as JSON."""
    return value if isinstance(value, str) else _json(value)


def _json(value: object) -> str:
    return msgspec.json.encode(value).decode()
