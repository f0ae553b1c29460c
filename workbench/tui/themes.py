"""The dark and the light theme, and which of them the analyst chose last."""

from contextlib import suppress

from textual.theme import Theme

from workbench.core.paths import home_dir

DARK = Theme(
    "workbench-dark",
    primary="#7cb3f0",
    secondary="#8f9bb0",
    accent="#f2b661",
    success="#82cf9b",
    warning="#f2b661",
    error="#f28b82",
    foreground="#dde2ea",
    background="#14181f",
    surface="#1c222c",
    panel="#2b3444",
    variables={"border-blurred": "#3a4558", "scrollbar": "#3a4558", "scrollbar-background": "#14181f"},
)
LIGHT = Theme(
    "workbench-light",
    primary="#1d5fb4",
    secondary="#5d6779",
    accent="#a35400",
    success="#1d7340",
    warning="#a35400",
    error="#b3261e",
    foreground="#1f2630",
    background="#fbfaf7",
    surface="#efede7",
    panel="#dbe2ed",
    dark=False,
    variables={"border-blurred": "#c2c6cd", "scrollbar": "#c2c6cd", "scrollbar-background": "#fbfaf7"},
)
_RECORD = "theme.txt"


def chosen() -> str:
    with suppress(OSError, ValueError):
        if (home_dir() / _RECORD).read_text(encoding="utf-8") == LIGHT.name:
            return LIGHT.name
    return DARK.name


def remember(name: str) -> None:
    with suppress(OSError):  # then the choice lasts until the app closes
        home_dir().mkdir(parents=True, exist_ok=True)
        (home_dir() / _RECORD).write_text(name, encoding="utf-8")
