"""Finds NLTK's corpora, and downloads one on first use."""

import io
import socket
from collections.abc import Callable
from contextlib import redirect_stderr, redirect_stdout, suppress
from pathlib import Path
from typing import Any

from workbench.core.errors import Unavailable
from workbench.core.events import Loading
from workbench.core.paths import cache_dir
from workbench.datasets.catalog import TIMEOUT


def find_corpus(name: str, otherwise: str, report: Callable[[Loading], None] = lambda loading: None) -> Any:
    """Returns NLTK's pointer to a corpus's folder. `otherwise` says what works without it."""
    import nltk

    folder = cache_dir() / "nltk_data"
    if str(folder) not in nltk.data.path:
        nltk.data.path.append(str(folder))  # NLTK opens nothing outside these folders
    if (found := _stored(name)) is None:
        report(Loading(f"Downloading NLTK's {name} corpus"))
        _download(name, folder)
        found = _stored(name)
    if found is None:
        raise Unavailable(
            f"Cannot download NLTK's {name} corpus. Get {name}.zip from https://www.nltk.org/nltk_data/ and save it "
            f"in {folder / 'corpora'}, or {otherwise}."
        )
    return found


def _stored(name: str) -> Any:
    import nltk

    for place in (f"corpora/{name}", f"corpora/{name}.zip/{name}/"):
        with suppress(LookupError):
            return nltk.data.find(place)
    return None


def _download(name: str, folder: Path) -> None:
    """Fetches an NLTK corpus. NLTK reports a failure by printing it, and has no time-out of its own."""
    import nltk

    before = socket.getdefaulttimeout()
    socket.setdefaulttimeout(TIMEOUT)
    try:
        with redirect_stdout(io.StringIO()), redirect_stderr(io.StringIO()):
            nltk.download(name, download_dir=str(folder), quiet=True)
    except (OSError, ValueError, SyntaxError):
        pass  # the caller finds no corpus, and says what to do
    finally:
        socket.setdefaulttimeout(before)
