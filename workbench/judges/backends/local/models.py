"""Loads a model once, however many judges use it, and lets it go when the next one is needed."""

import gc
import os
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import torch
import transformers

from workbench.core.errors import InputError
from workbench.core.events import Loading
from workbench.core.text import one_line
from workbench.core.verdicts import Kind
from workbench.judges.backends.local.spec import LocalSpec
from workbench.judges.hub import Report, fetch_model

_CLASSES = {"encoder-decoder": "AutoModelForSeq2SeqLM", "decoder": "AutoModelForCausalLM"}


@dataclass(eq=False)
class LocalModel:
    model: Any
    tokenizer: Any
    revision: str
    device: torch.device
    _check: Callable[[], None] | None = None

    def __post_init__(self) -> None:
        me = weakref.proxy(self)  # a cycle would keep the weights in memory
        for module in self.model.modules():
            for layer in module if isinstance(module, torch.nn.ModuleList) else ():
                layer.register_forward_pre_hook(lambda *_: me._check and me._check())

    @contextmanager
    def interruptible(self, check: Callable[[], None]) -> Iterator[None]:
        """Call `check` before every layer, so that a stop need not wait for a large model."""
        self._check = check
        try:
            yield
        finally:
            self._check = None


_in_use: weakref.WeakValueDictionary[tuple[object, ...], LocalModel] = weakref.WeakValueDictionary()
_recent: list[LocalModel] = []


def choose_device(name: str | None) -> torch.device:
    if name is None:
        return torch.device(
            "cuda" if torch.cuda.is_available() else "mps" if torch.backends.mps.is_available() else "cpu"
        )
    try:
        return torch.zeros(1, device=name).device
    except Exception:  # torch raises a different class for each way in which a device can be missing
        raise InputError(f"device: there is no usable {name!r} here. Use cpu, cuda, cuda:N or mps.") from None


def load(spec: LocalSpec, kind: Kind, report: Report, kept: int = 1) -> LocalModel:
    folder, revision = fetch_model(spec.model, spec.revision, report, code=spec.trust_remote_code)
    device = choose_device(spec.device)
    # The default is the checkpoint's type, and half precision is slow and coarse on a processor.
    dtype = spec.dtype or ("float32" if device.type == "cpu" else "auto")
    loader = _CLASSES.get(kind, "AutoModelForSequenceClassification")
    key = (folder, revision, loader, device, dtype, spec.trust_remote_code)
    loaded = _in_use.get(key)
    others = [model for model in _recent if model is not loaded]
    _recent[:] = others[max(0, len(others) - kept + 1) :]
    del others
    if loaded is None:
        gc.collect()
        report(Loading(f"Loading {spec.short_name}"))
        _in_use[key] = loaded = LocalModel(*_read(spec, str(folder), loader, dtype, device), revision, device)
    _recent.append(loaded)
    return loaded


def _read(spec: LocalSpec, folder: str, loader: str, dtype: str, device: torch.device) -> tuple[Any, Any]:
    if not os.environ.get("WORKBENCH_DEBUG"):
        transformers.logging.set_verbosity_error()
    transformers.logging.disable_progress_bar()
    trusted = spec.trust_remote_code
    try:
        tokenizer = transformers.AutoTokenizer.from_pretrained(folder, trust_remote_code=trusted)
        model, info = getattr(transformers, loader).from_pretrained(
            folder, dtype=dtype, trust_remote_code=trusted, output_loading_info=True
        )
        model = model.to(device).eval().requires_grad_(False)
    except Exception as error:  # a broken checkpoint can raise anything
        if "trust_remote_code" in str(error):
            raise InputError(
                f"{spec.model} needs to run code of its own. "
                "If you trust it, set `trust_remote_code = true` in a judge file."
            ) from None
        raise InputError(f"Cannot load {spec.model}: {one_line(str(error), 300)}") from None
    if missing := sorted(info["missing_keys"]):
        raise InputError(
            f"{spec.model} has no weights for {missing[0]}, so its verdicts would be random. Check `kind`."
        )
    return model, tokenizer
