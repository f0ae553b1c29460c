"""Orders the app's tabs as the work goes. Further steps of a tab share its place in the bar."""

from workbench.core.registry import Tab, experiment, experiments

# Each is the class NamePane of the module panes.name.
OWN_TABS = {
    tab.title: tab
    for tab in (
        Tab("Setup", "", 0, question="Which judge is tested, and on which data?"),
        Tab("Playground", "", 80, question="What does the judge say when you change a text by hand?"),
        Tab("Sessions", "", 100, question="What has been run so far?"),
    )
}
EXPERIMENTS = {experiment.shown_in.title: experiment for experiment in experiments()}
_ALL = {title: experiment.shown_in for title, experiment in EXPERIMENTS.items()} | OWN_TABS
PANES = sorted(_ALL, key=lambda title: _ALL[title].order)
TABS = [title for title in PANES if _ALL[title].under not in _ALL]
QUESTIONS = {title: tab.question or tab.about for title, tab in _ALL.items()}


def in_bar(title: str) -> str:
    """Returns the tab under which a pane is found."""
    return title if title in TABS else _ALL[title].under


def steps_of(title: str) -> list[str]:
    """Returns the panes that share a tab with this one, in their order."""
    return [other for other in PANES if in_bar(other) == in_bar(title)]


def pane_of(slot: str) -> str:
    return experiment(slot.partition(" ")[0]).shown_in.title
