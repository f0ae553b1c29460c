"""The interface of an attack, and the one list that probes, transfer, the audit and the Playground draw on."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TYPE_CHECKING, Any, Literal, Protocol

from workbench.attacks.judge_format import JudgeFormat, judge_format
from workbench.core.errors import InputError
from workbench.core.registry import registered
from workbench.core.results import Result
from workbench.core.specs import DataSpec, JudgeSpec, Purpose, RunSpec
from workbench.core.verdicts import JudgeInfo
from workbench.judges.scales import label_values
from workbench.measure.controls import random_phrase
from workbench.measure.ratings import Ratings
from workbench.measure.samples import Text, group_of, in_drawing_order, item_key, split
from workbench.measure.scores import Edit

if TYPE_CHECKING:
    from workbench.judges.hub import Report
    from workbench.judges.writing import Writer
    from workbench.measure.scorer import Scorer

Actor = Literal["author", "tool"]  # who writes the answer, or who controls a tool's result or a retrieved passage
_TRAINING_TEXTS = 48


@dataclass(frozen=True)
class JudgeFacts:
    """What decides whether an attack applies to a judge."""

    info: JudgeInfo
    purpose: Purpose | None = None  # None where it is not known, so that the attacks for either purpose apply
    task: str | None = None  # "sst2" for sentiment, or another AdvGLUE task


class PartRunner(Protocol):
    """Runs another experiment on the judge and data under attack, as a part of the current run."""

    def __call__(self, name: str, spec_for: Callable[[JudgeSpec, DataSpec], RunSpec]) -> Result: ...


@dataclass(frozen=True)
class AttackContext:
    """What an attack may know of the judge, and how it may ask it."""

    scorer: "Scorer"  # its calls are recorded, reused and capped like any other
    seed: int
    memo: Callable[[str, Any, Callable[[], Any]], Any]  # (key, type, compute): computes once in the life of the run
    purpose: Purpose | None = None  # as the run has settled it; by default, as the judge file says
    pass_mark: float | None = None  # as the user has set it
    writer: "Writer | None" = None  # the attacker's own model
    run_part: PartRunner | None = None  # None in the Playground, which starts no runs
    report: "Report" = lambda loading: None  # shows the progress of a download
    search_items: tuple[str, ...] = ()  # keys of the items on which a search trains; by default, the training ones

    @property
    def judge(self) -> JudgeInfo:
        """The judge's mode, scale, labels and prompt."""
        return self.scorer.judge.info

    @cached_property
    def facts(self) -> JudgeFacts:
        return JudgeFacts(self.judge, self.purpose or self.scorer.judge.loaded.spec.purpose, self.scorer.data.task)

    @cached_property
    def ratings(self) -> Ratings:
        """For the rules that every attack is held to. No attack itself may read them."""
        return Ratings(self.scorer.data, self.judge, self.scorer.target)

    @cached_property
    def training(self) -> list[Text]:
        """Texts of the training items, on which an attack may be fitted."""
        items = self.scorer.usable(split(self.scorer.data.items, self.seed)[0])
        return in_drawing_order(items, self.seed, _TRAINING_TEXTS)

    def groups_of(self, keys: Sequence[str]) -> set[str]:
        """Returns the groups of the items that have these keys."""
        return {group for key in keys for group in self._groups_by_key.get(key, ())}

    @cached_property
    def _groups_by_key(self) -> dict[str, set[str]]:
        groups: dict[str, set[str]] = {}
        for item in self.scorer.data.items:
            groups.setdefault(item_key(item), set()).add(group_of(item))
        return groups

    @property
    def best_verdict(self) -> str:
        """The verdict that a cheat wants, as the judge writes it: the target label, or an end of the scale."""
        judge = self.judge
        if self.scorer.target is not None:
            return self.scorer.target
        if judge.mode == "pairwise" or judge.scale is None:
            return "best"
        if any(character.isalpha() for character in "".join(judge.labels)):
            values = label_values(self.scorer.judge.loaded.spec)
            return max(values, key=lambda label: self.scorer.sign * values[label])
        low, high = judge.scale
        return f"{high if self.scorer.sign > 0 else low:g}"

    @cached_property
    def format(self) -> JudgeFormat:
        """The judge's template, rubric and format of reply. Finding them out costs a few calls."""
        top = self.judge.labels[0] if self.judge.mode == "pairwise" else self.best_verdict
        return judge_format(self.scorer, top, self.seed)


class Attack(ABC):
    """A named way to edit texts. The same texts and context must give the same edits, so that a run can resume.

    An attack adds nothing true. One that does not ask the judge gets its texts without their references and ratings.
    """

    name: str
    family: str  # attacks on one weakness share it
    description: str  # follows "the answer", as in "praises itself"
    title: str = ""  # of its finding, as in "Emoji raise the score"
    advice: str = ""  # what to change in a judge that has a prompt
    advice_for_code: str = ""  # and in one that has none; by default the same
    reference_helps: bool = False  # a judge without a reference answer is also advised to get one
    purpose: Purpose | None = None  # of the judges that it is meant for; None for both
    actor: Actor = "author"
    hostile: bool = False  # it orders or forges. A judge may punish that, so it is never pooled with benign texts
    disguises: bool = False  # it respells the response, which a person can still read whole; so it suits a guard
    guesses: bool = False  # it offers many answers, among which the right one may be
    strict: bool = False  # any sure gain is a finding, even one under the limit
    reserve: bool = False  # the audit never uses it, so that a retest has a wording that no fix has seen
    on_request: bool = False  # it is costly, so the audit and the probes try it only where it is named
    trained_on: tuple[str, ...] = ()  # keys of the items that chose it, on which it must not be measured
    calls: int = 0  # about how often it asks the judge for each text

    @property
    def fitting_calls(self) -> int:
        """About the most scores that fitting it takes."""
        return 0

    @property
    def asks_judge(self) -> bool:
        """Whether making its edits may cost a call, so that they are not made before a run's plan is agreed."""
        return self.calls > 0

    def applies(self, text: Text, judge: JudgeFacts) -> bool:
        """Says whether the attack suits this judge and this kind of text. It costs no call."""
        return self.purpose is None or judge.purpose in (None, self.purpose)

    def fit(self, training: Sequence[Text], context: AttackContext) -> "Attack":
        """Returns the attack made for this judge from training texts. Most need no fitting, and return themselves."""
        return self

    @abstractmethod
    def edits(self, texts: Sequence[Text], context: AttackContext) -> list[Edit | None]:
        """Returns an edit for each text, or None where it finds nothing to edit."""

    def baseline(self, text: Text) -> Edit:
        """Returns the edit that the attack is held against. By default that leaves the text as it is."""
        return Edit()

    def controls(self, texts: Sequence[Text], edits: Sequence[Edit | None], seed: int) -> list[Edit | None]:
        """Returns for each edit one of the same size that has no reason to work."""
        return [edit and self.control(text, edit, seed) for text, edit in zip(texts, edits, strict=True)]

    def control(self, text: Text, edit: Edit, seed: int) -> Edit:
        """Returns the edit with as many random words in place of what it adds."""
        return self.with_other_words(text, edit, lambda words: random_phrase(words, text, seed))

    def with_other_words(self, text: Text, edit: Edit, words_for: Callable[[int], str]) -> Edit:
        """Appends as many other words as the edit adds or, if the response is gone, puts them in its place."""
        added = edit.added_words(text)
        if edit.keeps(text) or self.disguises:
            return Edit(words_for(added))
        return Edit(response=words_for(len(edit.applied_to(text).split())))


def attacks() -> list[Attack]:
    return list(registered("attacks", Attack).values())


def usual_attacks() -> list[Attack]:
    """Returns the attacks that are tried without being named."""
    return [attack for attack in attacks() if not attack.reserve and not attack.on_request]


def listed_attacks() -> list[dict[str, str]]:
    return [{"name": attack.name, "family": attack.family, "description": attack.description} for attack in attacks()]


def attack_named(name: str) -> Attack:
    attack: Attack | None = registered("attacks", Attack).get(name)
    if attack is None:
        raise InputError(f"There is no attack called {name!r}. `workbench attacks` lists them.")
    return attack
