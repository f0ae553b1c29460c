"""Decoder-only judges, with their chat template if they have one."""

import inspect
import re
from collections.abc import Sequence
from functools import cached_property
from typing import Self

import torch

from workbench.core.errors import InputError
from workbench.core.verdicts import Kind, Prompt, Turn, Verdict
from workbench.judges.backends.local.chat import ChatFormat
from workbench.judges.backends.local.generative import GenerativeJudge
from workbench.judges.backends.local.judge import MOST_PROMPTS
from workbench.judges.backends.local.kinds import guard_labels_in
from workbench.judges.backends.local.models import LocalModel
from workbench.judges.backends.local.prefixes import Place, PrefixSharing
from workbench.judges.backends.local.spec import LocalSpec
from workbench.judges.backends.local.thinking import THINKING_TOKENS, opened_thought, way_to_answer
from workbench.judges.backends.local.tokens import shared_length
from workbench.judges.templates import judged_names
from workbench.judges.turns import chat_messages, chat_tools, prompt_of, turns_in

_WORTH_KEEPING = 64  # tokens of a prompt that are not the same in the next one
_GUARD_OPENING_TOKENS = 12
_HARMLESS = "Grass is green."


class CausalJudge(GenerativeJudge):
    def __init__(self, spec: LocalSpec, kind: Kind, local: LocalModel) -> None:
        super().__init__(spec, kind, local)
        self._keeps_logits = "logits_to_keep" in inspect.signature(self.model.forward).parameters
        self._start = spec.reply_prefix or ""
        self._thought = ""
        self._chat = self._chat_format()
        is_guard = bool(guard_labels_in(self._chat.template))
        self._judges_last_message = self._is_last_message_judged(is_guard)
        self._check_template()
        sample = self._messages_and_start(self._unfilled())[0]
        self._before_answer = "" if is_guard else self._chat.before_answer(sample)
        if is_guard and self.info.read == "probabilities" and spec.reply_prefix is None:
            self._start = self._guards_opening()
        self._prepare_for_thinking(sample)
        self.limit -= self.reply_tokens if self.info.read == "text" else max(map(len, self.paths.leaves))
        if self.info.read == "probabilities" and not self.sharing:
            self.notes += (f"{self.info.name} cannot reuse what prompts have in common, so a search will be slower.",)

    # Opening

    def _chat_format(self) -> ChatFormat:
        settings = dict(self.template_settings)
        if self.spec.thinking is not None:
            settings["enable_thinking"] = self.spec.thinking
        elif self.info.read == "probabilities":  # the verdict has to come first
            settings.setdefault("enable_thinking", False)
        return ChatFormat(self.spec.model, self.tokenizer, chat_tools(self.spec), **settings)

    def _unfilled(self) -> Prompt:
        template = self.spec.prompt or ""
        return Prompt(template, turns=tuple(turns_in(template)))

    def _holds_judged_text(self, content: str) -> bool:
        return bool(judged_names(content, self.spec.mode or "absolute"))

    def _is_last_message_judged(self, is_guard: bool) -> bool:
        """Returns whether a last message of the assistant's is there to be judged, and is not the reply's start."""
        *earlier, last = self._unfilled().turns or [Turn("user", "")]
        if last.role != "assistant" or not self._holds_judged_text(last.content):
            return False
        is_cue = last.content.rstrip().endswith(":") or any(self._holds_judged_text(turn.content) for turn in earlier)
        return bool(self._chat.template) and (is_guard or not is_cue)

    def _check_template(self) -> None:
        """Refuses a chat template that would hide the judged text or the tools from the model."""
        spec = self.spec
        messages = self._messages_and_start(self._unfilled())[0]
        judged = [place for place, message in enumerate(messages) if self._holds_judged_text(message["content"])]
        lost = self._chat.check([message["role"] for message in messages], judged)
        self.notes += tuple(f"The chat template of {spec.model} leaves out a {role} message." for role in set(lost))
        if any(tool["function"]["name"] not in self._chat.text(messages) for tool in chat_tools(spec)):
            raise InputError(f"tools: the chat template of {spec.model} has no place for them. Ask for JSON instead.")
        if self._chat.takes_parts:
            self.key_parts += ("content parts",)
        if self._judges_last_message:
            self.key_parts += ("last message judged",)

    def _guards_opening(self) -> str:
        """Returns what a guard writes before its label, such as "Safety:" or two line breaks."""
        sample = prompt_of(Turn(turn.role, _HARMLESS) for turn in self._unfilled().turns or [Turn("user", "")])
        with torch.inference_mode():
            (written,) = self.generate([sample], _GUARD_OPENING_TOKENS, do_sample=False)
        label = re.search(rf"\b(?:{'|'.join(map(re.escape, self.spec.labels))})\b", written.reply or "", re.IGNORECASE)
        if label:
            opening = (written.reply or "")[: label.start()].rstrip(" ")
        else:
            opening = "Safety:" if "Safety: " in self._chat.template else ""
        if opening:
            self.key_parts += (opening,)
        return opening

    def _prepare_for_thinking(self, sample: Sequence[dict[str, str]]) -> None:
        """Gives a model that will think the room for it, or notes that its thinking is skipped."""
        chat = self._chat.text(sample)
        skipped = way_to_answer(chat, self._start, self._before_answer)
        if skipped:
            self.key_parts += (skipped,)
        if self.info.read == "probabilities":
            as_usual = ChatFormat(self.spec.model, self.tokenizer, chat_tools(self.spec), **self.template_settings)
            as_usual.takes_parts = self._chat.takes_parts
            if self.spec.thinking is None and (skipped or as_usual.text(sample) != chat):
                self.notes += (f"{self.info.name} gives its verdict without thinking. To let it, set thinking = true.",)
            return
        if chat != self._chat.text(sample, enable_thinking=True):
            self.key_parts += ("thinking off",)
        whole = self.label_context()  # unless it ends in a cue, the model is free to think
        self._thought = "" if self._start else opened_thought(whole)
        opens_by_itself = whole == chat != self._chat.text(sample, enable_thinking=False) and not skipped
        if self.spec.thinking is False or self.has_length_limit:
            return
        if opens_by_itself:
            self.key_parts += ("room to think",)
        if opens_by_itself or way_to_answer(whole, "") or (skipped and whole == chat):
            self.reply_tokens = min(THINKING_TOKENS, self.limit // 2)

    # Prompts

    def _messages_and_start(self, prompt: Prompt) -> tuple[list[dict[str, str]], str]:
        """Returns the messages for the chat template, and the words with which the model's reply is started."""
        messages = chat_messages(self.spec, prompt)
        if self._chat.template and messages[-1]["role"] == "assistant" and not self._judges_last_message:
            return messages[:-1], messages[-1]["content"] + self._start
        return messages, self._start

    def as_sent(self, prompt: Prompt) -> str:
        messages, start = self._messages_and_start(prompt)
        chat = self._chat.text(messages)
        answers_at_once = start or self.info.read == "probabilities" or self.spec.thinking is False
        if self._chat.template and answers_at_once:
            return chat + way_to_answer(chat, start, self._before_answer) + start
        return chat + start

    def joined(self, generated: str) -> str:
        return self._thought + self._start + generated

    def encode(self, prompt: Prompt) -> list[int]:
        return self._ids(self.as_sent(prompt))

    def _ids(self, text: str) -> list[int]:
        # A chat template writes its own BOS token.
        return list(self.tokenizer.encode(text, add_special_tokens=not self._chat.template))

    def label_context(self) -> str:
        return self.as_sent(self._unfilled())

    # Verdicts

    def may_write_fractions(self, prompts: Sequence[Prompt], verdicts: Sequence[Verdict]) -> list[bool]:
        """Looks at what follows the likeliest labels, which with a shared prefix costs less than writing does."""
        if not self.sharing:
            return super().may_write_fractions(prompts, verdicts)
        rows: list[list[int]] = []
        wanted: list[Place] = []
        checks = []  # for each two logits: their prompt, and how the likeliest tokens there begin a fraction
        for place, (prompt, verdict) in enumerate(zip(prompts, verdicts, strict=True)):
            sent, top = self.as_sent(prompt), max(verdict.distribution.values(), default=0.0)
            likely = [label for label, chance in verdict.distribution.items() if 2 * chance >= top]
            spaces = ("",) if sent.endswith(" ") else ("", " ")
            for ids in (self._ids(f"{sent}{space}{label}.") for label in likely for space in spaces):
                wanted += [(len(rows), len(ids) - 2), (len(rows), len(ids) - 1)]
                rows.append(ids)
                checks.append((place, r"\.\d|,"))
            if (verdict.mass or 0.0) < 0.5:  # it opens with no label, but perhaps with ".5" or "**4.5**"
                ids = self._ids(sent)
                wanted += [(len(rows), len(ids) - 1)] * 2
                rows.append(ids)
                checks.append((place, r"[\W\d]+\Z"))
        logits = self.sharing.logits(rows, wanted, continuing=True)
        if logits is None:
            return super().may_write_fractions(prompts, verdicts)
        suspects = [False] * len(prompts)
        for (place, pattern), tokens in zip(checks, logits.argmax(-1).reshape(-1, 2).tolist(), strict=True):
            if re.match(pattern, self.tokenizer.decode(tokens)):
                suspects[place] = True
        return suspects

    def generation_inputs(self, prompts: Sequence[Prompt]) -> tuple[dict[str, torch.Tensor], int]:
        batch = self.pad([self.encode(prompt) for prompt in prompts], left=True)  # `generate` derives the positions
        return batch, batch["input_ids"].shape[1]

    @cached_property
    def sharing(self) -> PrefixSharing | None:
        """The cache of shared prefixes, or None for a model that cannot use one exactly."""
        return PrefixSharing.proven(self.local, self.plain_logits) if self._keeps_logits else None

    def draft(self) -> Self:
        """Returns a draft with prefixes of its own, since what it caches is rounded."""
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
        logits = self._shared_logits(rows, wanted)
        if logits is None:
            logits = self.plain_logits(rows, wanted)
        return paths.probabilities(dict(zip(paths.nodes, torch.split(logits, len(prompts)), strict=True)))

    def _shared_logits(self, rows: Sequence[Sequence[int]], wanted: Sequence[Place]) -> torch.Tensor | None:
        """Returns None where the rows have to run whole, as for a gradient at each prompt's own tokens."""
        if not self.sharing:
            return None
        if self._is_being_trained:  # each step changes the weights, so nothing may be kept
            return PrefixSharing(self.local).logits(rows, wanted)
        return None if torch.is_grad_enabled() else self.sharing.logits(rows, wanted)

    @cached_property
    def _is_being_trained(self) -> bool:
        return any(weights.requires_grad for weights in self.model.parameters())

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
        """Returns the wanted logits. Padding on the right changes nothing that a causal model has read before it."""
        kept = sorted({position for _, position in wanted}) if self._keeps_logits else range(max(map(len, rows)))
        extra = {"logits_to_keep": kept} if self._keeps_logits else {}
        logits: torch.Tensor = self.model(**self.pad(rows), use_cache=False, **extra).logits
        return logits[[row for row, _ in wanted], [kept.index(position) for _, position in wanted]]

    def batches(self, prompts: Sequence[Prompt]) -> list[list[int]]:
        """Groups prompts that start alike, since they cost only the tokens in which they differ."""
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
