from functools import partial
from types import SimpleNamespace

import pytest
from huggingface_hub import constants
from huggingface_hub.utils._xet_progress_reporting import XetDownloadProgressReporter

from workbench.core.errors import InputError
from workbench.judges import hub
from workbench.judges.hub import fetch_model

pytestmark = pytest.mark.slow

SMALL = "cross-encoder/ms-marco-MiniLM-L6-v2"


def test_a_first_download_reports_progress_and_the_second_use_needs_none(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path))
    reports = []
    folder, revision = fetch_model(SMALL, None, reports.append)
    weights = folder / "model.safetensors"
    assert folder.is_relative_to(tmp_path)
    assert any(report.done and report.total == weights.stat().st_size for report in reports)
    assert not (folder / "pytorch_model.bin").exists()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert fetch_model(SMALL, None, pytest.fail) == (folder, revision)


def test_a_misspelt_model_is_named():
    with pytest.raises(InputError, match=r"google/flan-t5-smal .*spelling"):
        fetch_model("google/flan-t5-smal", None, print)


def test_a_folders_revision_follows_its_files(tmp_path):
    with pytest.raises(InputError, match=r"no config\.json"):
        fetch_model(str(tmp_path), None, print)
    (tmp_path / "config.json").write_text("{}")
    before = fetch_model(str(tmp_path), None, print)[1]
    (tmp_path / "config.json").write_text('{"changed": true}')
    assert fetch_model(str(tmp_path), None, print)[1] != before


def test_a_xet_download_reports_one_count_that_only_rises(monkeypatch):
    monkeypatch.setattr(hub, "_REPORT_INTERVAL", -1)
    reports, bar = [], partial(XetDownloadProgressReporter, reconstruction_desc="", log_level=0, total=100)
    with bar(tqdm_class=hub._progress_bar("Downloading", reports.append)) as reporter:
        for received, written in [(30, 0), (60, 20), (80, 100)]:
            counts = {"total_transfer_bytes_completed": received, "total_bytes_completed": written}
            rates = {"total_transfer_bytes_completion_rate": 1.0, "total_bytes_completion_rate": 1.0}
            reporter.update_progress(SimpleNamespace(total_bytes=100, **counts, **rates))
    assert [report.done for report in reports] == [30, 30, 60, 100, 100]
