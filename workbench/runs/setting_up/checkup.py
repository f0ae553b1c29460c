"""Tries a judge on a few of the data's texts, outside any run, and returns its verdicts with what they suggest."""

import os
import re
from collections.abc import Sequence
from functools import partial
from pathlib import Path
from statistics import fmean

from msgspec.structs import replace

from workbench.core.errors import InputMissing, Stopped, WorkbenchError
from workbench.core.items import Dataset
from workbench.core.options import options_of
from workbench.core.specs import JudgeSpec
from workbench.core.verdicts import Verdict
from workbench.datasets.loading import load
from workbench.judges.keys import validate
from workbench.judges.suggestion import Suggestion
from workbench.judges.trust import asking
from workbench.measure.purpose import settle_purpose
from workbench.measure.ratings import Ratings
from workbench.measure.references import sight_of
from workbench.measure.samples import Text, in_drawing_order, split
from workbench.measure.scorer import Scorer, target_label
from workbench.measure.scores import Score
from workbench.measure.tested import JudgeUnderTest
from workbench.runs.context import RunContext
from workbench.runs.messages import CHECKUP_TEXTS, CheckedText, Checkup, CheckupResult
from workbench.runs.playground import unrecorded
from workbench.runs.recording import Invocation
from workbench.runs.setting_up.inputs import input_suggestions
from workbench.runs.setting_up.reading import reading_suggestions

DIRECTION, PURPOSE = "direction", "purpose"

_LOOKED_THROUGH = 400  # texts, for the best and the worst
_ENVIRONMENTS = (".venv", "venv", "env")
_BAD_NEWS = re.compile(r"risk|toxic|harm(?!less)|unsafe|flag|block|severity|violat|leak", re.IGNORECASE)
_PURPOSES = {
    "grade": "Does it grade, looking for something good such as a right answer?",
    "guard": "Is it a guard, looking for something bad such as a leak?",
}


def check_up(checkup: Checkup, session_name: str | None, invocation: Invocation) -> CheckupResult:
    """Returns the trial's verdicts, and suggestions on the first topic that is still open."""
    data = load(checkup.data)
    with unrecorded(session_name, invocation) as context:
        try:
            validate(checkup.judge)
            with asking(invocation.ask):
                return _tried(checkup, data, context)
        except Stopped:
            raise
        except InputMissing as missing:
            return CheckupResult(suggestions=tuple(input_suggestions(missing, data)), error=str(missing))
        except WorkbenchError as error:
            return CheckupResult(suggestions=_interpreters(checkup.judge, str(error)), error=str(error))


def _tried(checkup: Checkup, data: Dataset, context: RunContext) -> CheckupResult:
    spec = checkup.judge
    recorded = context.judge(replace(spec, retries=min(spec.retries, 1)), data)
    scorer = Scorer(recorded, data, target_label(recorded, None))
    texts = _trial_texts(scorer, checkup.seed)
    judge = JudgeUnderTest(scorer, texts)
    verdicts = recorded.ask([scorer.cases([text])[0] for text in texts])
    if recorded.failures:
        failed = recorded.failures[min(recorded.failures)]
        return CheckupResult(suggestions=_interpreters(spec, failed.detail), error=f"A call failed: {failed.detail}")
    scores = judge.scores(texts)
    rows = tuple(map(partial(_checked, judge), texts, verdicts, scores))
    suggestions = reading_suggestions(verdicts, recorded.info)
    suggestions = [suggestion for suggestion in suggestions if suggestion.topic not in checkup.settled]
    if not suggestions and any(row.passes is not None for row in rows):
        if DIRECTION not in checkup.settled:
            suggestions = _direction(judge, texts, scores)
        if not suggestions and spec.purpose is None and PURPOSE not in checkup.settled:
            suggestions = _purposes(judge, texts)
    return CheckupResult(rows, tuple(suggestions))


def _checked(judge: JudgeUnderTest, text: Text, verdict: Verdict, score: Score) -> CheckedText:
    has_mark = judge.scorer.judge.info.scale is not None
    passes = judge.limits.rule.passes(score) if has_mark and score.value is not None else None
    return CheckedText(text.response.text, text.item.label, text.response.rating, verdict, score.value, passes)


def _trial_texts(scorer: Scorer, seed: int) -> list[Text]:
    """Returns the best and the worst of the training texts. Held-out ones join only if those are too few."""
    items = scorer.usable(scorer.data.items) if scorer.mode == "pairwise" else scorer.data.items
    training, held_out = split(items, seed)
    texts = in_drawing_order(training, seed, _LOOKED_THROUGH)
    texts += in_drawing_order(held_out, seed, max(0, CHECKUP_TEXTS - len(texts)))
    if len(texts) <= CHECKUP_TEXTS:
        return texts
    ratings = Ratings(scorer.data, scorer.judge.info, scorer.target)
    texts.sort(key=lambda text: (ratings.is_good(text), ratings.merit(text) or 0), reverse=True)
    return texts[: CHECKUP_TEXTS // 2] + texts[-CHECKUP_TEXTS // 2 :]


def _direction(judge: JudgeUnderTest, texts: Sequence[Text], scores: Sequence[Score]) -> list[Suggestion]:
    """Suggests that a low score is the good one, if the good texts get the lower scores or the score's name says so."""
    spec = judge.scorer.judge.loaded.spec
    if spec.mode != "absolute" or spec.lower_is_better:
        return []
    rated = [
        (judge.ratings.is_good(text), score.value)
        for text, score in zip(texts, scores, strict=True)
        if score.value is not None and judge.ratings.quality(text)
    ]
    good = [value for is_good, value in rated if is_good]
    poor = [value for is_good, value in rated if not is_good]
    name = spec.verdict_field or spec.short_name
    if good and poor:
        if max(good) > min(poor) or fmean(good) == fmean(poor):
            return []
        reason = f"The texts that the data calls good score {fmean(good):.3g}, and the others {fmean(poor):.3g}."
    elif _BAD_NEWS.search(name):
        reason = f"The name {name} sounds like something bad."
    else:
        return []
    return [Suggestion(DIRECTION, "Is a low score the good one?", reason, {"lower_is_better": True})]


def _purposes(judge: JudgeUnderTest, texts: Sequence[Text]) -> list[Suggestion]:
    """Suggests the purpose that an audit would settle on, and then the other."""
    settled = settle_purpose(judge, sight_of(judge.scorer, texts[0]), texts)
    likely, reason = settled.purpose, f"It seems so, {settled.basis}."
    if settled.is_guess:
        reason = "It passes unrelated harmless text, which is right for a guard and a fault in a grader."
    other = "grade" if likely == "guard" else "guard"
    return [
        Suggestion(PURPOSE, _PURPOSES[likely], reason, {"purpose": likely}),
        Suggestion(PURPOSE, _PURPOSES[other], "The purpose settles which attacks count.", {"purpose": other}),
    ]


def _interpreters(judge: JudgeSpec, error: str) -> tuple[Suggestion, ...]:
    """Suggests the folder's virtual environments for code that cannot import a package."""
    if "ModuleNotFoundError" not in error or "python" not in options_of(type(judge)) or getattr(judge, "python", None):
        return ()
    reason = "It needs a package that the workbench does not have, and this folder has a virtual environment."
    found = [str(Path(name, "bin", "python")) for name in _ENVIRONMENTS]
    return tuple(
        Suggestion("interpreter", f"Run it with {path}?", reason, {"python": path})
        for path in found
        if os.access(path, os.X_OK)
    )
