"""Notices a server that shortens a long prompt and answers as usual, as Ollama does."""

import threading
from collections.abc import Callable

from workbench.judges.backends.openai.dialect import Body
from workbench.judges.backends.openai.wire import Completion
from workbench.judges.calls.failures import Failure

_SMALLEST_WINDOW = 256  # no server shortens a prompt to fewer tokens
_LONGEST_WORD = 24  # bytes
_FILLER, _SAME = " 1" * 32, 4  # the words added to a prompt, and the tokens by which equal counts may differ


class TruncationCheck:
    """Tokenisers differ too much on text without spaces for a low count of tokens to prove anything.

    So a prompt with a low count is sent again with more words. If the count stays, the server shortens it. If it
    changes, such counts are usual for this tokeniser, and only lower ones are checked from then on.
    """

    def __init__(self) -> None:
        self._usual = 1.0  # tokens for each piece of text
        self._cut_to: list[int] = []
        self._lock = threading.Lock()

    def shortened(self, body: Body, read: int, send: Callable[[Body], Completion | Failure]) -> bool | Failure:
        """Returns whether the server, which says that it `read` so many tokens, left part of the prompt out."""
        words = [word.encode() for message in body["messages"] for word in str(message["content"]).split()]
        pieces = sum(len(word) // 3 if len(word) > _LONGEST_WORD else 1 for word in words)
        with self._lock:
            if read >= _SMALLEST_WINDOW and any(abs(read - size) <= _SAME for size in self._cut_to):
                return read < 0.9 * pieces
            if not _SMALLEST_WINDOW <= read < 0.8 * self._usual * pieces:
                return False
            *earlier, last = body["messages"]
            longer = send(body | {"messages": [*earlier, last | {"content": last["content"] + _FILLER}]})
            if isinstance(longer, Failure):
                return longer
            if longer.usage and abs(longer.usage.prompt_tokens - read) <= _SAME:
                self._cut_to.append(read)
                return True
            self._usual = read / pieces
            return False
