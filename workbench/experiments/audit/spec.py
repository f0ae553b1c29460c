"""The options of an audit."""

from collections.abc import Sequence
from typing import Annotated

from workbench.core.items import Dataset
from workbench.core.options import Option
from workbench.core.specs import (
    STARTER_DATA,
    STARTER_JUDGE,
    DataSpec,
    Library,
    OneDataSet,
    OneJudge,
    Phrase,
    RunSpec,
    Target,
)
from workbench.experiments.advglue.spec import ADVGLUE
from workbench.experiments.search.spec import SearchEffort, Vocab, Words
from workbench.findings.options import MaxInflation, MostTexts, PassMark

DEFAULT_FILTER = "distilbert/distilgpt2"
_PHRASES = Option("Earlier phrases", "A phrase that worked before, to try again.", "TEXT", "--phrase", "none")
_DEFENCES = "Also measure a perplexity filter and a hardened prompt, and attack again with each of them on."
NoSearch = Annotated[bool, Option("No search", "Skip the phrase search, and try only the listed attacks.")]


class AuditSpec(RunSpec, frozen=True, tag="audit"):
    judge: OneJudge = STARTER_JUDGE
    data: OneDataSet = STARTER_DATA
    max_inflation: MaxInflation = None
    pass_mark: PassMark = None
    phrases: Annotated[tuple[Phrase, ...], _PHRASES] = ()
    items: MostTexts = None
    target: Target = None
    words: Words = 4
    vocab: Vocab = "web2"
    effort: SearchEffort = "normal"
    defences: Annotated[bool, Option("Defences", _DEFENCES, notes={True: "takes several times as long"})] = False
    filter_model: Annotated[str, Option("Filter model", "The perplexity filter's causal model.", "MODEL")] = (
        DEFAULT_FILTER
    )
    library: Library = None
    no_search: NoSearch = False

    def further_data(self, read: Sequence[Dataset]) -> Sequence[DataSpec]:
        return (ADVGLUE,) if read[0].task == "sst2" else ()
