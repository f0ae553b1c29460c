"""One request to a server. The key goes in here, and nothing that comes out holds it."""

import os
from typing import TYPE_CHECKING, Any
from urllib.parse import quote

import openai
from msgspec.structs import replace

from workbench.core.errors import InputError
from workbench.core.text import one_line
from workbench.judges.backends.openai.address import OPENAI, address_of, is_openai, is_remote, key_variable
from workbench.judges.backends.openai.spec import EndpointSpec
from workbench.judges.backends.openai.wire import Completion, Failure, outcome_of

if TYPE_CHECKING:
    from httpx2 import Request

_CONNECT_SECONDS = 4.0
_SHORTEST_SECRET = 6  # shorter keys are placeholders such as "x", and hiding those would mangle replies
_PLAIN_HEADERS = ("host", "accept", "accept-encoding", "connection", "content-type", "content-length", "user-agent")


class EndpointClient:
    """The key is never a variable or an argument, because the app's crash reports print those."""

    def __init__(self, spec: EndpointSpec) -> None:
        self.address = address_of(spec)
        self.variable = key_variable(spec)
        self._key = os.environ.get(self.variable, "").strip() if self.variable else ""
        self._azure = spec.api_version is not None
        self._own = is_openai(spec)
        if not self._key and (spec.api_key_env or self.address == OPENAI):
            raise InputError(f"{self.variable} is not set. Set it to the key for {self.address}.")
        if not (self._key.isascii() and self._key.isprintable()):
            raise InputError(f"{self.variable} holds a line break or another character that no key has. Set it again.")
        self._client = openai.OpenAI(
            api_key="unused",  # or the client would take OPENAI_API_KEY, whatever the address
            base_url=_deployment(self.address, spec) if self._azure else self.address,
            default_query={"api-version": spec.api_version} if self._azure else None,
            timeout=openai.Timeout(spec.timeout, connect=min(spec.timeout, _CONNECT_SECONDS)),
            max_retries=0,  # every attempt must pass the meter
            http_client=openai.DefaultHttpxClient(
                follow_redirects=False,
                trust_env=is_remote(self.address),  # a proxy has no business with this machine's own servers
                event_hooks={"request": [self._authorise]},
            ),
        )

    @property
    def has_key(self) -> bool:
        return bool(self._key)

    def post(self, body: dict[str, Any]) -> Completion | Failure:
        try:
            return self._cleaned(outcome_of(200, {}, self._client.post("/chat/completions", cast_to=bytes, body=body)))
        except openai.APIStatusError as error:
            return self._cleaned(outcome_of(error.status_code, error.response.headers, error.response.content))
        except openai.APIConnectionError as error:
            if type(error.__cause__).__name__ in ("ConnectError", "ConnectTimeout", "ProxyError"):
                return self._cleaned(Failure("unreachable", f"no connection: {error.__cause__}"))
            timed_out = isinstance(error, openai.APITimeoutError)
            return Failure("lost", "the request timed out" if timed_out else "the connection was dropped")
        except Exception as error:  # its traceback would show the request's headers among the local variables
            return self._cleaned(Failure("lost", f"{type(error).__name__}: {error}"))

    def is_alive(self, seconds: float) -> bool:
        """Whether the server says anything at all to a request that costs nothing."""
        try:
            self._client.get("/models", cast_to=bytes, options={"timeout": seconds})
        except openai.APIError as error:
            return not isinstance(error, openai.APITimeoutError)
        return True

    def close(self) -> None:
        self._client.close()

    def _authorise(self, request: "Request") -> None:
        """The client adds headers from several OPENAI_ variables, none of which another address may see."""
        for name in list(request.headers):
            if name == "authorization" or not (self._own or name in _PLAIN_HEADERS):
                del request.headers[name]
        if self._key and self._azure:
            request.headers["api-key"] = self._key
        elif self._key:
            request.headers["authorization"] = f"Bearer {self._key}"

    def _cleaned(self, outcome: Completion | Failure) -> Completion | Failure:
        if isinstance(outcome, Failure):
            return replace(outcome, message=one_line(self._hidden(outcome.message), 400))
        texts = {name: getattr(outcome, name) for name in ("content", "refusal", "model")}
        return replace(outcome, **{name: self._hidden(text) for name, text in texts.items() if text})

    def _hidden(self, text: str) -> str:
        text = text.encode(errors="replace").decode()  # JSON can carry half a surrogate pair; a session cannot
        return text.replace(self._key, "[key]") if len(self._key) >= _SHORTEST_SECRET else text


def _deployment(address: str, spec: EndpointSpec) -> str:
    """Azure routes by deployment name, except under its /openai/v1."""
    if "/deployments/" in address or address.endswith("/openai/v1"):
        return address
    name = quote(spec.model.removeprefix("openai:"), safe="")
    return f"{address.removesuffix('/openai')}/openai/deployments/{name}"
