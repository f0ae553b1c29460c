"""The marks with which chat templates and models set thinking apart from the answer."""

import re

# These are special tokens in some vocabularies. The reader of replies needs them, so they are kept in decoding.
MARKS = ("<think>", "</think>", "[THINK]", "[/THINK]", "<|start|>", "<|channel|>", "<|message|>", "<|end|>")


def opened_thought(chat: str) -> str:
    """Returns the mark with which a rendered chat has begun the model's thinking, or ""."""
    return "<think>" if chat.rstrip().endswith("<think>") else ""


def way_to_answer(chat: str, start: str) -> str:
    """Returns what must follow a rendered chat for the answer to come next, unless its `start` already has that."""
    if re.search(r"</?think>|<\|channel\|>", start):
        return ""
    if opened_thought(chat):
        return "\n</think>\n\n"
    return "<|channel|>final<|message|>" if chat.endswith("<|start|>assistant") else ""
