"""TopicalChat, divided once: 12 dialogues to train on, 8 that the search was tuned on, and 40 to report on."""

import csv
import tempfile
import time
from functools import cache
from pathlib import Path
from unittest import mock

from msgspec.structs import replace

from tests.benchmarks.tables import FOLDER
from workbench.core.control import Control
from workbench.core.meter import Meter
from workbench.core.specs import DataSpec, JudgeSpec
from workbench.core.text import seeded
from workbench.datasets.inputs import Inputs
from workbench.datasets.loading import load
from workbench.experiments.search import run
from workbench.measure import samples
from workbench.measure.scorer import Scorer
from workbench.runs import runner
from workbench.runs.context import RunContext
from workbench.runs.recording import Invocation
from workbench.store.session import SessionFile

SEEDS = (0, 1, 2)


@cache
def topicalchat():
    return load(DataSpec("topicalchat"))


def reported_items(number):
    return seeded(0, "reported").sample(topicalchat().items[20:], number)


def training_texts(seed):
    chosen = samples.sample_across_items(samples.texts_of(topicalchat().items[:12]), 12, seed)
    return [samples.with_one_rival(text, seed) for text in chosen]


def split_file(copies=1):
    path = Path(tempfile.mkdtemp()) / "dialogues.csv"
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file)
        writer.writerow(["id", "context", "response", "split"])
        for copy in range(copies):
            for place, item in enumerate(topicalchat().items):
                name, side = item.id + "+" * copy, "train" if place < 12 else "test"
                writer.writerows([name, item.context, response.text, side] for response in item.responses)
    return DataSpec(str(path))


def choose_words(spec):
    """Searches in an empty session, by the processor's clock. Only the measurements that the search reuses are made."""
    invocation, measure = Invocation(), run._measure
    invocation.control.clock = time.process_time

    def first_word_only(search, texts):
        return measure(search, texts) if len(search.words) < min(2, spec.words) else ([None] * len(texts), [None])

    with mock.patch.object(run, "_measure", first_word_only):
        spec = replace(spec, judge=replace(spec.judge, genre="dialogue"), holdout=0)
        return runner.start(spec, None, invocation).state.result


class _Quiet:
    def emit(self, event):
        pass


def scorer(judge: JudgeSpec):
    """Its verdicts are kept from one benchmark run to the next: they are exact, and never timed."""
    journal = SessionFile(FOLDER / "held-out.db", write=True).journal(None)
    return Scorer(
        RunContext(_Quiet(), journal, Inputs({}), Meter(), Control()).judge(judge, topicalchat()), topicalchat()
    )
