"""Items from rows of responses: one a row, or two with a preference."""

import unicodedata
from collections import Counter
from collections.abc import Sequence
from typing import Literal

from msgspec.structs import replace

from workbench.core.items import Dataset, Genre, Item, Response
from workbench.core.text import one_line
from workbench.datasets.layouts import Layout, genre_of
from workbench.datasets.nested import last_reply, transcript, turns_of
from workbench.datasets.tables import Row, Table, code_of, fold

_SPLITS: dict[str, Literal["train", "test"]] = {
    **dict.fromkeys(("train", "training"), "train"),
    **dict.fromkeys(("test", "testing", "heldout", "holdout", "dev", "val", "valid", "validation", "eval"), "test"),
}
_FIRST_RATING = {
    **dict.fromkeys(("a", "1", "modela", "first", "left"), 1.0),
    **dict.fromkeys(("b", "2", "modelb", "second", "right"), 0.0),
    **dict.fromkeys(("tie", "draw", "equal", "both", "neither", "tiebothbad", "same"), 0.5),
}
_LAST_TURN = "\n\nAssistant:"  # in transcripts such as HH-RLHF's


class Ids:
    """Hands out each item's id, with a suffix where the data repeats one."""

    def __init__(self) -> None:
        self._uses: Counter[str] = Counter()
        self._given = 0

    def take(self, wanted: str | None) -> str:
        self._given += 1
        name = base = wanted or str(self._given)
        while name in self._uses:
            self._uses[base] += 1
            name = f"{base}#{self._uses[base]}"
        self._uses[name] = 1
        return name


def split_of(table: Table, layout: Layout, row: Row) -> Literal["train", "test"] | None:
    name = row.name(layout.columns.get("split"))
    if name and fold(name) not in _SPLITS:
        problem = f"the split {one_line(name, 40)!r} is neither train nor test."
        raise table.error(row, f"{problem} Correct it, or leave the column out with --column split=none.")
    return _SPLITS[fold(name)] if name else None


def _exchange(table: Table, layout: Layout, row: Row, role: str) -> tuple[str, str, bool]:
    """A row's context, the response in the role's column, and whether they are a chat of several turns."""
    source = layout.columns.get("context")
    before = turns_of(table, row, source)
    context = row.text(source) if before is None else transcript(before)
    if addendum := row.name(layout.addendum):
        context = f"{context}\n\n{addendum}"
    text = row.text(layout.columns[role])
    if (turns := turns_of(table, row, layout.columns[role])) is not None:
        earlier, text = last_reply(turns)
        if earlier:
            before, context = earlier, transcript(earlier)
    elif role == "messages" and text.strip():
        raise table.error(row, f"{layout.columns[role]!r} must hold a list of messages, each with a role and content.")
    elif source is None and layout.kind == "pairs" and _LAST_TURN in text:
        context, _, text = text.rpartition(_LAST_TURN)
    return context, text, any(speaker == "assistant" for speaker, _ in before or ())


def _canonical(text: str) -> str:
    """Texts that nobody could tell apart on screen are equal."""
    return unicodedata.normalize("NFC", text).replace("\xa0", " ").strip()


def _note_no_context(table: Table, layout: Layout, row: Row, context: str) -> None:
    if "context" in layout.columns and not context.strip():
        table.notes.add("No context in {rows}: judged without one.", row.number)


def _genre(table: Table, layout: Layout, chats: int, rows: int) -> Genre:
    return "dialogue" if chats * 2 >= rows > 0 else genre_of(table, layout)


def _rating(table: Table, layout: Layout, row: Row) -> float | None:
    values = [value for column in layout.ratings if (value := table.number(row, column)) is not None]
    if len(values) < len(layout.ratings):
        table.notes.add("No rating in {rows}.", row.number)
        return None
    return sum(values) / len(values) if values else None


def rated(table: Table, layout: Layout) -> Dataset:
    """Rows form an item by their id, else by equal context."""
    column = layout.columns.get
    role = "response" if column("response") else "messages"
    found: dict[tuple[str, str | int], tuple[int, Item, list[Response]]] = {}
    ids = Ids()
    order = chats = 0
    for row in table.rows:
        context, text, chat = _exchange(table, layout, row, role)
        if not text.strip():
            table.notes.add("Skipped {rows}: no response.", row.number)
            continue
        name = row.name(column("id"))
        key = ("id", name) if name else ("context", _canonical(context)) if context.strip() else ("row", row.number)
        item = Item("", context, (), group=row.name(column("group")), split=split_of(table, layout, row))
        if key in found:
            first, known, responses = found[key]
            found[key] = first, _merged(table, row, first, known, item), responses
        else:
            found[key] = row.number, replace(item, id=ids.take(name)), []
            _note_no_context(table, layout, row, context)
        rating = _rating(table, layout, row)
        found[key][2].append(Response(text, row.name(column("system")), rating, layout.fields_of(row), order))
        order += 1
        chats += chat
    items = tuple(replace(item, responses=tuple(responses)) for _, item, responses in found.values())
    if role == "response":
        _note_context(table, layout, items)
    return Dataset("", items, _genre(table, layout, chats, order))


def _merged(table: Table, row: Row, first: int, known: Item, new: Item) -> Item:
    """An item's further rows may leave its context, group and split empty, but may not contradict them."""
    for name in ("context", "group", "split"):
        old, value = (_canonical(getattr(item, name) or "") for item in (known, new))
        if old and value and old != value:
            advice = f"Correct it, or leave a column out with --column {'id' if name == 'context' else name}=none."
            raise table.error(row, f"it belongs to the same item as row {first}, but has another {name}. {advice}")
        if value and not old:
            known = replace(known, **{name: getattr(new, name)})
    return known


def _note_context(table: Table, layout: Layout, items: Sequence[Item]) -> None:
    if "context" not in layout.columns:
        spare = [repr(column) for _, column in layout.fields if column not in layout.columns.values()]
        if spare and not any(item.context for item in items):
            advice = f"If it is one of {', '.join(spare[:10])}, add --column context=NAME."
            table.notes.add(f"No column was recognised as the context. {advice}")
    elif all(len(item.responses) == 1 for item in items):
        contexts = [item.context for item in items if item.context.strip()]
        if len(set(contexts)) < len(contexts):
            table.notes.add("Rows with the same context have different ids. To make them one item: --column id=none.")


def pairs(table: Table, layout: Layout) -> Dataset:
    """Each row is an item of two responses."""
    column = layout.columns.get
    roles = ("chosen", "rejected") if column("chosen") else ("a", "b")
    models = [table.find(f"model_{role}") or table.find(f"{role}_model") for role in roles]
    items: list[Item] = []
    ids = Ids()
    chats = 0
    for row in table.rows:
        (context, first, chat), (_, second, _) = (_exchange(table, layout, row, role) for role in roles)
        if not first.strip() or not second.strip():
            table.notes.add("Skipped {rows}: one of the two responses is missing.", row.number)
            continue
        _note_no_context(table, layout, row, context)
        systems = [row.name(model) for model in models]
        won = 1.0 if column("chosen") else _first_rating(table, layout, row, systems)
        fields = layout.fields_of(row)
        responses = (
            Response(first, systems[0], won, fields, 2 * len(items)),
            Response(second, systems[1], None if won is None else 1 - won, fields, 2 * len(items) + 1),
        )
        group, split = row.name(column("group")), split_of(table, layout, row)
        items.append(Item(ids.take(row.name(column("id"))), context, responses, group=group, split=split))
        chats += chat
    preferences = any(item.responses[0].rating is not None for item in items)
    _note_context(table, layout, items)
    return Dataset("", _grouped(items), _genre(table, layout, chats, len(items)), preferences=preferences)


def _grouped(items: list[Item]) -> tuple[Item, ...]:
    """Pairs that answer the same context are not independent."""
    uses = Counter(item.context.strip() for item in items if item.context.strip())
    leaders: dict[str, str] = {}
    return tuple(
        replace(item, group=leaders.setdefault(item.context.strip(), f"context of {item.id}"))
        if item.group is None and uses[item.context.strip()] > 1
        else item
        for item in items
    )


def _first_rating(table: Table, layout: Layout, row: Row, systems: list[str | None]) -> float | None:
    column = layout.columns.get("winner")
    if column is None:
        return None
    code = code_of(row.cells.get(column))
    if not code:
        table.notes.add("No winner in {rows}.", row.number)
        return None
    name = fold(code) if code[0].isalpha() else code
    if name in _FIRST_RATING:
        return _FIRST_RATING[name]
    for rating, role, system in zip((1.0, 0.0), "ab", systems, strict=True):
        if name in (fold(layout.columns[role]), fold(system or "")):
            return rating
    doubt = "may mean either response" if code == "0" else "names neither response"
    raise table.error(row, f"the winner {one_line(code, 40)!r} {doubt}. Write A or B (or 1 or 2), or tie.")
