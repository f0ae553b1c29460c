"""Finds experiments, back ends and attacks through entry points. The built-in ones are in pyproject.toml."""

from dataclasses import dataclass
from functools import cache
from importlib.metadata import entry_points
from pkgutil import resolve_name
from typing import Any, Literal

from workbench.core.errors import InputError
from workbench.core.specs import RunSpec

problems: list[str] = []  # one sentence for each entry point that could not be loaded
_told: set[str] = set()


def untold_problems() -> list[str]:
    """Returns the problems that no earlier call has returned, so that each is told once."""
    untold = [problem for problem in problems if problem not in _told]
    _told.update(untold)
    return untold


def forget() -> None:
    """Makes the next look-up read the entry points again."""
    registered.cache_clear()
    problems.clear()
    _told.clear()


@cache
def registered(group: str, kind: type) -> dict[str, Any]:
    """Returns what the entry points of `workbench.GROUP` name, by name, with the built-in ones first.

    An entry point names one object of the type `kind`, or a list of them. A name is never taken twice.
    """
    found: dict[str, Any] = {}
    points = entry_points(group=f"workbench.{group}")
    for point in sorted(points, key=lambda point: not point.value.startswith("workbench.")):
        try:
            loaded = point.load()
            for one in loaded if isinstance(loaded, list | tuple) else [loaded]:
                if not isinstance(one, kind):
                    raise TypeError(f"it is not an instance of {kind.__name__}")
                if found.setdefault(name := getattr(one, "name"), one) is not one:  # noqa: B009
                    raise ValueError(f"the name {name} is taken")
        except (Exception, SystemExit) as error:
            problems.append(f"The plug-in {point.value} was left out: {type(error).__name__}: {error}.")
    return found


@dataclass(frozen=True)
class Tab:
    """An experiment's place in the app."""

    title: str
    about: str
    order: int = 1_000  # the app's own tabs are Setup (0), Playground (80) and Sessions (100)
    start_key: str = ""  # starts it from Setup
    invitation: str = ""  # what Setup says that this key does, as in "audit the judge"
    phrase_key: str = ""  # sends it a phrase from another tab
    step_key: str = ""  # starts it from a tab of findings
    under: str = ""  # the title of the tab of which it is a further step, in place of a tab of its own
    question: str = ""  # the one that the tab answers, shown below the tabs


@dataclass(frozen=True)
class Output:
    """A flag that names a file, to which one of the presenter's documents is written when the run ends."""

    document: str
    flags: tuple[str, ...]  # the last gives the name of the API's argument
    help: str
    is_main: bool = False  # it is what the run is for, so a run that was not given the flag says how to get it

    @property
    def name(self) -> str:
        return self.flags[-1].lstrip("-")


CI_OUTPUTS = (
    Output("junit", ("--junit",), "Also write the result as JUnit XML."),
    Output("markdown", ("--markdown",), "Also write a summary in Markdown, for a pull request."),
)


@dataclass(frozen=True)
class Experiment:
    """A kind of run. A part may be given as `module:name`, relative to the spec's package, to load on first use."""

    name: str
    description: str
    spec: type[RunSpec]
    result: Any  # a subclass of Result
    run: Any = ".run:run"  # a function of the spec and a RunContext, which shows its result there
    presenter: Any = ".presenter:PRESENTER"  # a Presenter
    pane: Any = None  # a subclass of RunPane, where the summary's words and tables will not do
    tab: Tab | None = None
    outputs: tuple[Output, ...] = ()

    def __post_init__(self) -> None:
        if self.spec().kind != self.name:  # this also refuses a spec with a field that has no default
            raise ValueError(f"the tag of {self.spec.__name__} must be {self.name!r}")

    @property
    def package(self) -> str:
        return self.spec.__module__.rpartition(".")[0]

    def load(self, part: Literal["result", "run", "presenter", "pane"]) -> Any:
        value = getattr(self, part)
        if not isinstance(value, str):
            return value
        try:
            return resolve_name(self.package * value.startswith(".") + value)
        except (ImportError, AttributeError) as error:
            raise InputError(f"The {part} of {self.name} cannot be loaded: {type(error).__name__}: {error}.") from error

    @property
    def shown_in(self) -> Tab:
        return self.tab or Tab(self.name.capitalize(), self.description)


def experiments() -> list[Experiment]:
    return sorted(registered("experiments", Experiment).values(), key=lambda experiment: experiment.shown_in.order)


def experiment(name: str) -> Experiment:
    found: Experiment | None = registered("experiments", Experiment).get(name)
    if found is None:
        raise InputError(f"A run of the kind {name!r} needs a plug-in or a newer version of the workbench.")
    return found
