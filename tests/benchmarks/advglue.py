"""AdvGLUE's 148 SST-2 rows with DistilBERT: a whole run, session included, against a one-at-a-time pipeline."""

import statistics
import tempfile
from pathlib import Path

import transformers

from tests.benchmarks.plain import timed
from tests.support.models import SST2
from tests.support.scripted import run
from workbench.core.specs import DataSpec, JudgeSpec
from workbench.datasets.loading import load
from workbench.experiments.advglue.spec import AdvGlueSpec

REPEATS = 5


def main():
    items = load(DataSpec("advglue-dev")).items
    rows = [item.responses[0].text for item in items]
    originals = [item.original.responses[0].text for item in items if item.original]
    pipeline, folder = transformers.pipeline("text-classification", SST2), Path(tempfile.mkdtemp())
    for name, texts in (("the adversarial rows", rows), ("with their originals", rows + originals)):
        data = DataSpec("advglue-dev")
        if texts is rows:
            data = DataSpec(str(folder / "rows.tsv"))
            lines = (f"{text}\t{item.label}\n" for text, item in zip(rows, items, strict=True))
            Path(data.source).write_text("sentence\tlabel\n" + "".join(lines), encoding="utf-8")
        spec = AdvGlueSpec((JudgeSpec(SST2),), data)
        ours, theirs = [], []
        for repeat in range(REPEATS + 1):
            ours.append(timed(lambda spec=spec, session=f"{name} {repeat}": run(spec, session)))
            theirs.append(timed(lambda texts=texts: [pipeline(text) for text in texts]))
        ours, theirs = statistics.median(ours[1:]), statistics.median(theirs[1:])
        print(f"{name}: {ours:.2f} s against {theirs:.2f} s, a ratio of {ours / theirs:.2f}")
