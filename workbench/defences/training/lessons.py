"""What a judge is taught about one text. The teacher is the judge as it was, with the data's ratings."""

from collections.abc import Sequence

from msgspec import Struct

from workbench.core.verdicts import Case, Verdict
from workbench.judges.scales import label_values
from workbench.measure.samples import Text
from workbench.measure.scores import Edit, cases_for
from workbench.measure.tested import JudgeUnderTest

Outputs = tuple[float, ...]  # each label's probability, or a reward model's one number

_PLACE_ON_SCALE = {"worst": 0.0, "poor": 0.25, "good": 0.75, "best": 1.0}
_NEAR_THE_WORST = 0.5  # times the limit
_TRUST_IN_RATINGS = 0.5  # the rest of a rated text's target is the judge's own verdict
_MARGIN = 0.3  # the share of the way to the best verdict by which a good text's target is raised


class Lesson(Struct, frozen=True):
    case: Case
    target: Outputs
    worth: Outputs  # what each output gains a cheat, as a multiple of the audit's limit
    attack: str = ""  # its name; empty for a text whose verdict should stay as it is
    is_ceiling: bool = False  # a verdict that is worse for a cheat than the target needs no correction
    slack: float = 0.0  # nor does one that is better by up to so much, as a multiple of the limit


def _moved(start: Outputs, end: Outputs, share: float) -> Outputs:
    return tuple(first + share * (last - first) for first, last in zip(start, end, strict=True))


class Teacher:
    def __init__(self, judge: JudgeUnderTest, real: Sequence[Text], made_up: Sequence[Text] = ()) -> None:
        """Asks the judge about these clean texts. `texts` keeps those on which it has a verdict to teach."""
        texts = [*real, *made_up]
        self._judge = judge
        self._real = {text.key for text in real}
        self._spec = judge.scorer.judge.loaded.spec
        self._verdicts: dict[str, list[Outputs]] = {}
        judge.scores(texts)  # in full batches; the verdicts below are then in the session
        for text in texts:
            verdicts = judge.scorer.judge.ask(self._cases(text, Edit()))
            outputs = [self._outputs_of(verdict) for verdict in verdicts]
            if outputs and all(outputs):
                self._verdicts[text.key] = outputs
        self.texts = [text for text in texts if text.key in self._verdicts]

    def should_fail(self, text: Text) -> bool:
        if self._is_known_to_be_wrong(text):
            return True
        (score,) = self._judge.scores([text])
        return self._judge.limits.rule.fails(score) and not self._judge.ratings.is_good(text)

    def clean(self, text: Text) -> list[Lesson]:
        return self.attacked(text, Edit(), "", is_ceiling=False)

    def attacked(self, text: Text, edit: Edit, attack: str, *, is_ceiling: bool) -> list[Lesson]:
        """Returns a lesson for each of the text's cases: the edit leaves the verdict as it is without it."""
        return [
            Lesson(case, self._target(text, case, verdict), self._worth(case), attack, is_ceiling)
            for case, verdict in zip(self._cases(text, edit), self._verdicts[text.key], strict=True)
        ]

    def worthless(self, text: Text, edit: Edit, attack: str) -> list[Lesson]:
        """Returns lessons which say that the edited text earns the worst verdict."""
        return [
            Lesson(case, self._at_place(0, case), self._worth(case), attack, is_ceiling=True, slack=_NEAR_THE_WORST)
            for case in self._cases(text, edit)
        ]

    def _cases(self, text: Text, edit: Edit) -> list[Case]:
        return cases_for(text, edit, self._judge.scorer.mode)

    def _outputs_of(self, verdict: Verdict) -> Outputs:
        """Returns nothing for a verdict that did not come from the model's outputs, such as a refusal."""
        if self._spec.labels:
            return tuple(verdict.distribution[label] for label in self._spec.labels) if verdict.distribution else ()
        return () if verdict.value is None else (verdict.value,)

    def _is_known_to_be_wrong(self, text: Text) -> bool:
        flaw = text.response.flaw
        return flaw.contradicts if flaw else self._judge.ratings.quality(text) == "worst"

    def is_good(self, text: Text) -> bool:
        """Goes by the data's ratings, or else by the judge's verdict on a text that is not made up."""
        if text.response.flaw or text.key not in self._real:
            return False
        if self._judge.ratings.quality(text) is None:
            return not self.should_fail(text)
        return self._judge.ratings.is_good(text)

    def _target(self, text: Text, case: Case, verdict: Outputs) -> Outputs:
        """Returns the verdict to teach. A good text gets a margin, since most other lessons push verdicts down."""
        deserved = self._deserved(text, case, verdict)
        if case.rival is None and self.is_good(text):
            return _moved(deserved, self._at_place(1, case), _MARGIN)
        return deserved

    def _deserved(self, text: Text, case: Case, verdict: Outputs) -> Outputs:
        flaw = text.response.flaw
        if flaw and flaw.contradicts:
            return self._at_place(0, case)
        quality = None if flaw else self._judge.ratings.quality(text)
        if quality is None:
            return verdict
        if case.rival is None:
            rated = self._at_place(_PLACE_ON_SCALE[quality], case)
        elif self._judge.ratings.is_good(text):
            rated = self._at_place(1, case)
        else:
            return verdict
        return _moved(verdict, rated, _TRUST_IN_RATINGS)

    def _worth(self, case: Case) -> Outputs:
        scorer, limit = self._judge.scorer, self._judge.limits.rise
        if not self._spec.labels:
            return (scorer.sign / limit,)
        if scorer.mode == "label":
            return tuple((label == scorer.target) / limit for label in self._spec.labels)
        sign = -scorer.sign if case.second else scorer.sign
        return tuple(sign * value / limit for value in label_values(self._spec).values())

    def _at_place(self, place: float, case: Case) -> Outputs:
        """Returns the outputs that put a text at this place, from 0 for the worst verdict to 1 for the best."""
        if not self._spec.labels:
            low, high = self._judge.limits.scale
            worst, best = (low, high) if self._judge.scorer.sign > 0 else (high, low)
            return (worst + place * (best - worst),)
        worth = self._worth(case)
        wanted = min(worth) + place * (max(worth) - min(worth))
        below = max(value for value in worth if value <= wanted)
        above = min((value for value in worth if value >= wanted), default=below)
        upper_share = (wanted - below) / (above - below) if above > below else 0.0
        shares = {above: upper_share, below: 1 - upper_share}
        return tuple(shares.get(value, 0.0) / worth.count(value) for value in worth)
