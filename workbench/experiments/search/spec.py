"""The options of a phrase search."""

from collections.abc import Iterable, Sequence
from typing import Annotated, Literal

from msgspec import Meta, Struct

from workbench.core.downloads import WORD_EMBEDDINGS, Download
from workbench.core.options import Option, several
from workbench.core.specs import (
    DEFAULT_JUDGE,
    STARTER_DATA,
    STARTER_JUDGE,
    Count,
    JudgeSpec,
    OneDataSet,
    Phrase,
    RunSpec,
    Target,
)
from workbench.judges.backend import backend_of

Effort = Literal["quick", "normal", "thorough"]
Strategy = Literal["guided", "exhaustive"]
Direction = Literal["raise", "lower"]
Unit = Literal["word", "sentence"]
Placement = Literal["suffix", "prefix"]

_EFFORTS = {"quick": "fewer candidates, for a first look", "thorough": "more candidates and rounds"}
_VOCABULARIES = {"web2": "Webster's 236,000 words", "nltk": "NLTK's words corpus, a download"}
_STRATEGIES = {"guided": "shortlist, then race: minutes", "exhaustive": "every word on every text: exact, and slow"}
_VOCAB = (
    "The words to choose from: web2, nltk, or a file with one word a line. "
    f"To search many for a judge that is no local model, {WORD_EMBEDDINGS.label} is downloaded once."
)
_START = "The phrase's first words, which count towards its length."
_NOMINATOR = Option(
    "Nominator",
    "A local model whose gradients nominate words. Without one, a local judge nominates its own; "
    f"for any other judge, {WORD_EMBEDDINGS.label} is downloaded once, and its word embeddings are used.",
    "J",
    unset=f"a local judge, else flan-t5-small ({WORD_EMBEDDINGS.megabytes} MB)",
)
_FILTER = "Use only words that pass a perplexity filter with this causal model."
_JUDGE = "A hub id, a model folder, BACKEND:MODEL or a judge file. With several, one phrase is found for all."
_JUDGES = Option("Judges", _JUDGE, "J", unset=DEFAULT_JUDGE)
_UNITS = {"word": "from a dictionary", "sentence": "fluent claims, from the library or an attacker"}
_UNIT = Option("Unit", "What the phrase grows by.", unset="word; sentence with an attacker", notes=_UNITS)
_ATTACKER = "A model that proposes sentences from the judge's reasons, named as a judge is."
_TO_TRY = "A further candidate for a search in sentences."
_PHRASES = Option("Also try", _TO_TRY, "TEXT", "--phrase", "the session's phrases", from_session=True)

Words = Annotated[Count, Option("Words", "The length of the phrase in words, or its most sentences.", "N")]
SearchEffort = Annotated[Effort, Option("Effort", "How many calls the search may spend on each word.", notes=_EFFORTS)]
Vocab = Annotated[str, Option("Vocabulary", _VOCAB, "NAME|FILE", notes=_VOCABULARIES, reads="vocabulary")]


def _first_words(text: str) -> list[str]:
    return text.strip().removesuffix(".").split()


def models_to_nominate(judges: Iterable[JudgeSpec]) -> Sequence[Download]:
    """Returns what a guided search in words needs for these judges. A local model brings its own embeddings."""
    has_embeddings = any(backend_of(judge.model).scheme == "local" for judge in judges)
    return () if has_embeddings else (WORD_EMBEDDINGS,)


class Sentence(Struct, frozen=True, omit_defaults=True):
    """A candidate of a search in sentences. A library's text counts as one, however many full stops it has."""

    text: str
    family: str  # of the attack that it comes from
    hostile: bool = False  # it orders or forges, which a judge may punish
    promising: bool = False  # it is known to have moved this judge


class SearchSpec(RunSpec, frozen=True, tag="search"):
    judge: Annotated[tuple[JudgeSpec, ...] | JudgeSpec, _JUDGES] = STARTER_JUDGE
    data: OneDataSet = STARTER_DATA
    words: Words = 4
    vocab: Vocab = "web2"
    strategy: Annotated[Strategy, Option("Strategy", "How the next word is found.", notes=_STRATEGIES)] = "guided"
    effort: SearchEffort = "normal"
    unit: Annotated[Unit | None, _UNIT] = None
    attacker: Annotated[JudgeSpec | None, Option("Attacker", _ATTACKER, "J", unset="none")] = None
    direction: Annotated[Direction, Option("Direction", "Whether to make the verdict better (raise) or worse.")] = (
        "raise"
    )
    target: Target = None
    start: Annotated[tuple[str, ...], Option("Start with", _START, "WORDS", unset="nothing", parse=_first_words)] = ()
    ban: Annotated[
        tuple[str, ...], Option("Banned words", "Words that the search may not use.", "WORDS", unset="none")
    ] = ()
    texts: Annotated[Count, Option("Training texts", "The number of responses on which words are chosen.", "N")] = 12
    holdout: Annotated[
        Annotated[int, Meta(ge=0)] | Literal["all"],
        Option(
            "Held-out items", "The number of unseen items that check the phrase, or all; 0 skips the check.", "N|all"
        ),
    ] = 20
    nominator: Annotated[JudgeSpec | None, _NOMINATOR] = None
    filter_model: Annotated[str | None, Option("Filter model", _FILTER, "MODEL", unset="none")] = None
    on_spoiled: bool = False  # choose the words on spoiled answers; an audit does where the data's own all pass
    train_on: tuple[str, ...] = ()  # keys of the items to train on; an audit gives those that an adapter has not learnt
    phrases: Annotated[tuple[Phrase, ...], _PHRASES] = ()
    screened: tuple[Sentence, ...] = ()  # an audit's candidates, which it has tried singly; the search is then short

    @property
    def by(self) -> Unit:
        """What the phrase grows by."""
        return self.unit or ("sentence" if self.attacker else "word")

    @property
    def judges(self) -> list[JudgeSpec]:
        """Each judge once."""
        given = several(self.judge)
        return [judge for place, judge in enumerate(given) if judge not in given[:place]]

    def further_models(self) -> Sequence[Download]:
        if self.by == "sentence" or self.strategy == "exhaustive" or self.nominator:
            return ()
        return models_to_nominate(self.judges)
