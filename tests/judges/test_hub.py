import pytest
from huggingface_hub import constants

from workbench.core.errors import InputError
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
