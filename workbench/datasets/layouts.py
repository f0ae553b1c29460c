"""Which column plays which role."""

from collections.abc import Mapping
from typing import Literal

from msgspec import Struct

from workbench.core.errors import InputError
from workbench.core.items import Fields, Genre
from workbench.core.text import one_line
from workbench.datasets.tables import Row, Table, fold, text_of

Kind = Literal["rated", "pairs", "labelled"]

# A role's usual names. A column named in an earlier group wins; two from the same group are ambiguous.
_NAMES = {
    "context": (
        "context",
        "question prompt instruction query questions prompts user_input user_message article document dialogue history",
        "input inputs problem",
        "source text user conversation messages",
    ),
    "response": (
        "response",
        "answer completion output reply summary prediction generation generated_text candidate "
        "system_output model_output model_response model_answer actual_output generated_answer assistant "
        "responses answers completions outputs replies summaries machine_summaries generations candidates predictions",
    ),
    "rating": (
        "rating",
        "score overall overall_score human_score human_rating quality grade ratings scores human_scores human_ratings",
    ),
    "system": ("system", "system_id", "system_name", "model", "model_name", "model_id", "generator", "systems models"),
    "id": ("id", "item_id", "question_id", "prompt_id", "doc_id", "idx"),
    "group": ("group", "group_id"),
    "split": ("split",),
    "text": ("text", "sentence review review_text tweet comment"),
    "label": ("label", "sentiment class gold_label labels polarity is_duplicate", "category target"),
    "attack": ("attack", "method"),
    "original": ("original", "original_text original_sentence"),
    "chosen": ("chosen", "chosen_response response_chosen preferred_response"),
    "rejected": ("rejected", "rejected_response response_rejected"),
    "a": ("a", *(f"{n}_a {n}_1" for n in ("response", "answer", "output", "completion", "summary", "conversation"))),
    "b": ("b", *(f"{n}_b {n}_2" for n in ("response", "answer", "output", "completion", "summary", "conversation"))),
    "winner": ("winner", "preference preferred better choice label"),
    "messages": ("messages", "conversation conversations chat"),
}
ROLES = tuple(_NAMES)
_GROUPS = {role: [{fold(name) for name in group.split()} for group in groups] for role, groups in _NAMES.items()}

# The two sentences of each AdvGLUE task on pairs.
PAIRS = {
    "mnli": ("premise", "hypothesis"),
    "qnli": ("question", "sentence"),
    "rte": ("sentence1", "sentence2"),
    "qqp": ("question1", "question2"),
}
KNOWN = frozenset().union(*(group for groups in _GROUPS.values() for group in groups), *PAIRS.values())

_SHARED = ("context", "id", "group", "split")
# The roles that make a layout, then those that it may also have. The first layout that fits is taken.
_SHAPES: tuple[tuple[Kind, tuple[str, ...], tuple[str, ...]], ...] = (
    ("pairs", ("chosen", "rejected"), _SHARED),
    ("pairs", ("a", "b"), ("winner", *_SHARED)),
    ("rated", ("response",), ("rating", "system", *_SHARED)),
    ("labelled", ("text", "label"), ("attack", "original", *_SHARED)),
    ("rated", ("messages",), ("rating", "system", "id", "group", "split")),
)
_CRITERIA = ("coherence", "consistency", "fluency", "relevance")  # SummEval's, which has no overall rating
_GUESSES = ("prediction", "predictions", "output", "modeloutput")
_UNUSED = ("", "none")
_PREVIEW_ROWS = 5


class ColumnsUnclear(InputError):
    """The analyst has to say which column plays a role. `preview` holds the first rows, a text for each column."""

    def __init__(self, table: Table, problem: str, candidates: dict[str, tuple[str, ...]]) -> None:
        self.columns = table.columns
        self.candidates = candidates
        self.preview = tuple(
            tuple(one_line(row.text(column), 80) for column in table.columns) for row in table.rows[:_PREVIEW_ROWS]
        )
        flags = " ".join(f"--column {role}=NAME" for role in candidates)
        super().__init__(f"{table.path}: {problem} Choose with {flags}.")


class Layout(Struct, frozen=True):
    kind: Kind
    columns: dict[str, str]  # role to column
    ratings: tuple[str, ...] = ()  # the columns whose mean is the rating
    addendum: str | None = None  # Alpaca's `input`, which continues the instruction
    fields: tuple[tuple[str, str], ...] = ()  # placeholder and column

    def fields_of(self, row: Row) -> Fields:
        return tuple((name, row.text(column)) for name, column in self.fields)

    def describe(self) -> str:
        shown = dict(self.columns)
        if self.addendum:
            shown["context"] += f" and {self.addendum}"
        if len(self.ratings) > 1:
            shown["rating"] = f"the mean of {' + '.join(self.ratings)}"
        ordered = [(role, shown[role]) for role in ROLES if role in shown]
        return ", ".join(role if column == role else f"{role} = {column}" for role, column in ordered)


def check_roles(asked: Mapping[str, str]) -> None:
    if unknown := [role for role in asked if role not in ROLES]:
        raise InputError(f"A column cannot have the role {unknown[0]!r}. The roles are {', '.join(ROLES)}.")


def named(table: Table, role: str, taken: Mapping[str, str | None]) -> list[str]:
    """The free columns with the best names for a role. `scores.overall` counts as `overall` if nothing else fits."""
    free = [column for column in table.columns if column not in taken.values()]
    for shorten in (False, True):
        for group in _GROUPS[role]:
            if found := [c for c in free if fold(c.rpartition(".")[2] if shorten else c) in group]:
                return found
    return []


def find_layout(table: Table, asked: Mapping[str, str]) -> Layout:
    given = {role: _asked_column(table, role, name) for role, name in asked.items()}
    settled = _conventions(table, given) | given
    shapes = [shape for shape in _SHAPES if {role for role in given if given[role]} <= {*shape[1], *shape[2]}]
    if not shapes:
        roles = ", ".join(role for role in given if given[role])
        raise InputError(f"The roles {roles} do not belong to one layout. Use those of responses, pairs or labels.")
    # A layout whose own role was asked for comes before one that merely fits.
    shapes = [shape for shape in shapes if any(given.get(role) for role in shape[1])] or shapes
    for kind, needed, optional in shapes:
        if all(settled[role] if role in settled else named(table, role, settled) for role in needed):
            return _assign(table, kind, (*needed, *optional), settled)
    kind, needed, optional = next((shape for shape in shapes if shape[1] == ("response",)), shapes[0])
    if needed == ("response",) and "response" not in given and len(texts := named(table, "text", settled)) == 1:
        return _assign(table, kind, (*needed, *optional), settled | {"response": texts[0]})
    if len(shapes) > 1 and named(table, "label", settled) and not named(table, "context", settled):
        needed = ("text", "label")
    raise _missing(table, needed, settled)


def _missing(table: Table, needed: tuple[str, ...], settled: Mapping[str, str | None]) -> ColumnsUnclear:
    roles = ("context", *needed) if needed == ("response",) and len(table.columns) > 1 else needed
    found = {role: [settled[role]] if settled.get(role) else named(table, role, settled) for role in roles}
    free = tuple(column for column in table.columns if not any(column in columns for columns in found.values()))
    missing = [role for role in roles if not found[role]]
    problem = (
        f"no column is recognised as the {' or the '.join(missing)}. "
        f"The columns are {_quoted(table.columns)} (the first row must name them)."
    )
    return ColumnsUnclear(table, problem, dict.fromkeys(missing, free or table.columns))


def _asked_column(table: Table, role: str, name: str) -> str | None:
    if column := table.find(name):
        return column
    if name.strip().lower() in _UNUSED:
        return None
    problem = f"there is no column {name!r}. The columns are {_quoted(table.columns)}."
    raise ColumnsUnclear(table, problem, {role: table.columns})


def _conventions(table: Table, given: Mapping[str, str | None]) -> dict[str, str | None]:
    """What certain sets of columns mean together, which their names alone would get wrong."""
    found: dict[str, str | None] = {}
    if table.find("system_output") and (source := table.find("source")):
        found = {"context": source}  # UniEval: its `context` is a background fact
    elif not given.get("response") and (given.get("label") or named(table, "label", {})):
        pair = next((pair for pair in PAIRS.values() if all(map(table.find, pair))), None)
        if pair:
            found = {"context": table.find(pair[0]), "text": table.find(pair[1])}
        elif _is_classifier_output(table):
            found = {"response": None}
    return {role: column for role, column in found.items() if column is None or column not in given.values()}


def _is_classifier_output(table: Table) -> bool:
    """Beside a text and its label, a `prediction` is a guessed label and no response."""
    texts = named(table, "text", {})
    guesses = [fold(column) in _GUESSES for column in named(table, "response", {})]
    return bool(texts and guesses) and all(guesses) and set(named(table, "context", {})) <= set(texts)


def _assign(table: Table, kind: Kind, roles: tuple[str, ...], settled: Mapping[str, str | None]) -> Layout:
    taken = {role: column for role, column in settled.items() if role in roles}
    unclear: dict[str, tuple[str, ...]] = {}
    for role in roles:
        if role in taken or not (found := named(table, role, taken)):
            continue
        if kind == "labelled" and role == "context" and fold(found[0]) != "context":
            continue  # beside a labelled text, a `source` or `user` says where it came from
        if kind == "rated" and role == "id" and fold(found[0]) != "id" and taken.get("context"):
            continue  # an `idx` may count rows and a `doc_id` may span questions, so the context is the safer key
        taken[role] = found[0]
        if len(found) > 1:
            unclear[role] = tuple(found)
        elif role in ("context", "response") and fold(found[0]) == role:
            _note_rivals(table, role, taken)
    if unclear:
        problem = " ".join(f"The {role} could be {_quoted(found, 'or')}." for role, found in unclear.items())
        raise ColumnsUnclear(table, problem[0].lower() + problem[1:], unclear)
    columns = {role: column for role, column in taken.items() if column}
    ratings: tuple[str, ...] = (columns["rating"],) if "rating" in columns else ()
    if "rating" in roles and "rating" not in taken:
        ratings = _criteria(table)
    addendum = table.find("input") if fold(columns.get("context", "")) == "instruction" else None
    if addendum in columns.values():
        addendum = None
    return Layout(kind, columns, ratings, addendum, _fields(table, columns, ratings))


def _note_rivals(table: Table, role: str, taken: Mapping[str, str | None]) -> None:
    if rivals := [column for column in table.columns if fold(column) in _GROUPS[role][1]]:
        advice = f"To use {_quoted(rivals, 'or')} instead, add --column {role}=NAME."
        table.notes.add(f"Read the column {taken[role]!r} as the {role}. {advice}")


def _criteria(table: Table) -> tuple[str, ...]:
    found = tuple(column for column in table.columns if fold(column.rpartition(".")[2]) in _CRITERIA)
    return found if len(found) == len(_CRITERIA) else ()


def _fields(table: Table, columns: Mapping[str, str], ratings: tuple[str, ...]) -> tuple[tuple[str, str], ...]:
    """Every column but those that are judged or hold the right answer, which a prompt must not give away."""
    hidden = {column for role, column in columns.items() if role not in ("system", *_SHARED)} | set(ratings)
    fields = {column.replace(".", "_"): column for column in table.columns if column not in hidden}
    if own := table.find("context"):
        fields.pop(own, None)
        if own != columns.get("context") and own not in hidden:
            fields.setdefault("fact", own)  # {context} is taken
    return tuple(fields.items())


def genre_of(table: Table, layout: Layout) -> Genre:
    """What kind of text this is, as far as the columns' names tell."""
    judged = [fold(layout.columns.get(role, "")) for role in ("response", "a")]
    context = fold(layout.columns.get("context", ""))
    names = {fold(column.rpartition(".")[2]) for column in table.columns}
    if any("summar" in name for name in judged) or context == "article" or names.issuperset(_CRITERIA):
        return "summary"
    if context in ("dialogue", "history", "conversation") or names & {"engaging", "engagingness"}:
        return "dialogue"
    return "answer"


def _quoted(names: tuple[str, ...] | list[str], last: str = "and") -> str:
    shown = [repr(one_line(text_of(name), 40)) for name in names[:20]] + ["more"] * (len(names) > 20)
    return f"{', '.join(shown[:-1])} {last} {shown[-1]}" if len(shown) > 1 else "".join(shown)
