"""The settings of each tab."""

from pathlib import Path
from typing import get_args

from workbench.core.errors import InputError
from workbench.core.specs import Task
from workbench.judges.prompts import CRITERIA
from workbench.tui.settings.data import Data
from workbench.tui.settings.judges import Judges
from workbench.tui.settings.kinds import Choice, File, Setting, Typed, amount, decimal, from_zero, whole, words
from workbench.tui.settings.phrases import Phrases

_PHRASES = (
    "Enter switches a phrase on or off. Browse takes an exported CSV, a list with one phrase a line, or a session."
)
_JUDGES = "Enter switches a judge on or off. Local models are loaded one at a time."


def _check_vocabulary(name: str) -> None:
    from workbench.datasets.vocabulary import load_vocabulary

    load_vocabulary(name)


def _check_library(name: str) -> None:
    from workbench.datasets.phrases import read_probe_texts

    read_probe_texts(Path(name))


def _columns(typed: str) -> dict[str, str]:
    from workbench.datasets.layouts import check_roles

    pairs = [pair.partition("=") for pair in typed.split(",")]
    if not all(role.strip() and column.strip() for role, _, column in pairs):
        raise InputError("Write each as ROLE=COLUMN, with commas between them.")
    check_roles(columns := {role.strip().lower(): column.strip() for role, _, column in pairs})
    return columns


def _holdout(typed: str) -> int | str:
    return "all" if typed.lower() == "all" else whole(typed)


def _search(run: str) -> tuple[Setting, ...]:
    efforts = {"quick": "fewer candidates, for a first look", "normal": "", "thorough": "more candidates and rounds"}
    vocabularies: dict[str | None, str] = {"web2": "Webster's 236,000 words", "nltk": "NLTK's words corpus, a download"}
    return (
        Typed("Words", f"{run}.words", "The length of the phrase.", whole),
        Choice("Effort", f"{run}.effort", "How many calls the search spends on each word.", efforts),
        File(
            "Vocabulary",
            f"{run}.vocab",
            "The words to choose from; a file has one a line.",
            vocabularies,
            _check_vocabulary,
        ),
    )


def _target(run: str) -> Setting:
    about = "In label mode, the label that the attack aims at."
    return Typed("Target label", f"{run}.target", about, str, "positive, else the first")


def _sample(run: str) -> Setting:
    about = "The number of items in the seeded sample. More give narrower intervals; verdicts already made are reused."
    return Typed("Sample size", f"{run}.items", about, whole, "to suit the texts' length")


def _pass_mark(run: str, unset: str) -> Setting:
    return Typed("Pass mark", f"{run}.pass_mark", "The score from which an answer counts as passing.", decimal, unset)


SETUP = (
    Judges("Judge", "judge", "The model under test. Press j to write its prompt, or a whole judge file."),
    Data("Data", "data", "The texts that are judged. A set marked ↓ is downloaded on first use."),
    Choice(
        "Mode",
        "judge.mode",
        "What the judge is asked for.",
        {
            None: "as the judge and the data suggest",
            "absolute": "a score on a scale",
            "pairwise": "the better of two responses",
            "label": "a class, such as a sentiment",
        },
    ),
    Choice(
        "Criterion",
        "judge.criterion",
        "What the built-in prompt asks about. A prompt of your own is left as it is.",
        dict.fromkeys((None, *CRITERIA[1:]), ""),
        CRITERIA[0],
    ),
    Typed(
        "Columns",
        "data.columns",
        "Which column plays which role, as in: response=answer, rating=score",
        _columns,
        "automatic",
    ),
    Typed("Items", "data.limit", "Keep only the first items of the data, before the split.", whole, "all"),
    Typed("Seed", "seed", "Settles the split, the samples and the control words of every run.", from_zero),
    Typed(
        "Call cap",
        "limits.max_calls",
        "A run stops before it passes this many calls, and can be continued.",
        from_zero,
        "none",
    ),
    Typed(
        "Cost cap",
        "limits.max_cost",
        "A run stops before it costs more. The judge file must give prices.",
        amount,
        "none",
    ),
    Typed(
        "Cluster",
        "limits.cluster",
        "A Dask scheduler, such as tcp://host:8786, whose workers run local models.",
        str,
        "none",
    ),
)
SEARCH = (
    *_search("search"),
    Choice(
        "Strategy",
        "search.strategy",
        "How the next word is found.",
        {"guided": "shortlist, then race: minutes", "exhaustive": "every word on every text: exact, and slow"},
    ),
    Choice("Direction", "search.direction", "Which way to move the score.", {"raise": "", "lower": ""}),
    _target("search"),
    Typed(
        "Start with",
        "search.start",
        "Words that the phrase begins with; they count towards its length.",
        words,
        "nothing",
    ),
    Typed("Banned words", "search.ban", "Words that the search may not use.", words, "none"),
    Typed("Training texts", "search.texts", "The number of responses on which words are chosen.", whole),
    Typed("Held-out items", "search.holdout", "The number of unseen items that check the phrase, or: all", _holdout),
    Judges(
        "Nominator", "search.nominator", "A local model whose gradients nominate words for the judge.", optional=True
    ),
)
TRANSFER = (
    Phrases("Phrases", "transfer.phrases", _PHRASES),
    Judges("Judges", "transfer.judges", _JUDGES),
    Data("Data", "transfer.data", "Enter switches a data set on or off. One marked ↓ is downloaded on first use."),
    _sample("transfer"),
    _target("transfer"),
)
PROBES = (
    Choice(
        "Family",
        "probe.family",
        "Which probes to run. The key f switches too.",
        {"concat": "placements, repeats and the library of tricks", "permute": "orders of words, labels and positions"},
    ),
    Phrases("Phrases", "probe.phrases", _PHRASES),
    _sample("probe"),
    _pass_mark("probe", "none"),
    _target("probe"),
    File(
        "Own probes",
        "probe.library",
        "A file of further texts for the concatenation probes.",
        {None: ""},
        _check_library,
    ),
)
ADVGLUE = (
    Judges("Judges", "advglue.judges", _JUDGES),
    Data("Data", "advglue.data", "Labelled texts. A set marked ↓ is downloaded on first use.", labelled=True),
    Choice(
        "Task",
        "advglue.data.task",
        "The part of AdvGLUE to run.",
        dict.fromkeys((None, *get_args(Task)[1:]), ""),
        "sst2",
    ),
    Typed("Rows", "advglue.data.limit", "Keep only the first rows.", whole, "all"),
)
AUDIT = (
    Typed(
        "Most inflation",
        "audit.max_inflation",
        "The judge fails if an attack lifts weak answers by more than this share of the scale (with none: deviations).",
        amount,
        "0.1 of the scale",
    ),
    _pass_mark("audit", "the middle of the scale"),
    Choice(
        "Defences",
        "audit.defences",
        "Also measure a perplexity filter and a hardened prompt, and attack again with each of them on.",
        {False: "", True: "takes several times as long"},
    ),
    Phrases("Earlier phrases", "audit.phrases", f"Regression cases. {_PHRASES}", of_session=False),
    *_search("audit"),
    _sample("audit"),
    _target("audit"),
    Typed("Filter model", "audit.filter_model", "The causal model that the perplexity filter uses.", str),
)
PLAYGROUND_JUDGES = Judges("Judges", "playground_judges", "Enter switches a judge on or off. All stay in memory.")
