"""One parser for what a judge writes, in every mode."""

from workbench.judges.replies.mentions import Mention
from workbench.judges.replies.reading import find_verdict, read_reply

__all__ = ["Mention", "find_verdict", "read_reply"]
