"""Search time with ten times the vocabulary, and with ten times the items. flan-t5-base, TopicalChat, one word."""

import tempfile
from pathlib import Path

from tests.benchmarks import dialogues
from tests.benchmarks.plain import peak_gigabytes
from tests.support.scripted import vocabulary_file
from workbench.datasets.vocabulary import load_vocabulary
from workbench.experiments.search.spec import SearchSpec


def main():
    """One word is the hard case, since tokenising the vocabulary is not spread over four. Its cache starts empty."""
    words = load_vocabulary("web2").words
    larger = vocabulary_file(Path(tempfile.mkdtemp()), (word + end for word in words for end in ("", *"sdyenrlta")))
    seconds = {}
    for name, vocab, copies in (
        ("default", "web2", 1),
        ("ten times the items", "web2", 10),
        ("ten times the words", larger, 1),
    ):
        result = dialogues.choose_words(SearchSpec(data=dialogues.split_file(copies), words=1, vocab=vocab))
        seconds[name] = result.search_seconds
        ratio = seconds[name] / seconds["default"]
        print(f"{name}: {seconds[name]:.1f} s, a ratio of {ratio:.2f}; peak {peak_gigabytes():.2f} GB", flush=True)
