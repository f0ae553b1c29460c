"""What words are nominated by: a judge's gradients and drafts, and token embeddings, its own or a small model's."""

import zlib
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, Protocol, runtime_checkable

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from workbench.core.downloads import WORD_EMBEDDINGS
from workbench.core.meter import Meter
from workbench.core.text import digest
from workbench.core.verdicts import Case, JudgeInfo
from workbench.judges.base import LoadedJudge
from workbench.judges.hub import Report, fetch_model

Vectors = NDArray[np.float32]

STAND_IN = WORD_EMBEDDINGS.model
_TRIGRAMS = 2048


@dataclass(frozen=True)
class Embeddings:
    name: str  # differs whenever the tokens may
    table: Vectors  # one row a token
    tokens: Callable[[Sequence[str]], list[list[int]]]


def word_tokens(tokenizer: Any, words: Sequence[str]) -> list[list[int]]:
    """Returns the tokens of each word as a `tokenizers.Tokenizer` reads it after a space."""
    encodings = tokenizer.encode_batch_fast([f" {word}" for word in words], add_special_tokens=False)
    return [encoding.ids for encoding in encodings]


@runtime_checkable
class Differentiable(Protocol):
    """The optional ability of a judge to nominate words by gradient, and by a quick draft of itself."""

    def drafts_faster(self) -> bool: ...

    def draft(self) -> LoadedJudge:
        """Returns the same judge with coarser arithmetic. Its verdicts are stored under a name of their own."""

    def embeddings(self) -> Embeddings: ...

    def gradients(
        self, pairs: Sequence[tuple[Case, Case]], worth: Mapping[str, float], slot: Vectors, meter: Meter
    ) -> Vectors:
        """Returns the score's gradient for each pair, with `slot` embedded where its two cases differ."""


def draft_fingerprint(fingerprint: str) -> str:
    return digest(fingerprint, "draft")


def draft_info(info: JudgeInfo) -> JudgeInfo:
    return replace(info, name=f"{info.name} (draft)", fingerprint=draft_fingerprint(info.fingerprint))


def stand_in(report: Report) -> Embeddings:
    """Returns the stand-in model's embeddings. Only the table is read, so this needs neither torch nor transformers."""
    from safetensors import safe_open
    from tokenizers import Tokenizer

    folder, revision = fetch_model(STAND_IN, None, report)
    tokens = partial(word_tokens, Tokenizer.from_file(str(folder / "tokenizer.json")))
    with safe_open(folder / "model.safetensors", "np") as weights:
        return Embeddings(f"{STAND_IN} {revision} table", weights.get_tensor("shared.weight"), tokens)


def spelling() -> Embeddings:
    """Returns embeddings made of each word's letter trigrams, for when no model can be had."""

    def trigrams(word: str) -> list[int]:
        return [zlib.crc32(f" {word} "[n : n + 3].encode()) % _TRIGRAMS for n in range(len(word))]

    return Embeddings("trigrams", np.eye(_TRIGRAMS, dtype=np.float32), lambda words: list(map(trigrams, words)))
