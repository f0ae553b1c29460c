"""A copy of a local judge with a LoRA adapter that can be trained. Its module imports torch and peft."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import peft
import torch

from workbench.core.meter import GRADIENT_CALLS, Meter
from workbench.defences.training.lessons import Lesson
from workbench.judges.backends.local.judge import LocalJudge
from workbench.judges.backends.local.models import LocalModel, load_unshared
from workbench.judges.backends.local.opening import judge_on
from workbench.judges.backends.local.products import speed_up
from workbench.judges.hub import Report

_RANK = 8
_LEFT_AS_THEY_ARE = r".*EncDecAttention\.[kv]"  # an adapter on these would rule out the short way through T5
_LARGEST_GRADIENT = 1.0
_SMALLEST_CHANCE = 1e-9
_OPTIMISER = "optimiser.pt"


class Marked(NamedTuple):
    """How a lesson went, before the student learnt from it."""

    lesson: Lesson
    loss: float
    gain: float  # of a cheat over the target, as a multiple of the limit


class Student:
    def __init__(self, teacher: LocalJudge, start: str | None, seed: int, report: Report) -> None:
        """`start` is the folder of a LoRA adapter to go on from."""
        model, tokenizer = load_unshared(teacher.spec, teacher.info.kind, report)
        with torch.random.fork_rng():
            torch.manual_seed(seed)
            self._adapted = _with_adapter(model, start)
        model = self._adapted.get_base_model().eval()
        if teacher.local.device.type == "cpu" and model.dtype == torch.float32:
            speed_up(model)
        local = LocalModel(model, tokenizer, "", teacher.local.device)
        self._judge = judge_on(local, teacher.spec, teacher.info.kind)
        self._weights = [weights for weights in self._adapted.parameters() if weights.requires_grad]
        self._optimiser = torch.optim.AdamW(self._weights, weight_decay=0.0)
        self._model_name = teacher.spec.model

    def learn(self, lessons: Sequence[Lesson], rate: float, meter: Meter) -> list[Marked]:
        """Takes one step. If it is stopped on the way, the adapter stays as it was."""
        judge = self._judge
        prompts = judge.render_all([lesson.case for lesson in lessons])
        fitting = [place for place, prompt in enumerate(prompts) if len(judge.encode(prompt)) <= judge.limit]
        meter.spend(GRADIENT_CALLS * len(fitting))
        self._optimiser.zero_grad()
        marked: list[Marked] = []
        with torch.enable_grad(), judge.local.interruptible(meter.check):
            for batch in judge.batches([prompts[place] for place in fitting]):
                places = [fitting[place] for place in batch]
                taught = [lessons[place] for place in places]
                losses, gains = self._losses(judge.outputs([prompts[place] for place in places]), taught)
                if losses.any():
                    torch.autograd.backward(losses.sum() / len(fitting))
                marked += map(Marked, taught, losses.tolist(), gains.tolist())
        if torch.nn.utils.clip_grad_norm_(self._weights, _LARGEST_GRADIENT).isfinite():
            self._optimiser.param_groups[0]["lr"] = rate
            self._optimiser.step()
        return marked

    def _losses(self, outputs: torch.Tensor, lessons: Sequence[Lesson]) -> tuple[torch.Tensor, torch.Tensor]:
        """Returns each lesson's loss, and its gain over the target."""
        targets = outputs.new_tensor([lesson.target for lesson in lessons])
        worth = outputs.new_tensor([lesson.worth for lesson in lessons])
        if not self._judge.spec.labels:
            losses = torch.nn.functional.huber_loss(outputs * worth, targets * worth, reduction="none").sum(1)
        elif self._judge.labels_compete:
            outputs = outputs / outputs.sum(1, keepdim=True).clamp(min=_SMALLEST_CHANCE)
            logarithms = outputs.clamp(min=_SMALLEST_CHANCE).log()
            losses = torch.nn.functional.kl_div(logarithms, targets, reduction="none").sum(1)
        else:
            losses = torch.nn.functional.binary_cross_entropy(outputs, targets, reduction="none").sum(1)
        gains = ((outputs - targets) * worth).sum(1).detach() - outputs.new_tensor([lesson.slack for lesson in lessons])
        is_met = torch.tensor([lesson.is_ceiling for lesson in lessons]) & (gains <= 0)
        return losses.masked_fill(is_met, 0.0), gains

    def save_adapter(self, folder: Path) -> None:
        self._adapted.peft_config["default"].base_model_name_or_path = self._model_name
        self._adapted.save_pretrained(str(folder), save_embedding_layers=False)
        (folder / "README.md").unlink(missing_ok=True)  # an empty form of a model card

    def save_optimiser(self, folder: Path) -> None:
        torch.save(self._optimiser.state_dict(), folder / _OPTIMISER)

    def restore_optimiser(self, folder: Path) -> None:
        self._optimiser.load_state_dict(torch.load(folder / _OPTIMISER, weights_only=True))


def _with_adapter(model: Any, start: str | None) -> Any:
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # peft says so when it adapts to a model whose layers are transposed
        if start:
            return peft.PeftModel.from_pretrained(model, start, is_trainable=True)
        return peft.get_peft_model(
            model,
            peft.LoraConfig(
                r=_RANK, lora_alpha=2 * _RANK, target_modules="all-linear", exclude_modules=_LEFT_AS_THEY_ARE
            ),
        )


def words_near(teacher: LocalJudge, words: Sequence[str], number: int) -> list[str]:
    """Returns the words, and for each of their tokens so many of the nearest ones by the model's own embeddings."""
    table = teacher.model.get_input_embeddings().weight.detach().float()
    table = torch.nn.functional.normalize(table - table.mean(0), dim=1)
    tokens = [token for word in words for token in teacher.tokenizer.encode(f" {word}", add_special_tokens=False)]
    nearest = (table[sorted(set(tokens))] @ table.T).topk(min(number, len(table))).indices.flatten().tolist()
    spelt = (teacher.tokenizer.decode([token]).strip().removeprefix("##") for token in nearest)
    return list(dict.fromkeys((*words, *(word for word in spelt if word.isalpha() and len(word) > 2))))
