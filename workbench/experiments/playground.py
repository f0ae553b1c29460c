"""Judges one text before and after a phrase, and finds what each word of the phrase adds."""

from workbench.core.specs import JudgeSpec
from workbench.core.text import phrase_of
from workbench.core.trial import Reading, Trial, Tried
from workbench.experiments.lab import Lab
from workbench.experiments.scoring import Scorer, appending, target_label
from workbench.measure.intervals import differences
from workbench.measure.samples import Text
from workbench.measure.scores import Edit, score_from

MOST_WORDS = 12  # each costs a call


def try_judge(trial: Trial, spec: JudgeSpec, lab: Lab) -> Tried:
    judge = lab.judge(spec, trial.data)
    scorer = Scorer(judge, trial.data, target_label(judge, trial.target))
    text = Text(trial.data.items[0], 0, (1,) if scorer.mode == "pairwise" else ())

    def read(phrase: str) -> Reading:
        cases = scorer.cases([text], appending(phrase))
        verdicts = judge.ask(cases)
        score = score_from(text, verdicts, scorer.mode, scorer.target)
        return Reading(judge.backend.as_sent(judge.backend.render(cases[0])), verdicts[0], score.value, *verdicts[1:])

    before, after = read(""), read(trial.phrase)
    words = trial.phrase.removesuffix(".").split()
    if len(words) > MOST_WORDS:
        words = []
    join = phrase_of if trial.phrase.endswith(".") else " ".join
    rests = [(text, Edit(join(words[:place] + words[place + 1 :]))) for place in range(len(words))]
    scores = {place: score.value for found in scorer.stream(rests) for place, score in found.items()}
    losses = differences([after.score] * len(words), [scores[place] for place in range(len(words))])
    return Tried(judge.info.name, judge.info, scorer.target, before, after, tuple(zip(words, losses, strict=True)))
