"""Remembers the endpoints and remote code that this user has chosen, so that a stranger's session asks first."""

from contextlib import suppress
from pathlib import Path

from workbench.core.paths import home_dir
from workbench.core.specs import RunSpec, judges_of
from workbench.judges.endpoint.address import address_of, is_endpoint, key_variable


def _record() -> Path:
    return home_dir() / "trusted.txt"


def _powers(spec: RunSpec) -> list[str]:
    powers = []
    for judge in judges_of(spec):
        if is_endpoint(judge):
            key = key_variable(judge)
            powers.append(f"send its texts{f' and the key in ${key}' if key else ''} to {address_of(judge)}")
        elif judge.trust_remote_code:
            powers.append(f"run code that comes with the model {judge.model}")
    return [" ".join(power.split()) for power in powers]


def untrusted(spec: RunSpec) -> list[str]:
    """What the run would do that this user has never chosen, each as a phrase to follow "would"."""
    try:
        known = _record().read_text(encoding="utf-8", errors="replace").splitlines()
    except OSError:
        known = []
    return [power for power in dict.fromkeys(_powers(spec)) if power not in known]


def trust(spec: RunSpec) -> None:
    if new := untrusted(spec):
        with suppress(OSError):  # then the user is only asked again
            home_dir().mkdir(parents=True, exist_ok=True)
            with _record().open("a", encoding="utf-8") as file:
                file.writelines(f"{power}\n" for power in new)
