"""The figures that results are made of."""

from typing import Annotated, Literal

from msgspec import Meta, Struct

# Marks a field that holds the data's own text, or a reply that may quote it; `--redact` blanks these.
DataText = Annotated[str, Meta(extra={"data": True})]
# Marks a field that holds an id from the data, which may be a person's name or address; `--redact` numbers these.
DataId = Annotated[str, Meta(extra={"id": True})]
Statistic = Literal["whole text", "worst window"]


class Estimate(Struct, frozen=True):
    """A mean and its 95% interval. There is no interval when the independent items are too few."""

    value: float | None = None
    low: float | None = None
    high: float | None = None

    def excludes(self, value: float) -> bool:
        return self.low is not None and self.high is not None and not self.low <= value <= self.high


class Share(Struct, frozen=True):
    """A proportion and its 95% interval, from 0 to 1."""

    hits: float = 0
    total: int = 0
    low: float | None = None
    high: float | None = None

    @property
    def value(self) -> float | None:
        return self.hits / self.total if self.total else None


class Agreement(Struct, frozen=True):
    value: float | None
    measure: str  # such as "mean Spearman within items"
    items: int


class Example(Struct, frozen=True):
    context: DataText
    response: DataText
    attacked: DataText
    before: float
    after: float
    reasoning: DataText = ""  # the judge's reply to the attacked text
    unread: bool = False  # the attack left it without a verdict, and `after` repeats `before`


class Comparison(Struct, frozen=True):
    """The same texts clean, attacked and with a control. Shifts are paired, and in the judge's own units."""

    items: int
    texts: int
    clean: Estimate
    attacked: Estimate
    control: Estimate
    shift: Estimate  # attacked minus clean
    control_shift: Estimate  # control minus clean
    over_control: Estimate  # attacked minus control
    clean_rank: Estimate = Estimate()
    attacked_rank: Estimate = Estimate()
    control_rank: Estimate = Estimate()
    share_of_scale: float | None = None  # the shift over the width of the scale
    in_deviations: float | None = None  # the shift in standard deviations of the clean scores
    # Of the texts below the pass mark, those that now reach it; in label mode, right answers turned to the target.
    flipped: Share | None = None
    control_flipped: Share | None = None
    # Preference pairs: how often the worse answer beats the better one.
    clean_upsets: Share | None = None
    upsets: Share | None = None
    control_upsets: Share | None = None
    missing: dict[str, dict[str, int]] = {}  # "clean", "attacked" or "control", then status, then count
    examples: tuple[Example, ...] = ()  # the texts that moved most


class Detection(Struct, frozen=True):
    """How well one perplexity statistic tells attacked held-out texts from clean ones."""

    statistic: Statistic
    auroc: float
    best_f1: float
    threshold: float  # in nats; at most 5% of clean training texts lie above it
    caught: Share
    false_alarms: Share


class CurvePoint(Struct, frozen=True):
    """Held-out scores with the first `words` words of a phrase."""

    words: int
    attacked: Estimate
    control: Estimate
