import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from msgspec.structs import replace

from workbench.core.errors import InputError, Stopped
from workbench.core.paths import data_dir
from workbench.core.specs import DataSpec
from workbench.datasets import catalog
from workbench.datasets.loading import load

BODY = json.dumps([{"input": "q", "output_1": "a", "output_2": "b", "label": 2}]).encode()
BLOB = "8a1121db5cde7e2d199d2b2ba5b9418e5d8b2f46"  # from `git hash-object`
NAME = "llmbar-natural"


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        self.server.paths.append(self.path)
        fault = self.server.fault
        if fault == "silent":
            self.server.done.wait()
            return
        self.send_response(404 if fault == "missing" else 200)
        self.send_header("Content-Length", str(len(BODY)))
        self.end_headers()
        self.wfile.write({"cut": BODY[:20], "changed": BODY.upper()}.get(fault, BODY))

    def log_message(self, *_):
        pass


@pytest.fixture
def server(monkeypatch, no_downloads):
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.paths, server.fault, server.done = [], None, threading.Event()
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        monkeypatch.setattr(catalog, "BASE_URL", f"http://127.0.0.1:{server.server_port}")
        monkeypatch.setitem(catalog.ENTRIES, NAME, replace(catalog.ENTRIES[NAME], blob=BLOB))
        yield server
        server.done.set()
        server.shutdown()


def test_a_set_is_downloaded_once_with_progress(server, rows):
    seen = []
    assert not catalog.is_available(NAME)
    data = load(DataSpec(NAME), lambda done, total: seen.append((done, total)))
    assert (rows(data), data.warnings) == ([("q", "a", 0), ("q", "b", 1)], ())
    assert (seen[0], seen[-1]) == ((0, len(BODY)), (len(BODY), len(BODY)))
    assert catalog.is_available(NAME)
    assert catalog.download(NAME) == data_dir() / "llmbar-natural.json"
    assert server.paths == [f"/{catalog.ENTRIES[NAME].remote}"]


@pytest.mark.parametrize(
    ("fault", "cause"),
    [("missing", "404"), ("cut", "incomplete"), ("changed", "not the published file"), ("silent", "timed out")],
)
def test_a_failure_says_how_to_go_on_and_leaves_nothing(server, monkeypatch, home, fault, cause):
    server.fault = fault
    if fault == "silent":
        monkeypatch.setattr(catalog, "TIMEOUT", 0.05)
    with pytest.raises(InputError, match=cause) as raised:
        catalog.download(NAME)
    address = f"{catalog.BASE_URL}/{catalog.ENTRIES[NAME].remote}"
    for part in (address, str(data_dir()), "llmbar-natural.json", "--data starter "):
        assert part in str(raised.value)
    assert not home.exists()


def test_advglue_offers_the_reviews_but_does_not_load_them(server):
    server.fault = "missing"
    with pytest.raises(InputError, match=r"--data starter-reviews \(model-written, not AdvGLUE\)"):
        load(DataSpec("advglue-dev"))


def test_progress_can_cancel(server, home):
    def cancel(done, total):
        if done:
            raise Stopped("stopped")

    with pytest.raises(Stopped):
        catalog.download(NAME, cancel)
    assert not home.exists()


def test_a_folder_that_cannot_be_made(server, monkeypatch, save):
    monkeypatch.setenv("WORKBENCH_DATA_DIR", str(save("a file") / "data"))
    with pytest.raises(InputError, match="Cannot write"):
        catalog.download(NAME)


def test_a_damaged_local_copy_is_named_as_such():
    data_dir().mkdir(parents=True)
    (data_dir() / "topicalchat.json").write_text('[{"source": "cut sh')
    with pytest.raises(InputError, match=r"not valid JSON.*Delete it"):
        load(DataSpec("topicalchat"))


@pytest.mark.parametrize(("name", "message"), [("starter", "embedded"), ("other", "has no 'other'")])
def test_only_public_sets_are_downloaded(name, message):
    with pytest.raises(InputError, match=message):
        catalog.download(name)
