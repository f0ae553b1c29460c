"""From what a person names to the specs of a run. The command line and the Python API share this."""

from collections.abc import Mapping, Sequence
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from workbench.core.errors import InputError
from workbench.core.specs import JudgeSpec
from workbench.judges.endpoint.address import is_endpoint
from workbench.judges.files import judge_from, validate
from workbench.judges.kinds import kind_of_model
from workbench.judges.prompts import implied_mode

T = TypeVar("T")

_FOR_ENDPOINTS = ("base_url", "api_key_env", "concurrency", "timeout")
_FOR_LOCAL_MODELS = ("device", "dtype", "revision", "trust_remote_code", "label_map")


def checked(value: T) -> T:
    """Structs check their fields only when decoded."""
    try:
        return msgspec.json.decode(msgspec.json.encode(value), type=type(value))
    except (msgspec.MsgspecError, TypeError, UnicodeError) as error:
        raise InputError(f"That cannot be run: {str(error).replace('`$.', '`')}.") from None


def judges_named(names: Sequence[str | JudgeSpec], settings: Mapping[str, Any]) -> tuple[JudgeSpec, ...]:
    """Settings that are not None override each judge's own. In a mixed list each goes to the judges that it suits."""
    specs = [judge_from(name) if isinstance(name, str) else name for name in names]
    mixed = len(set(map(is_endpoint, specs))) > 1
    judges = []
    for spec in specs:
        foreign = (_FOR_LOCAL_MODELS if is_endpoint(spec) else _FOR_ENDPOINTS) if mixed else ()
        own = {key: value for key, value in settings.items() if value is not None and key not in foreign}
        if spec.mode and own.get("mode", spec.mode) != spec.mode:
            spec = replace(spec, labels=())  # they belong to the mode that is overridden
        validate(judge := checked(replace(spec, **own)))
        judges.append(judge)
    return tuple(judges)


def default_data(judge: JudgeSpec) -> str:
    return "starter-reviews" if implied_mode(judge, kind_of_model(judge)) == "label" else "starter"
