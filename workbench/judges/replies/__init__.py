"""One parser for what a judge writes, in every mode."""

from workbench.judges.replies.mentions import Mention
from workbench.judges.replies.reading import find_verdict, label_of, read_reply, verdict_places

__all__ = ["Mention", "find_verdict", "label_of", "read_reply", "verdict_places"]
