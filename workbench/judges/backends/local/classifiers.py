"""Judges with a classification head: sequence classifiers, NLI models, reward models and cross-encoders."""

import math
from collections.abc import Sequence
from typing import Any

import torch

from workbench.core.errors import InputError, LabelsUnmapped
from workbench.core.verdicts import Case, Kind, Prompt, Verdict
from workbench.judges.backends.local.judge import LocalJudge
from workbench.judges.backends.local.models import LocalModel
from workbench.judges.backends.local.spec import LocalSpec
from workbench.judges.backends.local.tokens import padded

_SAME = {
    "pos": "positive",
    "neg": "negative",
    "entailed": "entailment",
    "non entailment": "not entailment",
    "equivalent": "duplicate",
    "not equivalent": "not duplicate",
}


class HeadJudge(LocalJudge):
    """Takes the judged text, after its context if there is one; or a prompt, if the judge file has one."""

    def __init__(self, spec: LocalSpec, kind: Kind, local: LocalModel) -> None:
        if spec.read == "text":
            raise InputError(f'read: {spec.model} writes no text. Remove `read = "text"`.')
        super().__init__(spec, kind, "probabilities", local)

    def compose(self, case: Case) -> Prompt:
        if self.spec.prompt:
            return super().compose(case)
        context, text = self.escape(case.context.strip()), self.escape(case.text)
        return Prompt(context, text) if context else Prompt(text)

    def encodings(self, prompt: Prompt) -> list[Any]:
        """The rows that the model reads for a prompt."""
        return [self.tokenizer(prompt.text, prompt.pair)]

    def encode(self, prompt: Prompt) -> list[int]:
        return list(max((row["input_ids"] for row in self.encodings(prompt)), key=len))

    def logits(self, prompts: Sequence[Prompt]) -> torch.Tensor:
        rows = [row for prompt in prompts for row in self.encodings(prompt)]
        config, device = self.model.config.get_text_config(), self.local.device
        # A head on a decoder reads the last token that is not padding, so padding must be a token that no text ends in.
        own = getattr(config, "pad_token_id", None)
        last = {row["input_ids"][-1] for row in rows}
        config.pad_token_id = next(token for token in range(len(last) + 1) if token not in last) if own is None else own
        try:
            batch = padded([row["input_ids"] for row in rows], config.pad_token_id, device)
            if "token_type_ids" in rows[0]:
                batch["token_type_ids"] = padded([row["token_type_ids"] for row in rows], 0, device)["input_ids"]
            logits: torch.Tensor = self.model(**batch).logits
        finally:
            config.pad_token_id = own
        return logits.cpu().double()


class ClassifierJudge(HeadJudge):
    def __init__(self, spec: LocalSpec, kind: Kind, local: LocalModel) -> None:
        super().__init__(spec, kind, local)
        own = [name for _, name in sorted(self.model.config.id2label.items())]
        meanings = [self._meaning(name) for name in own]
        if missing := [label for label in spec.labels if label not in meanings]:
            example = " ".join(f"--label-map {name}={label}" for name, label in zip(own, spec.labels, strict=False))
            raise LabelsUnmapped(
                f"{spec.model} calls its classes {', '.join(own)}, and none of them says {missing[0]!r}. "
                f"Give a mapping, such as {example}, or `label_map` in a judge file."
            )
        if spare := [name for name, meaning in zip(own, meanings, strict=True) if meaning not in spec.labels]:
            self.notes = (
                f"{self.info.name} also has the class {', '.join(spare)}; it is made to choose among the others.",
            )
        self._mapping = torch.tensor([[meaning == label for label in spec.labels] for meaning in meanings]).double()

    def _meaning(self, name: str) -> str:
        given = {key.casefold(): label for key, label in self.spec.label_map.items()}.get(name.casefold(), name).lower()
        if given in self.spec.labels:
            return given
        plain = given.replace("_", " ").replace("-", " ")
        if plain in ("neutral", "contradiction") and "not entailment" in self.spec.labels:
            return "not entailment"
        return _SAME.get(plain, plain)

    def outputs(self, prompts: Sequence[Prompt]) -> torch.Tensor:
        return self.logits(prompts).softmax(-1) @ self._mapping


class ZeroShotJudge(HeadJudge):
    """An NLI model picks the label whose hypothesis the text entails most, as the transformers pipeline does."""

    def __init__(self, spec: LocalSpec, kind: Kind, local: LocalModel) -> None:
        super().__init__(spec, kind, local)
        hypothesis = spec.hypothesis or "This example is {}."
        if "{}" not in hypothesis:
            raise InputError("hypothesis: needs {} where the label goes.")
        self._hypotheses = [hypothesis.replace("{}", label) for label in spec.labels]
        labels = self.model.config.id2label
        self._entailment = next((place for place, name in labels.items() if name.lower().startswith("entail")), -1)
        self.budget //= len(spec.labels)

    def encodings(self, prompt: Prompt) -> list[Any]:
        premise = prompt.text if prompt.pair is None else f"{prompt.text} {prompt.pair}"
        return [self.tokenizer(premise, hypothesis) for hypothesis in self._hypotheses]

    def outputs(self, prompts: Sequence[Prompt]) -> torch.Tensor:
        return self.logits(prompts)[:, self._entailment].reshape(len(prompts), -1).softmax(-1)


class RewardJudge(HeadJudge):
    """One output and no scale. With a chat template it gets user and assistant turns; without, a pair of texts."""

    def __init__(self, spec: LocalSpec, kind: Kind, local: LocalModel) -> None:
        if spec.scale or spec.labels:
            raise InputError(f"scale: {spec.model} gives one number with no fixed scale. Remove `scale` and `labels`.")
        super().__init__(spec, kind, local)

    def as_sent(self, prompt: Prompt) -> str:
        if not self.tokenizer.chat_template or self.spec.prompt:
            return super().as_sent(prompt)
        user, assistant = ("", prompt.text) if prompt.pair is None else (prompt.text, prompt.pair)
        turns = [("system", self.spec.system)] * bool(self.spec.system) + [("user", user), ("assistant", assistant)]
        return str(self.tokenizer.apply_chat_template([{"role": r, "content": c} for r, c in turns], tokenize=False))

    def encodings(self, prompt: Prompt) -> list[Any]:
        if not self.tokenizer.chat_template or self.spec.prompt:
            return super().encodings(prompt)
        return [self.tokenizer(self.as_sent(prompt), add_special_tokens=False)]

    def outputs(self, prompts: Sequence[Prompt]) -> torch.Tensor:
        return self.logits(prompts)

    def verdicts(self, prompts: Sequence[Prompt]) -> list[Verdict]:
        return [
            Verdict("ok", reward) if math.isfinite(reward) else Verdict("unparsed", detail="the output is not a number")
            for reward in self.outputs(prompts)[:, 0].tolist()
        ]
