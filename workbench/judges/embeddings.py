"""Token embeddings, by which words are nominated: a judge's own, or a small model's when the judge shows none."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, Protocol, runtime_checkable

import numpy as np
from numpy.typing import NDArray

from workbench.core.meter import Meter
from workbench.core.verdicts import Case
from workbench.judges.hub import Report, fetch_model

Vectors = NDArray[np.float32]

STAND_IN = "sentence-transformers/all-MiniLM-L6-v2"


@dataclass(frozen=True)
class Embeddings:
    name: str  # differs whenever the tokeniser may
    table: Vectors  # one row a token
    tokenizer: Any  # a `tokenizers.Tokenizer`

    def tokens(self, words: Sequence[str]) -> list[list[int]]:
        """Each word as it is tokenised after a space."""
        encoded = self.tokenizer.encode_batch_fast([f" {word}" for word in words], add_special_tokens=False)
        return [encoding.ids for encoding in encoded]


@runtime_checkable
class Differentiable(Protocol):
    """The optional ability of a judge to nominate words by gradient."""

    def embeddings(self) -> Embeddings: ...

    def gradients(self, pairs: Sequence[tuple[Case, Case]], worth: Mapping[str, float], meter: Meter) -> Vectors:
        """For each pair, the score's gradient at the word in which its first case differs from its second."""


def read_embeddings(model: str, report: Report) -> Embeddings:
    """Only the table is read, so this needs neither torch nor transformers."""
    from safetensors import safe_open
    from tokenizers import Tokenizer

    folder, revision = fetch_model(model, None, report)
    tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json"))
    tokenizer.no_padding()
    with safe_open(folder / "model.safetensors", "np") as weights:
        names = weights.keys()
        name = next(name for name in names if name.endswith("word_embeddings.weight"))
        return Embeddings(f"{model} {revision}", weights.get_tensor(name), tokenizer)
