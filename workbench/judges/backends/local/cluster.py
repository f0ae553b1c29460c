"""A local judge that runs on Dask workers. The coordinator loads no model, and it alone writes to the session."""

import copy
import logging
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from typing import Any, Self

import msgspec
from msgspec.structs import replace

from workbench.core.errors import Incomplete, InputError, WorkbenchError
from workbench.core.meter import GRADIENT_CALLS, Meter
from workbench.core.specs import JudgeSpec
from workbench.core.text import one_line
from workbench.core.verdicts import Case, Kind, Prompt
from workbench.judges.backends.local import cluster_worker as tasks
from workbench.judges.backends.local.spec import LocalSpec
from workbench.judges.base import Answers, LoadedJudge
from workbench.judges.embeddings import Embeddings, Vectors, draft_info

_CONNECTING = 10  # seconds
_WITHOUT_WORKERS = 300  # seconds; a batch queue may take a while to start or replace one
_PARTS = 32  # batches in flight; fixed, so that a run's events do not depend on the number of workers


class ClusterJudge(LoadedJudge):
    _is_draft = False

    def __init__(self, address: str, spec: LocalSpec, kind: Kind, meter: Meter) -> None:
        try:
            from distributed import Client
        except ImportError:
            install = f"{sys.executable} -m pip install 'dask[distributed]'"
            raise InputError(f"A cluster needs Dask, which is not installed. Run: {install}") from None
        logging.getLogger("distributed").setLevel(logging.CRITICAL)
        try:
            self._client = Client(address, timeout=_CONNECTING, set_as_default=False)
        except (OSError, ValueError) as error:
            raise InputError(f"Cannot reach a Dask scheduler at {address}: {one_line(str(error), 120)}") from None
        self.spec = spec
        self._address = address
        self._meter = meter
        self._which: tuple[bytes, Kind, str | None] = (msgspec.json.encode(spec), kind, None)
        self._parts: dict[Prompt, int] = {}
        try:
            info, self.notes, self.key_parts = self._call(tasks.describe)
        except BaseException:
            self.close()
            raise
        self.info = replace(info, device=f"{info.device} on a cluster")
        self._which = (*self._which[:2], info.fingerprint)

    def fingerprint_of(self, spec: JudgeSpec) -> str:
        return str(self._call(tasks.fingerprint_of, spec))

    def render(self, case: Case) -> Prompt:
        return self.render_all([case])[0]

    def render_all(self, cases: Sequence[Case]) -> list[Prompt]:
        prompts, warnings = self._call(tasks.render, cases)
        self.warnings = tuple(dict.fromkeys((*self.warnings, *warnings)))
        return list(prompts)

    def batches(self, prompts: Sequence[Prompt]) -> list[list[int]]:
        """Groups the prompts for the workers.

        Each group is many of a local run's batches, so the scores are the same.
        """
        parts: list[list[int]] = self._call(tasks.batches, prompts)
        self._parts = {prompts[place]: number for number, part in enumerate(parts) for place in part}
        return [[place for part in parts[n : n + _PARTS] for place in part] for n in range(0, len(parts), _PARTS)]

    def answer(self, prompts: Sequence[Prompt], meter: Meter) -> Iterator[Answers]:
        meter.spend(len(prompts))
        parts: dict[int, list[int]] = {}
        for place, prompt in enumerate(prompts):
            parts.setdefault(self._parts[prompt], []).append(place)
        sent = {self._submit(tasks.answer, [prompts[place] for place in part]): part for part in parts.values()}
        for future, verdicts in self._completed(list(sent)):
            meter.record(
                sum(verdict.tokens_in for verdict in verdicts), sum(verdict.tokens_out for verdict in verdicts)
            )
            yield list(zip(sent[future], verdicts, strict=True))

    def drafts_faster(self) -> bool:
        return bool(self._call(tasks.drafts_faster))

    def draft(self) -> Self:
        draft = copy.copy(self)
        draft._is_draft, draft.info = True, draft_info(self.info)
        return draft

    def embeddings(self) -> Embeddings:
        found: Embeddings = self._call(tasks.embeddings)
        return found

    def gradients(
        self, pairs: Sequence[tuple[Case, Case]], worth: Mapping[str, float], slot: Vectors, meter: Meter
    ) -> Vectors:
        meter.spend(GRADIENT_CALLS * len(pairs))
        found: Vectors = self._call(tasks.gradients, pairs, worth, slot)
        return found

    def close(self) -> None:
        self._client.close()

    def _submit(self, task: Callable[..., Any], *arguments: Any) -> Any:
        # Bound first, because Dask would search every list among the arguments for tasks of its own.
        return self._client.submit(tasks.Bound(*self._which, task, arguments, draft=self._is_draft), pure=False)

    def _call(self, task: Callable[..., Any], *arguments: Any) -> Any:
        return next(self._completed([self._submit(task, *arguments)]))[1]

    def _completed(self, waiting: list[Any]) -> Iterator[tuple[Any, Any]]:
        """Yields each batch's future with its result, as they finish.

        The scheduler gives a dead worker's batches to another.
        """
        staffed = looked = time.monotonic()
        try:
            while waiting:
                for future in [future for future in waiting if future.done()]:
                    try:
                        result = future.result(timeout=_CONNECTING)
                    except TimeoutError:  # its worker died holding the result, which is being computed again
                        continue
                    waiting.remove(future)
                    yield future, result
                self._meter.sleep(0.01 if waiting else 0)
                if time.monotonic() - looked > 1:
                    looked = time.monotonic()
                    staffed = looked if self._client.nthreads() else staffed
                    if looked - staffed > _WITHOUT_WORKERS:
                        raise Incomplete(f"The cluster at {self._address} has no workers.")
        except WorkbenchError:
            raise
        except Exception as error:
            raise Incomplete(
                f"The cluster at {self._address} failed: {type(error).__name__}: {one_line(str(error), 200)}"
            ) from None
