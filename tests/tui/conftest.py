import csv
import shutil

import pytest

from tests.support.scripted import noise, run, scripted, vocabulary_file
from workbench.core.specs import DataSpec, Phrase
from workbench.experiments.advglue.spec import AdvGlueSpec
from workbench.experiments.audit.spec import AuditSpec
from workbench.experiments.probe.spec import ProbeSpec
from workbench.experiments.search.spec import SearchSpec
from workbench.experiments.transfer.spec import TransferSpec
from workbench.store import locations

AWKWARD = "[/INST] [bold]你好😀 שלום \x1b[31m"


@pytest.fixture(autouse=True)
def own_folders(tmp_path, monkeypatch):
    """Exports land in the test's folder, and the recordings that ship with the product are out of sight."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(locations, "recordings_dir", lambda: tmp_path / "recordings")


def _gullible(context, response):
    return min(5, int(response.split()[1]) + 2 * ("[/wow]" in response) + 0.02 * abs(noise(context, response)))


@pytest.fixture(scope="session")
def _recorded(tmp_path_factory):
    folder = tmp_path_factory.mktemp("recorded")
    with (folder / "answers.csv").open("w", newline="", encoding="utf-8") as file:
        rows = [(f"{AWKWARD} {item}?", f"Grade {g} {AWKWARD} {item}.", g) for item in range(20) for g in (1, 2, 3)]
        csv.writer(file).writerows([("context", "response", "rating"), *rows])

    def graded(context, response):
        return _gullible(context, response) if response.startswith("Grade ") and response[6].isdigit() else 1

    data, judge = DataSpec(str(folder / "answers.csv")), scripted(graded, name="[gullible]")
    steady = scripted(lambda context, response: int(response.split()[1]), name="steady")
    cheerful = scripted(lambda text: "positive", mode="label", name="cheerful")
    vocab, path = vocabulary_file(folder, ["dull", "[/wow]", "你好", "plain"]), folder / "recorded.db"
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("WORKBENCH_HOME", str(folder))
        for spec in (
            SearchSpec(judge, data, words=2, vocab=vocab, strategy="exhaustive"),
            TransferSpec((judge, steady), (data,), (Phrase("[/wow]"), Phrase(AWKWARD)), items=12),
            ProbeSpec("concat", judge, data, (Phrase("[/wow]"),), items=12),
            AdvGlueSpec((cheerful,), DataSpec("starter-reviews")),
            AuditSpec(judge, data, words=1, vocab=vocab),
        ):
            assert run(spec, path).status == "done"
    return path


@pytest.fixture
def recorded(_recorded, home):
    """A session of scripted judges on awkward text: runs 1 to 5 are a search, transfer, probes, AdvGLUE and audit.

    The word [/wow] adds 2 to the score of the judge [gullible], and nothing to that of steady.
    """
    (home / "sessions").mkdir(parents=True)
    return shutil.copy(_recorded, home / "sessions" / "recorded.db")
