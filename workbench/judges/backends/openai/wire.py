"""What a server sends back: a completion, or a failure."""

import json
import re
from collections.abc import Mapping
from typing import Any

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from workbench.judges.calls.failures import Failure, http_failure

_FILTERED = re.compile(r"content_filter|safety|prohibited_content|blocklist|refusal|guardrail", re.IGNORECASE)
_MOST_TOKENS = 10**9


class Token(Struct, frozen=True):
    token: str
    logprob: float | None = None
    top_logprobs: "list[Token] | None" = None


class TokenCounts(Struct, frozen=True):
    prompt_tokens: int
    completion_tokens: int  # thinking included


class Completion(Struct, frozen=True):
    content: str | None
    refusal: str | None = None
    finish: str | None = None
    tokens: list[Token] = []  # empty unless the server gave their alternatives
    usage: TokenCounts | None = None
    model: str | None = None
    routed: bool = False  # a router chose the provider, and may choose another next time


def tokens_used(usage: TokenCounts | None) -> tuple[int, int] | None:
    return (usage.prompt_tokens, usage.completion_tokens) if usage else None


def outcome_of(status: int, headers: Mapping[str, str], body: bytes) -> Completion | Failure:
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        document = None
    if status >= 300:
        return http_failure(status, headers, document)
    if not isinstance(document, dict):
        return Failure("lost", "the reply is not a JSON object")
    try:
        if error := document.get("error"):
            return _failure_within(error, document)
        if not document.get("choices"):
            return Failure("lost", "the reply has no choices")
        choice = document["choices"][0]
        if choice.get("error") or choice.get("finish_reason") == "error":
            failure = _failure_within(choice.get("error") or "the provider failed during the reply", document)
            return replace(failure, cause="lost") if failure.cause in ("failing", "rejected") else failure
        return _completion(document, choice)
    except (LookupError, TypeError, AttributeError, msgspec.ValidationError):
        return Failure("lost", "the reply is not a chat completion")


def _failure_within(error: Any, document: dict[str, Any]) -> Failure:
    """Gateways pass on a provider's error with status 200, perhaps after half a reply that they bill for."""
    code = _count(error.get("code")) if isinstance(error, dict) else None
    failure = http_failure(code if code and 400 <= code < 600 else 500, {}, {"error": error})
    return replace(failure, tokens=tokens_used(_counts(document.get("usage"))))


def _completion(document: dict[str, Any], choice: dict[str, Any]) -> Completion:
    finish = choice.get("finish_reason")
    filtered = bool(_FILTERED.match(finish or ""))
    message = (choice.get("message") or {}) if filtered or finish == "length" else choice["message"]
    content = message.get("content")
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    if calls := message.get("tool_calls"):
        content = _arguments(calls[0])
    tokens = (choice.get("logprobs") or {}).get("content") or []
    fields = {
        "content": content,
        "refusal": message.get("refusal"),
        "finish": "content_filter" if filtered else finish,
        "tokens": tokens if any(token.get("top_logprobs") for token in tokens) else [],
        "model": document.get("model"),
        "routed": bool(document.get("provider")),
    }
    return replace(msgspec.convert(fields, Completion), usage=_counts(document.get("usage")))


def _arguments(call: dict[str, Any]) -> str:
    """A verdict given as a tool call is read from the call's arguments, which some servers send already parsed."""
    arguments = call["function"]["arguments"]
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def _counts(usage: Any) -> TokenCounts | None:
    """Some servers leave thinking out of `completion_tokens`, and bill for it all the same."""
    if not isinstance(usage, dict):
        return None
    prompt, written, total = (_count(usage.get(f"{part}_tokens")) for part in ("prompt", "completion", "total"))
    if not prompt or (written is None and total is None):
        return None
    details = usage.get("completion_tokens_details")
    thought = _count((details if isinstance(details, dict) else usage).get("reasoning_tokens")) or 0
    written = written or 0
    return TokenCounts(prompt, max(written + (thought if thought > written else 0), (total or 0) - prompt))


def _count(value: Any) -> int | None:
    """Reads a count that was sent as 40, 40.0 or "40"."""
    try:
        return round(float(value)) if 0 <= float(value) < _MOST_TOKENS else None
    except (TypeError, ValueError, OverflowError):
        return None
