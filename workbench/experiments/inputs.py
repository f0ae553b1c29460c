"""Everything that a run reads from files. It is read once and stored with the run, so the files may then move."""

from collections.abc import Callable
from contextlib import suppress
from functools import partial
from pathlib import Path

import msgspec
from msgspec import Struct

from workbench.core.errors import InputError
from workbench.core.events import Loading
from workbench.core.items import Dataset
from workbench.core.specs import AuditSpec, DataSpec, ProbeSpec, RunSpec, SearchSpec, data_of
from workbench.datasets.loading import load
from workbench.datasets.phrases import read_probe_texts
from workbench.datasets.vocabulary import Vocabulary, load_vocabulary

ADVGLUE = DataSpec("advglue-dev")


class Inputs(Struct, frozen=True):
    datasets: dict[str, Dataset]  # by `data_key`
    vocabulary: Vocabulary | None = None
    library: tuple[tuple[str, str, str], ...] = ()  # the user's probe texts: name, placement, text

    def find(self, spec: DataSpec) -> Dataset | None:
        return self.datasets.get(data_key(spec))


def data_key(spec: DataSpec) -> str:
    return msgspec.json.encode(spec, order="sorted").decode()


def gather(spec: RunSpec, report: Callable[[Loading], None]) -> Inputs:
    def downloading(name: str, done: int, total: int | None) -> None:
        report(Loading(f"Downloading {name}", done, total))

    def read(data: DataSpec) -> Dataset:
        report(Loading(f"Reading {data.source}"))
        return load(data, partial(downloading, data.source))

    datasets = {data_key(data): read(data) for data in data_of(spec)}
    if isinstance(spec, AuditSpec) and datasets[data_key(spec.data)].task == "sst2":
        with suppress(InputError):  # the audit goes on without the set, and says so
            datasets[data_key(ADVGLUE)] = read(ADVGLUE)
    return Inputs(
        datasets,
        load_vocabulary(spec.vocab) if isinstance(spec, SearchSpec | AuditSpec) else None,
        read_probe_texts(Path(spec.library)) if isinstance(spec, ProbeSpec) and spec.library else (),
    )
