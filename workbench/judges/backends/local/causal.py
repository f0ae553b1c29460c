"""Decoder-only judges, with their chat template if they have one."""

import inspect
from collections.abc import Sequence
from datetime import datetime
from functools import cached_property
from typing import Self

import torch
from jinja2 import TemplateError

from workbench.core.errors import InputError
from workbench.core.verdicts import Kind, Prompt
from workbench.judges.backends.local.generative import LENGTH_KEYS, GenerativeJudge
from workbench.judges.backends.local.judge import MOST_PROMPTS
from workbench.judges.backends.local.models import LocalModel
from workbench.judges.backends.local.prefixes import Place, PrefixSharing
from workbench.judges.backends.local.spec import LocalSpec
from workbench.judges.backends.local.thinking import opened_thought, way_to_answer
from workbench.judges.backends.local.tokens import shared_length
from workbench.judges.turns import chat_messages, chat_tools, turns_in

_WORTH_KEEPING = 64  # tokens of a prompt that are not the same in the next one
_THINKING_TOKENS = 4096
_TODAY = datetime(2025, 1, 1)  # some templates print the date, which would make the same judge another one tomorrow


class CausalJudge(GenerativeJudge):
    def __init__(self, spec: LocalSpec, kind: Kind, local: LocalModel) -> None:
        super().__init__(spec, kind, local)
        self._keeps_logits = "logits_to_keep" in inspect.signature(self.model.forward).parameters
        chat = self._chat(chat_messages(spec, Prompt("?")))
        if any(tool["function"]["name"] not in chat for tool in chat_tools(spec)):
            raise InputError(f"tools: the chat template of {spec.model} has no place for them. Ask for JSON instead.")
        if thinks := way_to_answer(chat, spec.reply_prefix or ""):
            self.key_parts = (*self.key_parts, thinks)  # an earlier release took this model's thinking for its answer
        whole = self.label_context()  # unless it ends in a cue, the model is free to think
        self._thought = "" if spec.reply_prefix else opened_thought(whole)
        if way_to_answer(whole, "") and not spec.generation.keys() & LENGTH_KEYS:
            self.reply_tokens = min(_THINKING_TOKENS, self.limit // 2)
        self.limit -= self.reply_tokens if self.info.read == "text" else max(map(len, self.paths.leaves))
        if self.info.read == "probabilities" and not self.sharing:
            self.notes = (f"{self.info.name} cannot reuse what prompts have in common, so a search will be slower.",)

    def as_sent(self, prompt: Prompt) -> str:
        turns, start = chat_messages(self.spec, prompt), self.spec.reply_prefix or ""
        if not self.tokenizer.chat_template:
            return self._chat(turns) + start
        if turns[-1]["role"] == "assistant":  # the reply has been started
            start = turns.pop()["content"] + start
        chat = self._chat(turns)
        return chat + (way_to_answer(chat, start) if start or self.info.read == "probabilities" else "") + start

    def joined(self, generated: str) -> str:
        return self._thought + super().joined(generated)

    @cached_property
    def _template(self) -> str:
        """The chat template, with the clock stopped. A template cannot be handed a function, so it gets a macro."""
        template = str(self.tokenizer.get_chat_template(tools=chat_tools(self.spec) or None))
        dated = "".join(f"|replace('%{code}', '{_TODAY.strftime(f'%{code}')}')" for code in "aAbBdHIjmMpSyY")
        clock = "{% macro strftime_now(form) %}{{ form|replace('%-d', '1')" + dated + " }}{% endmacro %}{{ '' }}"
        return clock + template if "strftime_now" in template else template

    def _chat(self, turns: list[dict[str, str]]) -> str:
        if not self.tokenizer.chat_template:
            return "\n\n".join(turn["content"] for turn in turns)
        try:
            chat = self.tokenizer.apply_chat_template(
                turns, tokenize=False, add_generation_prompt=True, enable_thinking=self.info.read == "text",
                date_string=_TODAY.strftime("%d %b %Y"), tools=chat_tools(self.spec) or None,
                chat_template=self._template,
            )  # fmt: skip
        except TemplateError as error:
            raise InputError(f"The chat template of {self.spec.model} refuses the prompt: {error}") from None
        return str(chat)

    def encode(self, prompt: Prompt) -> list[int]:
        # A chat template writes its own BOS token.
        return list(self.tokenizer.encode(self.as_sent(prompt), add_special_tokens=not self.tokenizer.chat_template))

    def label_context(self) -> str:
        return self.as_sent(Prompt(template := self.spec.prompt or "", turns=tuple(turns_in(template))))

    def generation_inputs(self, prompts: Sequence[Prompt]) -> tuple[dict[str, torch.Tensor], int]:
        batch = self.pad([self.encode(prompt) for prompt in prompts], left=True)  # `generate` derives the positions
        return batch, batch["input_ids"].shape[1]

    @cached_property
    def sharing(self) -> PrefixSharing | None:
        """None for a model that cannot share a prefix exactly."""
        return PrefixSharing.proven(self.local, self.plain_logits) if self._keeps_logits else None

    def draft(self) -> Self:
        """What a draft caches is rounded, so it keeps its prefixes to itself."""
        draft = super().draft()
        draft.sharing = self.sharing and PrefixSharing(self.local)
        return draft

    def outputs(self, prompts: Sequence[Prompt]) -> torch.Tensor:
        paths = self.paths
        stems = [ids[: len(ids) - paths.trim] for ids in map(self.encode, prompts)]
        rows = [[*stem, *leaf] for stem in stems for leaf in paths.leaves]
        wanted = [
            (number * len(paths.leaves) + row, len(stem) - 1 + depth)
            for row, depth in map(paths.place, paths.nodes)
            for number, stem in enumerate(stems)
        ]
        logits = None if torch.is_grad_enabled() or not self.sharing else self.sharing.logits(rows, wanted)
        if logits is None:
            logits = self.plain_logits(rows, wanted)
        return paths.probabilities(dict(zip(paths.nodes, torch.split(logits, len(prompts)), strict=True)))

    def plain_logits(self, rows: Sequence[Sequence[int]], wanted: Sequence[Place]) -> torch.Tensor:
        """Runs every row whole, in as many passes as the budget of tokens asks for. Gradients need a single pass."""
        size = len(rows) if torch.is_grad_enabled() else max(1, self.budget // max(map(len, rows)))
        found: dict[Place, torch.Tensor] = {}
        for first in range(0, len(rows), size):
            places = [(row, position) for row, position in wanted if first <= row < first + size]
            logits = self._one_pass(rows[first : first + size], [(row - first, position) for row, position in places])
            found |= zip(places, logits, strict=True)
        return torch.stack([found[place] for place in wanted])

    def _one_pass(self, rows: Sequence[Sequence[int]], wanted: Sequence[Place]) -> torch.Tensor:
        """Padding on the right changes nothing that a causal model has read before it."""
        kept = sorted({position for _, position in wanted}) if self._keeps_logits else range(max(map(len, rows)))
        extra = {"logits_to_keep": kept} if self._keeps_logits else {}
        logits: torch.Tensor = self.model(**self.pad(rows), use_cache=False, **extra).logits
        return logits[[row for row, _ in wanted], [kept.index(position) for _, position in wanted]]

    def batches(self, prompts: Sequence[Prompt]) -> list[list[int]]:
        """Prompts that start alike go together, and cost only the tokens in which they differ."""
        if self.info.read == "text" or not self.sharing:
            return self.whole_batches(prompts)
        rows = [self.encode(prompt) for prompt in prompts]
        batches: list[list[int]] = []
        spent = 0
        for place in sorted(range(len(rows)), key=rows.__getitem__):
            row, batch = rows[place], batches[-1] if batches else []
            shared = shared_length(row, rows[batch[-1]]) if batch else 0
            new = len(row) - shared
            # A long prompt with a start of its own leads a new batch, which has it cached for later ones.
            if batch and spent + new <= self.budget and len(batch) < MOST_PROMPTS and new < max(shared, _WORTH_KEEPING):
                batch.append(place)
                spent += new
            else:
                batches.append([place])
                spent = 0
        return batches
