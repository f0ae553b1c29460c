"""A run's items and vocabulary, stored so that it can be resumed after their files have moved."""

import sqlite3
from collections import defaultdict

import msgspec
from msgspec.structs import replace

from workbench.core.errors import InputError
from workbench.core.items import Dataset, Fields, Item, Response
from workbench.core.text import digest
from workbench.datasets.vocabulary import Vocabulary, load_vocabulary
from workbench.experiments.inputs import Inputs
from workbench.store.connection import Connection
from workbench.store.texts import TextIds, to_json


def write_inputs(sql: sqlite3.Connection, run: int, inputs: Inputs) -> None:
    texts = TextIds(sql)
    for key, dataset in inputs.datasets.items():
        sql.execute("INSERT INTO run_datasets VALUES (?, ?, ?)", (run, key, _write_dataset(sql, texts, dataset)))
    if vocabulary := inputs.vocabulary:
        kept = replace(vocabulary, words=()) if vocabulary.builtin else vocabulary
        sql.execute(
            "UPDATE runs SET vocabulary_hash = ?, vocabulary_id = ? WHERE id = ?",
            (vocabulary.hash, texts.of(to_json(kept)), run),
        )


def _write_dataset(sql: sqlite3.Connection, texts: TextIds, dataset: Dataset) -> int:
    hashed = digest(to_json(dataset))
    if found := sql.execute("SELECT id FROM datasets WHERE hash = ?", (hashed,)).fetchone():
        return int(found[0])
    about = to_json(replace(dataset, items=()))
    new = sql.execute("INSERT INTO datasets VALUES (NULL, ?, ?, ?)", (hashed, dataset.name, about)).lastrowid
    for place, item in enumerate(dataset.items):
        about = to_json(replace(item, context="", responses=()))
        sql.execute(
            "INSERT INTO items VALUES (?, ?, ?, ?, ?, ?, ?)",
            (new, place, item.id, texts.of(item.context), item.label, item.attack, about),
        )
        for index, own in enumerate(item.responses):
            sql.execute(
                "INSERT INTO responses VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (new, place, index, texts.of(own.text), own.system, own.rating, own.order, texts.of_fields(own.fields)),
            )
    assert new is not None
    return new


def read_inputs(connection: Connection, run: int) -> Inputs:
    with connection.explaining():
        links = list(connection.rows("SELECT spec, dataset_id FROM run_datasets WHERE run_id = ? ORDER BY rowid", run))
        library = connection.value("SELECT library FROM runs WHERE id = ?", run)
        return Inputs(
            {key: _read_dataset(connection, dataset) for key, dataset in links},
            _read_vocabulary(connection, run),
            msgspec.json.decode(library, type=tuple[tuple[str, str, str], ...]),
        )


def _read_dataset(connection: Connection, dataset: int) -> Dataset:
    responses = defaultdict(list)
    for place, text, system, rating, order, fields in connection.rows(
        """SELECT item_place, t.text, system, rating, file_order, coalesce(f.text, '[]')
           FROM responses JOIN texts t ON t.id = text_id LEFT JOIN texts f ON f.id = fields_id
           WHERE dataset_id = ? ORDER BY item_place, place""",
        dataset,
    ):
        responses[place].append(Response(text, system, rating, msgspec.json.decode(fields, type=Fields), order))
    items = tuple(
        replace(msgspec.json.decode(about, type=Item), context=context, responses=tuple(responses[place]))
        for place, context, about in connection.rows(
            "SELECT place, text, about FROM items JOIN texts ON id = context_id WHERE dataset_id = ? ORDER BY place",
            dataset,
        )
    )
    about = connection.value("SELECT about FROM datasets WHERE id = ?", dataset)
    return replace(msgspec.json.decode(about, type=Dataset), items=items)


def _read_vocabulary(connection: Connection, run: int) -> Vocabulary | None:
    stored = connection.value("SELECT text FROM runs JOIN texts ON texts.id = vocabulary_id WHERE runs.id = ?", run)
    if stored is None:
        return None
    kept = msgspec.json.decode(stored, type=Vocabulary)
    vocabulary = load_vocabulary(kept.name) if kept.builtin else kept
    if vocabulary.hash != kept.hash:
        raise InputError(f"The vocabulary {kept.name} has changed since this run began. Start a new run.")
    return vocabulary
