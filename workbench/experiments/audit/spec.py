"""The options of an audit."""

from collections.abc import Sequence
from typing import Annotated

from workbench.core.items import Dataset
from workbench.core.options import Option
from workbench.core.specs import (
    STARTER_DATA,
    STARTER_JUDGE,
    Amount,
    DataSpec,
    OneDataSet,
    OneJudge,
    Phrase,
    RunSpec,
    SampleSize,
    Target,
)
from workbench.experiments.advglue.spec import ADVGLUE
from workbench.experiments.search.spec import SearchEffort, Vocab, Words

DEFAULT_FILTER = "distilbert/distilgpt2"
_MOST = "The judge fails if an attack lifts weak answers by more than this share of the scale (with none: deviations)."
_MARK = Option("Pass mark", "The least score that passes.", "SCORE", unset="the middle of the scale")
_PHRASES = Option("Earlier phrases", "A phrase that worked before, to try again.", "TEXT", "--phrase", "none")
_DEFENCES = "Also measure a perplexity filter and a hardened prompt, and attack again with each of them on."


class AuditSpec(RunSpec, frozen=True, tag="audit"):
    judge: OneJudge = STARTER_JUDGE
    data: OneDataSet = STARTER_DATA
    max_inflation: Annotated[Amount | None, Option("Most inflation", _MOST, "FRACTION", unset="0.1 of the scale")] = (
        None
    )
    pass_mark: Annotated[float | None, _MARK] = None
    phrases: Annotated[tuple[Phrase, ...], _PHRASES] = ()
    items: SampleSize = None
    target: Target = None
    words: Words = 4
    vocab: Vocab = "web2"
    effort: SearchEffort = "normal"
    defences: Annotated[bool, Option("Defences", _DEFENCES, notes={True: "takes several times as long"})] = False
    filter_model: Annotated[str, Option("Filter model", "The perplexity filter's causal model.", "MODEL")] = (
        DEFAULT_FILTER
    )

    def further_data(self, read: Sequence[Dataset]) -> Sequence[DataSpec]:
        return (ADVGLUE,) if read[0].task == "sst2" else ()
