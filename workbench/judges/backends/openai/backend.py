"""The back end for `openai:MODEL`."""

import re

from workbench.core.errors import InputError
from workbench.judges.backend import Backend, JudgeContext, Traits
from workbench.judges.backends.openai.address import address_fault, address_of, is_remote, key_variable
from workbench.judges.backends.openai.spec import EndpointSpec
from workbench.judges.base import LoadedJudge
from workbench.judges.keys import check_table
from workbench.judges.prompts import TERSE_REPLY


class EndpointBackend(Backend[EndpointSpec]):
    scheme, settings, description = "openai", EndpointSpec, "an endpoint (openai:MODEL)"
    questions = ("base_url", "api_key_env")

    def traits(self, spec: EndpointSpec) -> Traits:
        address, key = address_of(spec), key_variable(spec)
        sending = f"send its texts{f' and the key in ${key}' if key else ''} to {address}"
        return Traits(billed=is_remote(address), deterministic=False, permissions=(sending,), hosted=True)

    def check(self, spec: EndpointSpec) -> None:
        check_table(spec, "response_format")
        # Neither message repeats the value, which may be a key.
        if spec.base_url is not None and (fault := address_fault(spec.base_url)):
            raise InputError(f"base_url: {fault}")
        name = spec.api_key_env
        if name is not None and (not re.fullmatch(r"[A-Za-z_]\w{0,63}", name, re.ASCII) or _looks_random(name)):
            raise InputError(
                "api_key_env: must be the name of an environment variable, such as JUDGE_API_KEY, not the key."
            )

    def open(self, spec: EndpointSpec, context: JudgeContext) -> LoadedJudge:
        from workbench.judges.backends.openai.judge import EndpointJudge

        terse = {"reply_tokens": TERSE_REPLY} if context.built_in_prompt else {}
        return EndpointJudge(spec, context.meter, context.memo, **terse)


def _looks_random(name: str) -> bool:
    return any(len(part) >= 20 and not (part.isalpha() and part.isupper()) for part in name.split("_"))


BACKEND = EndpointBackend()
