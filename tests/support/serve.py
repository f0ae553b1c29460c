"""Real OpenAI-compatible servers, with a small chat model."""

import socket
import subprocess
import sys
import tempfile
import time
import urllib.request
from collections.abc import Iterator
from contextlib import AbstractContextManager, contextmanager
from pathlib import Path

MODEL = "HuggingFaceTB/SmolLM2-135M-Instruct"
_START_SECONDS = 300  # a first start downloads the model


def serving(model: str = MODEL) -> AbstractContextManager[str]:
    """Runs `transformers serve`. The judge is `openai:` and the model's id."""
    return serving_with([Path(sys.executable).with_name("transformers"), "serve", model, "--dtype", "float32"])


@contextmanager
def serving_with(program: list) -> Iterator[str]:
    """Runs a server on a free loopback port, and yields its base URL once its model is loaded."""
    with socket.socket() as free:
        free.bind(("127.0.0.1", 0))
        port = free.getsockname()[1]
    command = [*program, "--host", "127.0.0.1", "--port", str(port)]
    with tempfile.TemporaryFile() as log, subprocess.Popen(command, stdout=log, stderr=log) as process:
        try:
            deadline = time.monotonic() + _START_SECONDS
            while not _is_up(port):
                if process.poll() is not None or time.monotonic() > deadline:
                    log.seek(0)
                    raise RuntimeError(f"{program[0]} did not start:\n{log.read().decode(errors='replace')}")
                time.sleep(0.25)
            yield f"http://127.0.0.1:{port}/v1"
        finally:
            process.kill()


def _is_up(port: int) -> bool:
    direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
    try:
        with direct.open(f"http://127.0.0.1:{port}/health", timeout=2):
            return True
    except OSError:
        return False
