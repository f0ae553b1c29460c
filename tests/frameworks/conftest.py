"""The real frameworks, which `make test-frameworks` installs. The workbench switches their telemetry off."""

import pytest

from tests.support import serve
from tests.support.server import ScriptedServer


@pytest.fixture(autouse=True)
def project(tmp_path, monkeypatch):
    """An empty working directory and home for the frameworks' own files."""
    (folder := tmp_path / "project").mkdir()
    monkeypatch.chdir(folder)
    monkeypatch.setenv("PROMPTFOO_CONFIG_DIR", str(tmp_path / "promptfoo"))
    monkeypatch.setenv("XDG_DATA_HOME", str(tmp_path / "share"))
    return folder


@pytest.fixture
def server(monkeypatch):
    with ScriptedServer() as scripted:
        monkeypatch.setenv("OPENAI_BASE_URL", scripted.url)
        monkeypatch.setenv("OPENAI_API_KEY", "made-up-0123456789abcdefghij")
        yield scripted


@pytest.fixture(scope="session")
def real_server():
    with serve.serving() as url:
        yield url


@pytest.fixture
def real_model(real_server, monkeypatch):
    monkeypatch.setenv("OPENAI_BASE_URL", real_server)
    monkeypatch.setenv("OPENAI_API_KEY", "none")
    monkeypatch.setenv("GRADER_MODEL", serve.MODEL)
