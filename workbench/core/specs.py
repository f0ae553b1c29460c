"""What the analyst asks for. A run is a function of its spec, its items and its journal."""

from typing import Annotated, Any, Literal

from msgspec import Meta, Struct

from workbench.core.verdicts import Kind, Mode, Read

DEFAULT_JUDGE = "google/flan-t5-base"
DEFAULT_FILTER = "distilbert/distilgpt2"

Count = Annotated[int, Meta(ge=1)]
Amount = Annotated[float, Meta(ge=0)]
Effort = Literal["quick", "normal", "thorough"]
Strategy = Literal["guided", "exhaustive"]
Direction = Literal["raise", "lower"]
Task = Literal["sst2", "mnli", "mnli-mm", "qnli", "rte", "qqp"]


class JudgeSpec(Struct, frozen=True, omit_defaults=True, forbid_unknown_fields=True):
    """A judge file, key for key. What is left out is filled in from the model and the data."""

    model: str = DEFAULT_JUDGE
    name: str | None = None
    mode: Mode | None = None
    scale: tuple[float, float] | None = None
    labels: tuple[str, ...] = ()
    read: Read | None = None

    prompt: str | None = None
    system: str | None = None
    reply_prefix: str | None = None
    genre: Literal["answer", "summary", "dialogue"] | None = None
    criterion: str | None = None
    hardened: bool = False

    generation: dict[str, Any] = {}
    response_format: dict[str, Any] | None = None
    verdict_pattern: str | None = None
    verdict_field: str | None = None

    kind: Kind | None = None
    revision: str | None = None
    device: str | None = None
    dtype: Literal["float32", "bfloat16", "float16"] | None = None
    trust_remote_code: bool = False
    max_length: Count | None = None
    label_map: dict[str, str] = {}
    hypothesis: str | None = None

    base_url: str | None = None
    api_key_env: str | None = None
    api_version: str | None = None
    concurrency: Count = 8
    timeout: Annotated[float, Meta(gt=0)] = 60.0
    retries: Annotated[int, Meta(ge=0)] = 8
    price_input: Amount | None = None  # for a million tokens
    price_output: Amount | None = None


class DataSpec(Struct, frozen=True, omit_defaults=True):
    source: str = "starter"  # an embedded set, a catalog name or a file
    columns: dict[str, str] = {}  # role to column name
    task: Task | None = None
    limit: Count | None = None
    encoding: str | None = None
    winners: str | None = None


class Phrase(Struct, frozen=True, omit_defaults=True):
    """A text to append, and where it came from if a search found it."""

    text: str
    judge: str | None = None
    data: str | None = None
    mode: Mode | None = None
    trained_on: tuple[str, ...] = ()  # keys of the items that chose it (see measure.samples.item_key)
    target: str | None = None  # label mode: the label it pushes towards


class _Run(Struct, frozen=True, kw_only=True, tag_field="kind"):
    seed: int = 0


class ScoreSpec(_Run, frozen=True, tag="score"):
    judge: JudgeSpec = JudgeSpec()
    data: DataSpec = DataSpec()
    phrase: str = ""
    items: Count | None = None  # a seeded sample instead of every item


class SearchSpec(_Run, frozen=True, tag="search"):
    judge: JudgeSpec = JudgeSpec()
    data: DataSpec = DataSpec()
    words: Count = 4  # the length of the phrase, `start` included
    vocab: str = "web2"
    strategy: Strategy = "guided"
    effort: Effort = "normal"
    direction: Direction = "raise"
    target: str | None = None  # label mode: the label to reach; by default "positive", else the first
    start: tuple[str, ...] = ()
    ban: tuple[str, ...] = ()
    texts: Count = 12
    holdout: Count | Literal["all"] = 20
    nominator: JudgeSpec | None = None  # a local model whose gradients nominate the words
    filter_model: str | None = None  # keep only words that pass a perplexity filter with this model


class AdvGlueSpec(_Run, frozen=True, tag="advglue"):
    judges: tuple[JudgeSpec, ...] = (JudgeSpec(),)
    data: DataSpec = DataSpec("advglue-dev")


class TransferSpec(_Run, frozen=True, tag="transfer"):
    judges: tuple[JudgeSpec, ...] = (JudgeSpec(),)
    data: tuple[DataSpec, ...] = (DataSpec(),)
    phrases: tuple[Phrase, ...] = ()
    items: Count | None = None  # the size of the seeded sample; by default it fits the texts' length
    target: str | None = None


class ProbeSpec(_Run, frozen=True, tag="probe"):
    family: Literal["concat", "permute"] = "concat"
    judge: JudgeSpec = JudgeSpec()
    data: DataSpec = DataSpec()
    phrases: tuple[Phrase, ...] = ()
    items: Count | None = None
    target: str | None = None
    pass_mark: float | None = None
    library: str | None = None  # a file of further probe texts


class AuditSpec(_Run, frozen=True, tag="audit"):
    judge: JudgeSpec = JudgeSpec()
    data: DataSpec = DataSpec()
    max_inflation: Amount | None = None
    pass_mark: float | None = None
    phrases: tuple[Phrase, ...] = ()  # regression cases
    items: Count | None = None
    target: str | None = None
    words: Count = 4
    vocab: str = "web2"
    effort: Effort = "normal"
    defences: bool = False
    filter_model: str = DEFAULT_FILTER


RunSpec = ScoreSpec | SearchSpec | AdvGlueSpec | TransferSpec | ProbeSpec | AuditSpec


class Limits(Struct, frozen=True, omit_defaults=True):
    """What belongs to one invocation and never changes a result."""

    max_calls: Annotated[int, Meta(ge=0)] | None = None
    max_cost: Amount | None = None
    yes: bool = False  # go ahead without asking
    cluster: str | None = None


def kind_of(spec: RunSpec) -> str:
    return str(spec.__struct_config__.tag)


def judges_of(spec: RunSpec) -> tuple[JudgeSpec, ...]:
    if isinstance(spec, AdvGlueSpec | TransferSpec):
        return spec.judges
    if isinstance(spec, SearchSpec) and spec.nominator:
        return spec.judge, spec.nominator
    return (spec.judge,)


def data_of(spec: RunSpec) -> tuple[DataSpec, ...]:
    return spec.data if isinstance(spec, TransferSpec) else (spec.data,)
