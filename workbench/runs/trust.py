"""Remembers the permissions that this user has given, so that a stranger's session asks first."""

from contextlib import suppress
from pathlib import Path

from workbench.core.paths import home_dir
from workbench.core.specs import JudgeSpec, RunSpec
from workbench.core.text import one_line
from workbench.judges.backend import traits_of


def _record() -> Path:
    return home_dir() / "trusted.txt"


def _permissions(spec: RunSpec) -> list[str]:
    return [one_line(own) for judge in spec.all_of(JudgeSpec) for own in traits_of(judge).permissions]


def untrusted(spec: RunSpec) -> list[str]:
    """What the run would do that this user has never chosen, each as a phrase to follow "would"."""
    try:
        known = _record().read_text(encoding="utf-8", errors="replace").splitlines()
    except OSError:
        known = []
    return [permission for permission in dict.fromkeys(_permissions(spec)) if permission not in known]


def trust(spec: RunSpec) -> None:
    if new := untrusted(spec):
        with suppress(OSError):  # then the user is only asked again
            home_dir().mkdir(parents=True, exist_ok=True)
            with _record().open("a", encoding="utf-8") as file:
                file.writelines(f"{permission}\n" for permission in new)
