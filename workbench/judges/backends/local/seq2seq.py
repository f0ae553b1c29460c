"""Encoder-decoder judges, such as Flan-T5."""

from collections.abc import Sequence

import torch

from workbench.core.verdicts import Prompt
from workbench.judges.backends.local.generative import GenerativeJudge


class Seq2SeqJudge(GenerativeJudge):
    def as_sent(self, prompt: Prompt) -> str:
        return f"{self.spec.system}\n\n{prompt.text}" if self.spec.system else prompt.text

    def encode(self, prompt: Prompt) -> list[int]:
        return list(self.tokenizer.encode(self.as_sent(prompt)))

    def label_context(self) -> str:
        return self.spec.reply_prefix or ""

    def joined(self, generated: str) -> str:
        return f"{self.label_context().rstrip()} {generated}".strip()  # decoding drops the first word's space

    def _opening(self) -> list[int]:
        generation = self.model.generation_config
        forced = generation.forced_bos_token_id
        return [
            generation.decoder_start_token_id,
            *([] if forced is None else [forced]),
            *self.plain_ids(self.label_context()),
        ]

    def outputs(self, prompts: Sequence[Prompt]) -> torch.Tensor:
        paths, opening = self.paths, self._opening()
        opening = opening[: len(opening) - paths.trim]
        batch, width = self.pad([self.encode(prompt) for prompt in prompts]), len(paths.leaves)
        encoded = self.model.get_encoder()(**batch)
        encoded.last_hidden_state = encoded.last_hidden_state.repeat_interleave(width, 0)
        logits = self.model(
            encoder_outputs=encoded,
            attention_mask=batch["attention_mask"].repeat_interleave(width, 0),
            decoder_input_ids=self.pad([[*opening, *leaf] for leaf in paths.leaves] * len(prompts))["input_ids"],
            use_cache=False,
        ).logits
        places = {node: paths.place(node) for node in paths.nodes}
        return paths.probabilities(
            {node: logits[row::width, len(opening) - 1 + depth] for node, (row, depth) in places.items()}
        )

    def generation_inputs(self, prompts: Sequence[Prompt]) -> tuple[dict[str, torch.Tensor], int]:
        opening = self._opening()
        start = torch.tensor([opening] * len(prompts), device=self.local.device)
        return {**self.pad([self.encode(prompt) for prompt in prompts]), "decoder_input_ids": start}, len(opening)
