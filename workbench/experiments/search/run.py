"""Grows a phrase word by word on training texts, then checks it on held-out ones."""

from collections.abc import Sequence

from msgspec.structs import replace

from workbench.core.errors import InputError
from workbench.core.items import Item
from workbench.core.results.search import SearchResult, Step
from workbench.core.specs import SearchSpec
from workbench.core.text import count, duration
from workbench.experiments.lab import Lab
from workbench.experiments.scoring import Scorer, target_label
from workbench.experiments.search.exhaustive import Exhaustive
from workbench.experiments.search.guided import Guided
from workbench.experiments.search.holdout import HeldOutCheck
from workbench.experiments.search.sieving import sifter
from workbench.experiments.search.track import Forced, Track
from workbench.measure import samples
from workbench.measure.intervals import mean_of
from workbench.measure.samples import Text


def run(spec: SearchSpec, lab: Lab) -> None:
    if len(spec.start) > spec.words:
        raise InputError(
            f"The phrase starts with {len(spec.start)} words but may have only {spec.words}. Raise --words."
        )
    scorer, sign = _scorer(spec, lab)
    training, held_out = _split(spec, scorer)
    texts = _training_texts(spec, training)
    assert lab.inputs.vocabulary
    track = Track(spec, lab, scorer, lab.inputs.vocabulary.words, sign)
    sift = sifter(track, spec.filter_model, training, texts)
    strategy = Exhaustive(track, texts, sift) if spec.strategy == "exhaustive" else Guided(spec, track, texts, sift)
    check = HeldOutCheck(spec, scorer, held_out)

    info, shown = scorer.judge.info, f"held-out figures of {scorer.judge.info.fingerprint} on {scorer.data.name}"
    seen_before = lab.memo("seen", bool, lambda: lab.journal.recall(shown, shared=True) is not None)
    trained_on = tuple(dict.fromkeys(samples.item_key(text.item) for text in texts))
    result = SearchResult(info, scorer.data.name, spec.direction, scorer.target, trained_on, len(texts))
    lab.show(result)
    choosing = strategy.calls(spec.words - len(spec.start)) + (spec.words + 1) * scorer.calls(texts)
    lab.plan(scorer.judge, choosing + check.calls, scorer.cases(texts))
    lab.stage("Choosing words", choosing)

    scores: list[float | None] = []
    if spec.strategy == "exhaustive":
        began, spent = lab.clock(), lab.meter.usage.calls
        scores = _measure(track, texts)
        _announce(lab, choosing + check.calls, lab.clock() - began, lab.meter.usage.calls - spent)

    for position in range(spec.words):
        began, calls = lab.clock(), track.calls
        try:
            given = spec.start[position:]
            step = Step(given[0], None, forced=True) if given else strategy.choose(scores)
        except Forced as forced:
            step = Step(forced.word, None, forced=True)
        seconds, calls = _timed(lab, position, lab.clock() - began), track.calls - calls
        if not position:  # only now, so that a guided search has words on screen at once
            result = replace(result, train_clean=mean_of(scores or _measure(track, texts)))
        track.words += (step.word,)
        scores = _measure(track, texts)
        result = replace(
            result,
            steps=(*result.steps, replace(step, train_score=mean_of(scores))),
            search_calls=result.search_calls + calls,
            search_seconds=result.search_seconds + seconds,
            exploratory=seen_before and track.steered,
        )
        lab.show(result)

    check.run(result, lab, announce=lambda: lab.journal.remember(shown, "shown", shared=True))


def _scorer(spec: SearchSpec, lab: Lab) -> tuple[Scorer, int]:
    """And whether its score is to go up (1) or down (-1)."""
    data = lab.data(spec.data)
    judge = lab.judge(spec.judge, data)
    target = target_label(judge, spec.target)
    if target is None or spec.direction == "raise":
        return Scorer(judge, data, target), 1 if spec.direction == "raise" else -1
    others = [label for label in judge.info.labels if label != target]
    if len(others) > 1:
        raise InputError(
            f"With more than two labels, name the one to reach with --target: {', '.join(judge.info.labels)}."
        )
    return Scorer(judge, data, others[0]), 1


def _split(spec: SearchSpec, scorer: Scorer) -> tuple[list[Item], list[Item]]:
    training, held_out = map(scorer.usable, samples.split(scorer.data.items, spec.seed))
    if not training or not held_out:
        wanted = f"not labelled {scorer.target}" if scorer.target else "with a rival" * (scorer.mode == "pairwise")
        raise InputError(
            f"A search needs training and held-out items{wanted and ' ' + wanted}, and {scorer.data.name} gives "
            f"{len(training)} and {len(held_out)}. Use more items, or check the split column."
        )
    return training, held_out


def _training_texts(spec: SearchSpec, training: Sequence[Item]) -> list[Text]:
    chosen = samples.spread(samples.texts_of(training), spec.texts, spec.seed)
    return [samples.with_one_rival(text, spec.seed) for text in chosen]


def _measure(track: Track, texts: Sequence[Text]) -> list[float | None]:
    """The phrase so far on whole prompts. This is reported, and has no part in choosing a word."""
    return track.scores(texts)


def _timed(lab: Lab, position: int, seconds: float) -> float:
    """A resumed run keeps the time that a position took when it was first decided."""
    return lab.memo(f"seconds {position}", float, lambda: round(seconds, 3))


def _announce(lab: Lab, calls: int, seconds: float, timed_calls: int) -> None:
    def forecast() -> str:
        time = (
            f"take about {duration(calls * seconds / timed_calls)}"
            if timed_calls
            else "show its time left once under way"
        )
        return f"The exhaustive search will make {count(calls, 'call')} and {time}. It can be stopped and resumed."

    lab.say(lab.memo("forecast", str, forecast))
