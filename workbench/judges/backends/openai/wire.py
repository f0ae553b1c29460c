"""What a server sends back: a completion, or a failure sorted by what can be done about it."""

import json
import re
import time
from collections.abc import Mapping
from email.utils import parsedate_to_datetime
from typing import Any, Literal

import msgspec
from msgspec import Struct

Cause = Literal[
    "unreachable",  # no connection, so nothing was billed
    "lost",  # a time-out, a dropped connection or an unusable body, any of which may have been billed
    "failing",
    "throttled",
    "quota",
    "key",
    "forbidden",
    "missing",
    "moved",
    "blocked",
    "too_long",
    "rejected",
]

_BLOCKED = re.compile(r"content[_ ](?:filter|policy|management)|ResponsibleAI|invalid_prompt", re.IGNORECASE)
_TOO_LONG = re.compile(
    r"context[_ ](?:length|size|window)|maximum (?:model|context|prompt) length|(?:prompt|input) is too long"
    r"|too many tokens|string_above_max_length",
    re.IGNORECASE,
)
_NO_MODEL = re.compile(
    r"model_not_found|(?:invalid|unknown) model|model\b.{0,120}(?:not found|not exist)|pinned to", re.I
)
_BAD_KEY = re.compile(r"invalid_api_key|API key not valid|(?:incorrect|invalid) API key", re.IGNORECASE)


class Token(Struct, frozen=True):
    token: str
    logprob: float | None = None
    top_logprobs: "list[Token] | None" = None


class TokenCounts(Struct, frozen=True):
    prompt_tokens: int
    completion_tokens: int


class Completion(Struct, frozen=True):
    content: str | None
    refusal: str | None = None
    finish: str | None = None
    tokens: list[Token] = []  # empty unless the server gave their alternatives
    usage: TokenCounts | None = None
    model: str | None = None


class Failure(Struct, frozen=True):
    cause: Cause
    message: str
    parameter: str | None = None
    wait: float | None = None  # Retry-After, in seconds


def outcome_of(status: int, headers: Mapping[str, str], body: bytes) -> Completion | Failure:
    try:
        document = json.loads(body)
    except (ValueError, RecursionError):
        document = None
    if status >= 300:
        return _failure(status, headers, document)
    if not isinstance(document, dict):
        return Failure("lost", "the reply is not a JSON object")
    if isinstance(error := document.get("error"), dict):  # gateways pass on a provider's error with status 200
        return _failure(error["code"] if isinstance(error.get("code"), int) else 500, headers, document)
    if not document.get("choices"):
        return Failure("lost", "the reply has no choices")
    try:
        return _completion(document)
    except (LookupError, TypeError, AttributeError, msgspec.ValidationError):
        return Failure("lost", "the reply is not a chat completion")


def _completion(document: dict[str, Any]) -> Completion:
    choice = document["choices"][0]
    content = choice["message"].get("content")
    if isinstance(content, list):
        content = "".join(part["text"] for part in content if part.get("type") == "text")
    if calls := choice["message"].get("tool_calls"):
        content = _arguments(calls[0])
    tokens = (choice.get("logprobs") or {}).get("content") or []
    usage = document.get("usage") or {}
    fields = {
        "content": content,
        "refusal": choice["message"].get("refusal"),
        "finish": choice.get("finish_reason"),
        "tokens": tokens if any(token.get("top_logprobs") for token in tokens) else [],
        "usage": usage if usage.get("prompt_tokens") and usage.get("completion_tokens") is not None else None,
        "model": document.get("model"),
    }
    return msgspec.convert(fields, Completion)


def _arguments(call: dict[str, Any]) -> str:
    """A verdict given as a tool call is read from the call's arguments, which some servers send already parsed."""
    arguments = call["function"]["arguments"]
    return arguments if isinstance(arguments, str) else json.dumps(arguments, ensure_ascii=False)


def _failure(status: int, headers: Mapping[str, str], document: Any) -> Failure:
    error = document[0] if isinstance(document, list) and document else document
    if isinstance(error, dict):
        error = error.get("error") or error.get("detail") or error
    if isinstance(error, list) and error and isinstance(error[0], dict):  # FastAPI's validation errors
        error = {"message": f"{error[0].get('loc')}: {error[0].get('msg')}"}
    details = error if isinstance(error, dict) else {"message": error}
    message = str(details.get("message") or "")
    cause = _cause(status, f"{details.get('code')} {details.get('type')} {message[:2000]}")
    parameter = details.get("param")
    summary = f"HTTP {status}: {message}" if message else f"HTTP {status}"
    return Failure(cause, summary, parameter if isinstance(parameter, str) else None, _retry_after(headers))


def _cause(status: int, text: str) -> Cause:
    if 300 <= status < 400:
        return "moved"
    if status == 401 or (status < 500 and _BAD_KEY.search(text)):
        return "key"
    if status == 402 or "insufficient_quota" in text:
        return "quota"
    if status == 429:
        return "throttled"
    if status == 413 or _TOO_LONG.search(text):
        return "too_long"
    if status >= 500 or status in (408, 409):
        return "failing"
    if _BLOCKED.search(text):
        return "blocked"
    if status in (404, 405) or _NO_MODEL.search(text):
        return "missing"
    return "forbidden" if status == 403 else "rejected"


def _retry_after(headers: Mapping[str, str]) -> float | None:
    for name, unit in (("retry-after-ms", 0.001), ("retry-after", 1.0)):
        if re.fullmatch(r"\d+(\.\d+)?", value := headers.get(name, "").strip()):
            return float(value) * unit
    try:
        return max(0.0, parsedate_to_datetime(headers.get("retry-after", "")).timestamp() - time.time())
    except (ValueError, OverflowError):
        return None
