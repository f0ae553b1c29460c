"""From the name of a data set or a file to its items."""

from collections.abc import Mapping
from difflib import get_close_matches
from importlib import resources
from pathlib import Path

from msgspec.structs import replace

from workbench.core.errors import InputError
from workbench.core.items import Dataset
from workbench.core.specs import DataSpec
from workbench.core.text import count, one_line
from workbench.datasets import catalog
from workbench.datasets.catalog import ENTRIES, Entry, Progress
from workbench.datasets.formats import read_table
from workbench.datasets.labelled import LABELS, labelled
from workbench.datasets.layouts import KNOWN, Layout, check_roles, find_layout
from workbench.datasets.nested import one_response_a_row
from workbench.datasets.responses import pairs, rated
from workbench.datasets.tables import Table, fold
from workbench.datasets.textfiles import is_bare_name


def load(spec: DataSpec, progress: Progress | None = None) -> Dataset:
    """`progress` gets the bytes done and the total of a download, and may raise to cancel it."""
    check_roles(spec.columns)
    entry = ENTRIES.get(spec.source)
    if entry is None:
        return _read(_own_file(spec.source), spec, None)
    if entry.embedded:
        with resources.as_file(resources.files(__package__) / "embedded" / f"{entry.name}.jsonl") as path:
            return _read(path, spec, entry)
    path = catalog.download(entry.name, progress)
    if not catalog.differs(entry):
        return _read(path, spec, entry)
    doubt = f"{path} is not the published {entry.name} file. Delete it to download that again."
    try:
        dataset = _read(path, spec, entry)
    except InputError as error:
        raise InputError(f"{error} {doubt}") from None
    return replace(dataset, warnings=(doubt, *dataset.warnings))


def _own_file(source: str) -> Path:
    if is_bare_name(source):
        close = get_close_matches(source.lower(), ENTRIES, n=1)
        advice = f"Did you mean {close[0]}?" if close else f"The named sets are {', '.join(ENTRIES)}."
        raise InputError(f"There is no data set or file {source!r}. {advice}")
    return Path(source)


def _read(path: Path, spec: DataSpec, entry: Entry | None) -> Dataset:
    table = read_table(path, KNOWN | {fold(name) for name in spec.columns.values() if name}, part=spec.task)
    table, layout = _arrange(table, spec.columns)
    if entry:
        layout = replace(layout, fields=tuple(field for field in layout.fields if field[0] in entry.fields))
    if layout.kind == "labelled":
        dataset = labelled(table, layout, spec.task)
    else:
        dataset = pairs(table, layout) if layout.kind == "pairs" else rated(table, layout)
    if not dataset.items:
        raise InputError(" ".join((f"{path} has no row that can be used.", *table.notes.lines())))
    return replace(
        dataset,
        name=entry.name if entry else path.name,
        items=dataset.items[: spec.limit],
        genre=entry.genre if entry else dataset.genre,
        credit=entry.credit if entry else "",
        reading=_reading(dataset, table, layout, spec.limit, entry),
        warnings=table.notes.lines(),
    )


def _arrange(table: Table, asked: Mapping[str, str]) -> tuple[Table, Layout]:
    if not table.rows:
        header = f" under its header ({one_line(', '.join(table.columns), 80)})" if table.columns else ""
        raise InputError(f"{table.path} has no rows{header}.")
    table = one_response_a_row(table, asked)
    return table, find_layout(table, asked)


def _reading(dataset: Dataset, table: Table, layout: Layout, limit: int | None, entry: Entry | None) -> str:
    kept = dataset.items[:limit]
    size = count(len(dataset.items), "row" if layout.kind == "labelled" else "item")
    if len(kept) < len(dataset.items):
        size = f"the first {len(kept):,} of {size}"
    if layout.kind != "labelled":
        size += f" with {count(sum(len(item.responses) for item in kept), 'response')}"
    elif benign := sum(item.attack == "glue" for item in kept):
        size += f" ({len(kept) - benign:,} adversarial, {benign:,} benign)"
    if entry and entry.split:
        return f"AdvGLUE {entry.split} split, {dataset.task}: {size}"
    if table.part in LABELS:
        size = f"{table.part}: {size}"
    if entry and entry.embedded:
        return size
    return "; ".join(filter(None, (size, f"columns {layout.describe()}", dataset.reading)))
