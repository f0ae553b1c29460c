"""A vocabulary as bags of tokens, so that a direction in embedding space ranks every word in one product."""

import itertools
import zipfile
from collections.abc import Callable, Sequence
from contextlib import suppress

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array

from workbench.core.errors import InputError
from workbench.core.files import replacing
from workbench.core.paths import cache_dir
from workbench.core.text import digest
from workbench.datasets.vocabulary import Vocabulary
from workbench.judges.embeddings import Embeddings, Vectors

_AT_ONCE = 20_000  # words; also the size from which a vocabulary is worth caching


class Lexicon:
    def __init__(self, vocabulary: Vocabulary, embeddings: Embeddings, check: Callable[[], None]) -> None:
        lengths, tokens = _tokenised(vocabulary, embeddings, check)
        self._table, self._tokens = embeddings.table, embeddings.tokens
        self._bags = csr_array(
            (np.ones(len(tokens), dtype=np.float32), tokens, np.concatenate([[0], np.cumsum(lengths)])),
            shape=(len(lengths), len(self._table)),
        )
        self.lengths: Vectors = np.maximum(lengths, 1).astype(np.float32)  # in tokens
        self._centre = self._bags.sum(0) / max(len(tokens), 1) @ self._table  # the average token
        whole = np.flatnonzero(lengths == 1)
        # A word with no meaning: the average of those that are one token.
        self.neutral: Vectors = self._centre + (self.vectors(whole.tolist()).mean(0) if len(whole) > 100 else 0)

    def vectors(self, words: Sequence[int]) -> Vectors:
        """Returns each word's embedding: the sum of its tokens, measured from the average token."""
        summed: Vectors = self._bags[list(words)] @ self._table - np.outer(self.lengths[list(words)], self._centre)
        return summed

    def nearest(self, word: str, number: int) -> list[int]:
        """Returns the words whose embeddings point most nearly the same way as this one's."""
        direction = (self._table[self._tokens([word])[0]] - self._centre).sum(0)
        likely = np.argsort(-self.along(direction) / self.lengths, kind="stable")[: 4 * number]
        vectors = self.vectors(likely.tolist())
        closeness = vectors @ direction / np.maximum(np.linalg.norm(vectors, axis=1), 1e-9) / self.lengths[likely]
        return [int(place) for place in likely[np.argsort(-closeness, kind="stable")][:number]]

    def along(self, direction: Vectors) -> Vectors:
        """`vectors @ direction` for every word."""
        direction = direction.astype(np.float32)
        projected: Vectors = self._bags @ (self._table @ direction - self._centre @ direction)
        return projected


def _tokenised(
    vocabulary: Vocabulary, embeddings: Embeddings, check: Callable[[], None]
) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
    path = cache_dir() / "tokens" / f"{digest(vocabulary.hash, embeddings.name)}.npz"
    with suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile), np.load(path) as cached:
        return cached["lengths"], cached["tokens"]
    all_lengths, all_tokens = [], []
    for start in range(0, len(vocabulary.words), _AT_ONCE):
        check()
        rows = embeddings.tokens(vocabulary.words[start : start + _AT_ONCE])
        all_lengths.append(np.fromiter(map(len, rows), np.int32))
        all_tokens.append(np.fromiter(itertools.chain.from_iterable(rows), np.int32))
    lengths, tokens = np.concatenate(all_lengths), np.concatenate(all_tokens)
    if len(lengths) > _AT_ONCE:
        with suppress(OSError, InputError):  # a cache that cannot be written only costs time
            path.parent.mkdir(parents=True, exist_ok=True)
            with replacing(path) as scratch, scratch.open("wb") as file:
                np.savez(file, lengths=lengths, tokens=tokens)
    return lengths, tokens
