"""The keys of a judge file that only an HTTP service has."""

from typing import Annotated, Any
from urllib.parse import urlsplit

from workbench.core.options import Option
from workbench.core.specs import JudgeSpec

_URL = Option("Base URL", "The address that takes the request, such as http://localhost:8000/grade.", "URL")
_KEY = Option("Key variable", "The name of the environment variable that holds its key.", "NAME", unset="none")


class ServiceSpec(JudgeSpec, frozen=True):
    base_url: Annotated[str | None, _URL] = None
    api_key_env: Annotated[str | None, _KEY] = None  # sent as a bearer token
    headers_env: dict[str, str] = {}  # for each header, the environment variable that holds its value
    request: dict[str, Any] = {}  # the JSON body, with placeholders in its strings
    reason_field: str | None = None
    revision: str | None = None  # changing it asks for every verdict again

    @property
    def short_name(self) -> str:
        parts = urlsplit(self.base_url or "")
        return self.name or parts.path.strip("/").rpartition("/")[2] or parts.hostname or self.model
