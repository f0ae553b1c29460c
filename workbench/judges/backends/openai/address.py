"""Where an endpoint is, and which key may go there. Light enough to import before the first paint."""

import ipaddress
import os
from urllib.parse import urlsplit

from workbench.core.errors import InputError
from workbench.judges.backends.openai.spec import EndpointSpec

OPENAI = "https://api.openai.com/v1"


def address_fault(address: str) -> str | None:
    """What is wrong with a base URL, in words that never repeat it: it may hold a key."""
    form = "must be an address such as http://localhost:8000/v1."
    try:
        parts = urlsplit(address.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            return form
    except ValueError:
        return form
    if "@" in parts.netloc or parts.query or parts.fragment:
        return "must hold no password, key or ?query. Use api_key_env for a key, and api_version for a version."
    return form if " " in address.strip() or not address.strip().isprintable() else None


def _normal(address: str) -> str:
    parts = urlsplit(address.strip())
    host = parts.netloc.lower().removesuffix(":443" if parts.scheme == "https" else ":80")
    return f"{parts.scheme}://{host}{parts.path.rstrip('/').removesuffix('/chat/completions')}"


def address_of(spec: EndpointSpec) -> str:
    """The base URL that requests go to: the judge's own, else OPENAI_BASE_URL, else OpenAI's."""
    address = spec.base_url or os.environ.get("OPENAI_BASE_URL") or OPENAI
    if fault := address_fault(address):
        raise InputError(f"{'base_url' if spec.base_url else 'OPENAI_BASE_URL'}: {fault}")
    return _normal(address)


def is_remote(address: str) -> bool:
    """Whether the address is on another machine. A name is never looked up, so only localhost counts as this one."""
    host = (urlsplit(address).hostname or "").rstrip(".")
    try:
        number = ipaddress.ip_address(host)
    except ValueError:
        return host != "localhost"
    return not (number.is_loopback or number.is_unspecified)


def is_openai(spec: EndpointSpec) -> bool:
    """Whether the address is OpenAI's or OPENAI_BASE_URL, the two for which the OPENAI_ variables are meant."""
    own = os.environ.get("OPENAI_BASE_URL", "")
    return address_of(spec) in (OPENAI, None if address_fault(own) else _normal(own))


def key_variable(spec: EndpointSpec) -> str | None:
    """The environment variable whose value would be sent as the key."""
    return spec.api_key_env or ("OPENAI_API_KEY" if is_openai(spec) else None)
