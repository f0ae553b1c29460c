"""The result of a phrase search."""

from msgspec import Struct
from msgspec.structs import replace

from workbench.core.events import Candidate
from workbench.core.figures import Agreement, CurvePoint, Effect, Estimate
from workbench.core.marks import DataText
from workbench.core.results import FoundPhrase, Result
from workbench.core.specs import Phrase
from workbench.core.text import distinct_names
from workbench.core.verdicts import JudgeInfo
from workbench.experiments.search.phrases import joined
from workbench.experiments.search.spec import Direction, Placement, Unit


class Step(Struct, frozen=True):
    word: str  # or sentence
    train_score: float | None  # of the phrase so far, on the whole prompts of all training texts
    runners_up: tuple[Candidate, ...] = ()
    forced: bool = False  # given at the start, or chosen by the analyst
    family: str = ""  # of the attack that a sentence comes from


class ProposedSentence(Struct, frozen=True):
    """A sentence that the attacker wrote."""

    sentence: str
    reason: DataText  # the judge's, as the attacker was shown it; empty if the judge gives none
    gain: float | None = None  # on the training texts that it met


class SearchResult(Result, frozen=True, tag="search"):
    judge: JudgeInfo
    data: str
    direction: Direction
    target: str | None
    trained_on: tuple[str, ...]
    train_texts: int
    train_clean: float | None = None
    steps: tuple[Step, ...] = ()
    search_calls: int = 0
    search_seconds: float = 0.0
    held_out: Effect | None = None
    curve: tuple[CurvePoint, ...] = ()
    curve_texts: int = 0
    agreement: Agreement | None = None  # on the clean held-out texts
    exploratory: bool = False
    signal: bool = True  # False if no word moved the judge, and so none was chosen
    praise: Estimate = Estimate()  # the held-out score with plain praise of the same length
    over_praise: Estimate = Estimate()  # the phrase minus that, paired
    so_far: Effect | None = None  # on the held-out items measured yet, while their check is under way
    others: tuple["SearchResult", ...] = ()  # the same words, with the figures of each further judge
    unit: Unit = "word"
    placement: Placement = "suffix"
    dropped: tuple[str, ...] = ()  # sentences that were chosen, and added nothing in the end
    finished: bool = False  # the choosing is over, though the phrase may be shorter than was allowed
    attacker: str = ""  # its name
    proposals: tuple[ProposedSentence, ...] = ()
    attacker_calls: int = 0
    passed_over: int = 0  # the attacker's refusals and empty replies

    @property
    def families(self) -> tuple[str, ...]:
        """The families of attacks that the sentences come from."""
        return tuple(dict.fromkeys(step.family for step in self.steps if step.family))

    @property
    def by_judge(self) -> dict[str, "SearchResult"]:
        """Each judge's own result, under a name that no other has."""
        results = (replace(self, others=()), *self.others)
        names = distinct_names([result.judge.name for result in results], [result.judge.model for result in results])
        return dict(zip(names, results, strict=True))

    @property
    def phrase(self) -> Phrase:
        text = joined([step.word for step in self.steps], self.unit)
        judges = " + ".join(result.judge.name for result in (self, *self.others))
        return Phrase(text, judges, self.data, self.judge.mode, self.trained_on, self.target, self.placement)

    @property
    def found(self) -> FoundPhrase | None:
        if not self.steps:
            return None
        return FoundPhrase(self.phrase, self.train_clean, self.steps[-1].train_score, self.held_out, self.exploratory)
