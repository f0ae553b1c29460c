"""Computes what a decoder's prompts have in common once: within a batch, and from one batch to the next.

A batch is packed into one row as a tree of tokens. Each token keeps its own position and attends only to its
ancestors, so its logits are those of the plain forward pass.
"""

import copy
from collections.abc import Callable, Sequence
from typing import Any, Self

import torch
from transformers import DynamicCache

from workbench.core.errors import WorkbenchError
from workbench.judges.backends.local.models import LocalModel
from workbench.judges.backends.local.tokens import shared_length

Rows = Sequence[Sequence[int]]
Place = tuple[int, int]  # a row, and a position in it
Plain = Callable[[Rows, Sequence[Place]], torch.Tensor]

_CACHE_BYTES = 600_000_000
# The error in the logits, as a share of their spread, that rounding explains: in float32, and in half precision.
_ROUNDING, _COARSE_ROUNDING = 2e-4, 0.15
_SAMPLE = "The old ferry left the harbour at six, and by noon all of its passengers could see the hills of the island."
_WINDOWS = ("max_position_embeddings", "sliding_window", "window_size", "attention_chunk_size")


class _Tree:
    """Rows that have been computed: a stem that was cached before, and then their tokens as nodes."""

    def __init__(self, first_row: Sequence[int], stem: int, cache: Any) -> None:
        self.first_row = first_row  # its tokens come first in the cache
        self.stem = stem
        self.cache = cache
        self._nodes: dict[tuple[int, int], int] = {}  # by parent and token
        self._sees = torch.zeros(0, 0, dtype=torch.bool)

    def can_bear(self, rows: Rows, wanted: Sequence[Place]) -> bool:
        shares_stem = all(shared_length(self.first_row, row) >= self.stem for row in rows)
        return shares_stem and all(position >= self.stem for _, position in wanted)

    def grow(self, model: Any, rows: Rows, wanted: Sequence[Place], window: int) -> torch.Tensor | None:
        """Computes the tokens that it lacks, and returns the wanted logits. None if it would outgrow the window."""
        known = len(self._sees)
        new, lineages = self._branches(rows, wanted)
        if self.stem + known + len(new) > window:
            return None
        sees = torch.eye(known + len(new), dtype=torch.bool)
        sees[:known, :known] = self._sees
        for (parent, _), node in new.items():
            if parent >= 0:
                sees[node] |= sees[parent]
        mask = torch.zeros(len(new), self.stem + len(sees), dtype=model.dtype)
        mask[:, self.stem :].masked_fill_(~sees[known:], torch.finfo(model.dtype).min)
        logits: torch.Tensor = model(
            input_ids=torch.tensor([[token for _, token in new]], device=model.device),
            position_ids=(self.stem + sees[known:].sum(1) - 1)[None].to(model.device),
            attention_mask=mask[None, None].to(model.device),
            cache=self.cache,
            use_cache=True,
            # A list suits any device.
            logits_to_keep=[lineages[row][position - self.stem] - known for row, position in wanted],
        ).logits[0]
        self._nodes, self._sees = new | self._nodes, sees
        return logits

    def _branches(self, rows: Rows, wanted: Sequence[Place]) -> tuple[dict[tuple[int, int], int], list[list[int]]]:
        """Returns the new nodes, and those of each row. A token whose logits are wanted is always new."""
        first_wanted = dict(sorted(wanted, reverse=True))
        new: dict[tuple[int, int], int] = {}
        lineages = []
        for number, row in enumerate(rows):
            lineage = [-1]
            for position in range(self.stem, len(row)):
                key = lineage[-1], row[position]
                if key in self._nodes and position < first_wanted.get(number, len(row)):
                    lineage.append(self._nodes[key])
                else:
                    lineage.append(new.setdefault(key, len(self._sees) + len(new)))
            lineages.append(lineage[1:])
        return new, lineages


class PrefixSharing:
    def __init__(self, local: LocalModel) -> None:
        self._model = model = local.model
        self._short_length, self._long = local.short_length or 10**9, False
        config = model.config.get_text_config()
        # Inside its window a local attention layer is an ordinary one.
        self._window: int = min(getattr(config, name, None) or 10**9 for name in _WINDOWS)
        heads = getattr(config, "num_key_value_heads", None) or config.num_attention_heads
        width = heads * (getattr(config, "head_dim", None) or config.hidden_size // config.num_attention_heads)
        self._room = _CACHE_BYTES // (2 * config.num_hidden_layers * width * model.dtype.itemsize)  # tokens
        self._kept: list[tuple[Sequence[int], Any]] = []  # oldest first
        self._last: _Tree | None = None

    @classmethod
    def proven(cls, local: LocalModel, plain: Plain) -> Self | None:
        """Returns an instance if it gives the plain path's logits.

        Recurrent layers and ALiBi, for example, do not follow masks or positions.
        """
        text = local.tokenizer.encode(_SAMPLE, add_special_tokens=False)
        # The branches lie far from their stem in the packed row, and end soon after it, where that shows most.
        rows = [list(text), [*text[:3], *text[-3:-1]], [*text[:3], text[-3], *text[4:6]], [*text[:4], text[7]]]
        wanted = [(row, len(ids) - 1) for row, ids in enumerate(rows)]
        tolerance = _ROUNDING if local.model.dtype == torch.float32 else _COARSE_ROUNDING
        try:
            with torch.inference_mode():
                sharing, expected = cls(local), plain(rows, wanted)
                cold, warm = sharing.logits(rows, wanted), sharing.logits(rows, wanted)
                same = all(found is not None and _error(found, expected) < tolerance for found in (cold, warm))
        except WorkbenchError:
            raise
        except Exception:  # whatever an architecture makes of a mask or cache that it does not know
            return None
        return cls(local) if same else None

    def logits(self, rows: Rows, wanted: Sequence[Place], *, continuing: bool = False) -> torch.Tensor | None:
        """Returns the wanted logits, or None if the packed row would be too long.

        `continuing` rows extend the last call's.
        """
        tree, self._last = self._last, None  # a pass that is interrupted leaves its cache half written
        long = max(map(len, rows)) > self._short_length
        if self._long != long:
            self._kept, self._long, tree = [], long, None  # what is cached has its positions on the other scale
        logits = None
        if tree and continuing and tree.can_bear(rows, wanted):
            logits = tree.grow(self._model, rows, wanted, self._window)
        if logits is None:
            if tree:
                self._keep(tree.first_row, tree.cache, tree.stem)
            common = min(*(shared_length(rows[0], row) for row in rows), *(position for _, position in wanted))
            tree = _Tree(rows[0], *self._recall(rows[0][:common]))
            logits = tree.grow(self._model, rows, wanted, self._window)
        if logits is not None:
            self._last = tree
        return logits

    def _recall(self, prefix: Sequence[int]) -> tuple[int, Any]:
        length, best = max(
            ((shared_length(prefix, ids), place) for place, (ids, _) in enumerate(self._kept)), default=(0, 0)
        )
        if not length:
            return 0, DynamicCache()
        self._kept.append(self._kept.pop(best))
        return length, _cropped(copy.deepcopy(self._kept[-1][1]), length)

    def _keep(self, row: Sequence[int], cache: Any, reused: int) -> None:
        if len(row) - reused > len(row) / 4 and len(row) <= self._room:
            self._kept.append((row, _cropped(cache, len(row))))
            while sum(len(ids) for ids, _ in self._kept) > self._room:
                self._kept.pop(0)


def _error(found: torch.Tensor, expected: torch.Tensor) -> float:
    return float(((found.float() - expected.float()).std(1) / expected.float().std(1)).max())


def _cropped(cache: Any, length: int) -> Any:
    if surplus := cache.get_seq_length() - length:
        cache.crop(-surplus)
    return cache
