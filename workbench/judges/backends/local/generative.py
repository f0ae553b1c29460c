"""Judges that write a reply: read by the probabilities of their labels, or by the text that they generate."""

import math
import re
from abc import abstractmethod
from collections.abc import Sequence
from functools import cached_property
from typing import Any

import torch
from msgspec.structs import replace

from workbench.core.errors import InputError
from workbench.core.text import digest
from workbench.core.verdicts import Kind, Prompt, Read, Verdict
from workbench.judges.backends.local.judge import LocalJudge
from workbench.judges.backends.local.labels import LabelPaths
from workbench.judges.backends.local.models import LocalModel
from workbench.judges.backends.local.spec import LocalSpec
from workbench.judges.backends.local.thinking import MARKS
from workbench.judges.backends.local.tokens import padded
from workbench.judges.prompts import has_parser
from workbench.judges.replies import read_reply
from workbench.judges.scales import allows_fractions, invites_fractions

_REPLY_TOKENS = 256
_NUMBER_TOKENS = 6  # enough for a score such as 0.75, and what ends it
_SPOT_CHECKS = 8
LENGTH_KEYS = ("max_tokens", "max_new_tokens", "max_completion_tokens")
_SAMPLING_KEYS = ("temperature", "top_p", "top_k")


class GenerativeJudge(LocalJudge):
    def __init__(self, spec: LocalSpec, kind: Kind, local: LocalModel) -> None:
        parsed = spec.mode == "label" or has_parser(spec)
        read: Read = spec.read or ("text" if parsed else "probabilities")
        super().__init__(spec, kind, read, local)
        settings = dict(spec.generation)
        self.reply_tokens: int = min(
            (settings.pop(key) for key in LENGTH_KEYS if key in settings), default=_REPLY_TOKENS
        )
        self._seed, self._stop = settings.pop("seed", 0), settings.pop("stop", None)
        self._sampling = {key: settings.pop(key) for key in _SAMPLING_KEYS if key in settings}
        self._penalty = settings.pop("repetition_penalty", 1.0)
        if settings:
            raise InputError(f"generation.{next(iter(settings))}: a local model has no such setting. Remove it.")
        if spec.criteria and read == "probabilities":
            raise InputError('read: a local model has to write its criteria. Remove `read = "probabilities"`.')
        self._unchecked = math.inf if invites_fractions(spec) else _SPOT_CHECKS * allows_fractions(spec)
        if read == "probabilities" and invites_fractions(spec):
            self.key_parts = ("fractions",)  # an earlier release misread these, and kept no reply to read again
        self.filler: int = self.tokenizer.pad_token_id or 0

    @abstractmethod
    def label_context(self) -> str:
        """The text that a label follows."""

    @abstractmethod
    def generation_inputs(self, prompts: Sequence[Prompt]) -> tuple[dict[str, torch.Tensor], int]:
        """The arguments for `generate`, and how many tokens of its output are not new."""

    @cached_property
    def paths(self) -> LabelPaths:
        unknown = self.tokenizer.unk_token_id
        return LabelPaths(self.spec.labels, self.label_context(), self.plain_ids, unknown)

    @cached_property
    def _unwritten(self) -> set[int]:
        """The special tokens that are left out of a reply."""
        return {self.tokenizer.convert_tokens_to_ids(token) for token in self.special_tokens if token not in MARKS}

    def growth(self) -> int:
        return self.reply_tokens if self.info.read == "text" else max(_NUMBER_TOKENS, *map(len, self.paths.leaves))

    def plain_ids(self, text: str) -> list[int]:
        return list(self.tokenizer.encode(text, add_special_tokens=False))

    def pad(self, rows: Sequence[Sequence[int]], *, left: bool = False) -> dict[str, torch.Tensor]:
        return padded(rows, self.filler, self.local.device, left=left)

    def verdicts(self, prompts: Sequence[Prompt]) -> list[Verdict]:
        if self.info.read == "probabilities":
            return self._with_fractions(prompts, super().verdicts(prompts))
        if not self._sampling.get("temperature"):
            return self._generate(prompts, do_sample=False)
        verdicts = []
        for prompt in prompts:  # alone and seeded by the prompt, so that a reply does not depend on its batch
            with torch.random.fork_rng():
                torch.manual_seed(int(digest(str(self._seed), prompt.text)[:15], 16))
                verdicts += self._generate([prompt], do_sample=True, **self._sampling)
        return verdicts

    def _with_fractions(self, prompts: Sequence[Prompt], verdicts: list[Verdict]) -> list[Verdict]:
        """Takes a score that the model writes as a fraction as written. The labels' probabilities would make 0.7 a 0.

        Looking takes a second pass. Unless the prompt invites fractions, it ends if the first batch has none.
        """
        if not self._unchecked:
            return verdicts
        start = len(self.joined(""))
        places = [place for place, own in enumerate(prompts) if len(self.encode(own)) + _NUMBER_TOKENS <= self.limit]
        room = max(1, self.budget // max(len(self.encode(own)) for own in prompts))  # these passes share no prefix
        while some := places[: int(min(self._unchecked, room))]:
            self._unchecked, places = self._unchecked - len(some), places[len(some) :]
            replies = self._generate([prompts[place] for place in some], _NUMBER_TOKENS, do_sample=False)
            for place, written in zip(some, replies, strict=True):
                if fraction := re.match(r"[\s*\[(\"]*-?\d*\.\d+", (written.reply or "")[start:]):
                    self._unchecked = math.inf
                    read = read_reply(replace(self.spec, verdict_pattern=None, verdict_field=None), fraction[0])
                    verdicts[place] = replace(read, reply=written.reply, written=None, tokens_out=written.tokens_out)
        if self._unchecked < math.inf:
            self._unchecked = 0
        return verdicts

    def _generate(self, prompts: Sequence[Prompt], most: int | None = None, **decoding: Any) -> list[Verdict]:
        inputs, given = self.generation_inputs(prompts)
        stops = [self._stop] if isinstance(self._stop, str) else self._stop or []
        if stops:
            decoding |= {"stop_strings": stops, "tokenizer": self.tokenizer}
        written = self.model.generate(
            **inputs,
            **decoding,
            max_new_tokens=most or self.reply_tokens,
            num_beams=1,
            repetition_penalty=self._penalty,
            pad_token_id=self.filler,
        )
        ends = self.model.generation_config.eos_token_id
        ends = {*(ends if isinstance(ends, list) else [ends]), self.tokenizer.eos_token_id}
        verdicts = []
        for row in written[:, given:].tolist():
            length = next((place for place, token in enumerate(row) if token in ends), len(row))
            whole = text = self.tokenizer.decode([token for token in row[:length] if token not in self._unwritten])
            for stop in stops:
                text = text.partition(stop)[0]
            reply = self.joined(text)
            verdict = read_reply(self.spec, reply, cut_off=length == len(row) and text == whole)
            verdicts.append(replace(verdict, tokens_out=length))
        return verdicts

    def joined(self, generated: str) -> str:
        """The whole reply: its given start and what the model wrote."""
        return (self.spec.reply_prefix or "") + generated
