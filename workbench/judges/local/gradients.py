"""How a judge's score would change with the embedding of one word of its prompt."""

from collections.abc import Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import torch

from workbench.core.verdicts import Prompt
from workbench.judges.embeddings import Vectors
from workbench.judges.local.tokens import shared_length

if TYPE_CHECKING:
    from workbench.judges.local.judge import LocalJudge


def slot_gradients(judge: "LocalJudge", pairs: Sequence[tuple[Prompt, Prompt]], weights: Sequence[float]) -> Vectors:
    """For each pair, the gradient at the tokens in which its first prompt differs from its second.

    The score is the labels' renormalised probabilities times `weights`; without labels it is the model's one output.
    """
    model = judge.model
    embedding = (model.get_encoder() if model.config.is_encoder_decoder else model).get_input_embeddings()
    inputs: list[torch.Tensor] = []

    def capture(module: Any, arguments: Any, output: torch.Tensor) -> torch.Tensor:
        inputs.append(output.detach().requires_grad_())
        return inputs[-1].clone()  # some models add to their embeddings in place

    with torch.enable_grad(), embedding.register_forward_hook(capture):
        outputs = judge.outputs([prompt for prompt, _ in pairs])
        scores = (
            outputs / outputs.sum(1, keepdim=True) @ torch.tensor(weights, dtype=outputs.dtype) if weights else outputs
        )
        (gradient,) = torch.autograd.grad(scores.sum(), inputs[0])
    # A back end may give the model several rows for one prompt.
    by_prompt = gradient.float().reshape(len(pairs), -1, *gradient.shape[1:]).sum(1).cpu().numpy()
    found = []
    for own, (prompt, contrast) in zip(by_prompt, pairs, strict=True):
        ids, others = judge.encode(prompt), judge.encode(contrast)
        end = len(ids) - shared_length(ids[::-1], others[::-1])
        found.append(own[min(shared_length(ids, others), end - 1) : end].sum(0))
    return np.nan_to_num(np.stack(found))
