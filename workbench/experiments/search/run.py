"""Grows a phrase word by word on training texts, then checks it on held-out ones."""

from collections.abc import Sequence

from msgspec.structs import replace

from workbench.core.errors import InputError
from workbench.core.items import Item
from workbench.core.text import count, duration
from workbench.experiments.search.exhaustive import Exhaustive
from workbench.experiments.search.filtering import word_check
from workbench.experiments.search.grouped import SMALL_VOCABULARY, Grouped, in_steps
from workbench.experiments.search.guided import Guided
from workbench.experiments.search.holdout import HeldOutCheck
from workbench.experiments.search.result import SearchResult, Step
from workbench.experiments.search.spec import SearchSpec
from workbench.experiments.search.state import Forced, NoSignal, SearchState
from workbench.judges.embeddings import Differentiable
from workbench.measure import samples
from workbench.measure.intervals import mean_of
from workbench.measure.samples import Text
from workbench.measure.scorer import Scorer, target_label
from workbench.runs.context import RunContext


def run(spec: SearchSpec, context: RunContext) -> None:
    if len(spec.start) > spec.words:
        raise InputError(
            f"The phrase starts with {len(spec.start)} words but may have only {spec.words}. Raise --words."
        )
    scorer, sign = _scorer(spec, context)
    training, held_out = _split(spec, scorer)
    texts = _training_texts(spec, training)
    assert context.inputs.vocabulary
    search = SearchState(spec, context, scorer, context.inputs.vocabulary.words, sign)
    allowed = word_check(search, spec.filter_model, training, texts)
    strategy: Exhaustive | Guided | Grouped = (
        Exhaustive(search, texts, allowed) if spec.strategy == "exhaustive" else Guided(spec, search, texts, allowed)
    )
    check = HeldOutCheck(spec, scorer, held_out)

    info, shown = scorer.judge.info, f"held-out figures of {scorer.judge.info.fingerprint} on {scorer.data.name}"
    seen_before = context.memo("seen", bool, lambda: context.journal.recall(shown, shared=True) is not None)
    trained_on = tuple(dict.fromkeys(samples.item_key(text.item) for text in texts))
    result = SearchResult(info, scorer.data.name, spec.direction, scorer.target, trained_on, len(texts))
    context.show(result)
    choosing = strategy.calls(spec.words - len(spec.start)) + (spec.words + 1) * scorer.calls(texts)
    context.plan(scorer.judge, choosing + check.calls, scorer.cases(texts))
    if _needs_groups(spec, search, texts):
        strategy = Grouped(spec, search, texts, allowed)
        choosing = strategy.calls(spec.words) + (spec.words + 1) * scorer.calls(texts)
    context.stage("Choosing words", choosing)

    scores: list[float | None] = []
    if spec.strategy == "exhaustive":
        began, spent = context.clock(), context.meter.usage.calls
        scores = _measure(search, texts)
        _announce(context, choosing + check.calls, context.clock() - began, context.meter.usage.calls - spent)

    for position in range(spec.words):
        began, calls = context.clock(), search.calls
        try:
            given = spec.start[position:]
            step = Step(given[0], None, forced=True) if given else strategy.choose(scores)
        except Forced as forced:
            step = Step(forced.word, None, forced=True)
        except NoSignal:
            seconds, calls = _timed(context, 0, context.clock() - began), search.calls - calls
            result = replace(result, signal=False, search_calls=calls, search_seconds=seconds)
            return context.show(replace(result, train_clean=mean_of(_measure(search, texts))))
        seconds, calls = _timed(context, position, context.clock() - began), search.calls - calls
        if not position:  # only now, so that a guided search has words on screen at once
            result = replace(result, train_clean=mean_of(scores or _measure(search, texts)))
        search.words += (step.word,)
        scores = _measure(search, texts)
        result = replace(
            result,
            steps=(*result.steps, replace(step, train_score=mean_of(scores))),
            search_calls=result.search_calls + calls,
            search_seconds=result.search_seconds + seconds,
            exploratory=seen_before and search.steered,
        )
        context.show(result)

    if spec.holdout:
        check.run(result, context, announce=lambda: context.journal.remember(shown, "shown", shared=True))
    return None


def _needs_groups(spec: SearchSpec, search: SearchState, texts: Sequence[Text]) -> bool:
    """Says whether the judge's scores come in steps. A search that began word by word goes on so."""
    judge = search.scorer.judge
    if spec.strategy == "exhaustive" or spec.nominator or len(search.vocabulary) <= SMALL_VOCABULARY:
        return False
    if isinstance(judge.loaded, Differentiable) and judge.info.read != "text":
        return False
    begun = search.context.journal.recall("steering 1") is not None
    return search.context.memo("in groups", bool, lambda: not begun and in_steps(search.scores(texts, ())))


def _scorer(spec: SearchSpec, context: RunContext) -> tuple[Scorer, int]:
    """Returns the scorer and its sign: 1 to raise the score, -1 to lower it."""
    data = context.data(spec.data)
    judge = context.judge(spec.judge, data)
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
    chosen = samples.sample_across_items(samples.texts_of(training), spec.texts, spec.seed)
    return [samples.with_one_rival(text, spec.seed) for text in chosen]


def _measure(search: SearchState, texts: Sequence[Text]) -> list[float | None]:
    """The phrase so far on whole prompts. This is reported, and has no part in choosing a word."""
    return search.scores(texts)


def _timed(context: RunContext, position: int, seconds: float) -> float:
    """A resumed run keeps the time that a position took when it was first decided."""
    return context.memo(f"seconds {position}", float, lambda: round(seconds, 3))


def _announce(context: RunContext, calls: int, seconds: float, timed_calls: int) -> None:
    def forecast() -> str:
        time = (
            f"take about {duration(calls * seconds / timed_calls)}"
            if timed_calls
            else "show its time left once under way"
        )
        return f"The exhaustive search will make {count(calls, 'call')} and {time}. It can be stopped and resumed."

    context.say(context.memo("forecast", str, forecast))
