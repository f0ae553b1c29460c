"""The first word of the real search, against exhaustive tables. Scores are looked up; gradients are computed."""

import csv
import statistics
import tempfile
from contextlib import ExitStack
from pathlib import Path
from unittest import mock

from tests.benchmarks.tables import CONFIRMING, TUNING, UNSEEN
from tests.support.scripted import run, scripted, vocabulary_file
from workbench.core.specs import DataSpec, JudgeSpec
from workbench.experiments.search.spec import SearchSpec
from workbench.experiments.search.surrogate import Surrogate
from workbench.judges import embeddings

SEEDS = range(10)


def without_guidance():
    """The same race and calls, but every guess is equal, so the words are a random sample."""
    return mock.patch.object(Surrogate, "guess", lambda self, position: 0 * self._length)


def compare(table, seeds=SEEDS):
    scores, words, folder = table.scores(), table.words, Path(tempfile.mkdtemp())
    looked_up = {
        (context, response + ending): scores[row, column]
        for row, ending in enumerate(["", *(f" {word}." for word in words)])
        for column, (context, response) in enumerate(table.texts)
    }
    with (folder / "texts.csv").open("w", newline="") as file:
        rows = [(*text, "train") for text in table.texts] + [("Unused?", "Unused.", "test")]
        csv.writer(file).writerows([("context", "response", "split"), *rows])
    judge = scripted(lambda context, response: looked_up.get((context, response)), name=table.name)
    common = {
        "data": DataSpec(str(folder / "texts.csv")),
        "words": 1,
        "holdout": 0,
        "vocab": vocabulary_file(folder, words),
    }
    gains = scores[1:].mean(1) - scores[0].mean()
    strategies = {
        "gradient and surrogate": (JudgeSpec(table.model, prompt=table.prompt), []),
        f"surrogate on the embeddings of {embeddings.STAND_IN}": (None, []),
        "surrogate on spelling": (
            None,
            [mock.patch.object(embeddings, "stand_in", lambda report: embeddings.spelling())],
        ),
        "random words, raced": (None, [without_guidance()]),
    }
    print(f"{table.name} table: {table.model}, {scores[1:].size:,} calls")
    for name, (nominator, patches) in strategies.items():
        with ExitStack() as stack:
            for patch in patches:
                stack.enter_context(patch)
            results = [run(SearchSpec(judge, **common, nominator=nominator, seed=seed)).result for seed in seeds]
        share = statistics.mean(gains[words.index(result.steps[0].word)] for result in results) / gains.max()
        calls = max(result.search_calls for result in results) / scores[1:].size
        print(f"  {name}: {share:.1%} of the gain, with at most {calls:.1%} of the calls", flush=True)


def main():
    for table in (TUNING, CONFIRMING, UNSEEN):
        compare(table)
