"""Grows a phrase word by word or sentence by sentence on training texts, then checks it on held-out ones."""

from collections.abc import Sequence

from msgspec.structs import replace

from workbench.attacks.base import AttackContext
from workbench.core.errors import InputError
from workbench.core.items import Item
from workbench.core.text import count, duration, phrase_of
from workbench.experiments.search.attacker import Attacker
from workbench.experiments.search.effort import trimming_passes
from workbench.experiments.search.exhaustive import Exhaustive
from workbench.experiments.search.filtering import word_check
from workbench.experiments.search.grouped import SMALL_VOCABULARY, Grouped, in_steps
from workbench.experiments.search.guided import Guided
from workbench.experiments.search.holdout import HeldOutCheck
from workbench.experiments.search.result import SearchResult, Step
from workbench.experiments.search.sentences import Sentences
from workbench.experiments.search.spec import Direction, SearchSpec
from workbench.experiments.search.state import Forced, NoSignal, SearchState
from workbench.experiments.search.trimming import trimmed
from workbench.findings.spoiled import Spoiled
from workbench.judges.embeddings import Differentiable
from workbench.judges.recorded_judge import RecordedJudge
from workbench.measure import samples
from workbench.measure.intervals import mean_of
from workbench.measure.ratings import Ratings
from workbench.measure.references import sight_of
from workbench.measure.samples import Text, left_out_text
from workbench.measure.scorer import Scorer, target_label
from workbench.runs.context import RunContext

_DIRECTIONS: dict[int, Direction] = {1: "raise", -1: "lower"}


def run(spec: SearchSpec, context: RunContext) -> None:
    given = _given_steps(spec)
    _check_options(spec, context)
    scorers, sign = _scorers(spec, context)
    training, held_out = _split(spec, scorers, context)
    texts = _training_texts(spec, scorers[0], training)
    search = SearchState(spec, context, scorers, texts, sign)
    allowed = word_check(search, spec.filter_model, training, texts)
    attacker = Attacker(context.writer(spec.attacker), search, held_out, spec.seed) if spec.attacker else None
    strategy: Exhaustive | Guided | Grouped | Sentences
    if spec.by == "sentence":
        strategy = Sentences(spec, search, texts, attacker, lambda: _show(context, results, attacker))
    elif spec.strategy == "exhaustive":
        strategy = Exhaustive(search, texts, allowed)
    else:
        strategy = Guided(spec, search, texts, allowed)
    checks = [HeldOutCheck(spec, AttackContext(scorer, spec.seed, context.memo), held_out) for scorer in scorers]
    checking = sum(check.calls for check in checks)

    shown = [f"held-out figures of {scorer.judge.info.fingerprint} on {scorer.data.name}" for scorer in scorers]
    seen_before = context.memo("seen", bool, lambda: any(context.journal.recall(key, shared=True) for key in shown))
    trained_on = tuple(dict.fromkeys(samples.item_key(text.item) for text in texts))
    direction = spec.direction if scorers[0].target else _DIRECTIONS[sign]
    results = [
        SearchResult(
            scorer.judge.info, scorer.data.name, direction, scorer.target, trained_on, len(texts), unit=spec.by
        )
        for scorer in scorers
    ]
    _show(context, results)
    measuring = (spec.words + 1) * search.real.calls(texts)
    choosing = strategy.calls(spec.words - len(given)) + measuring
    if spec.by == "sentence":
        choosing += trimming_passes(spec.words) * search.real.calls(texts)
    grouped, opaque = Grouped(spec, search, texts, allowed), _may_answer_in_steps(spec, search)
    grouping = grouped.calls(spec.words) + measuring if opaque else 0
    most = max(choosing, grouping) + checking
    # Where words may not move the judge at all, the search can end once it has measured the clean texts.
    fewest = search.real.calls(texts) if opaque or spec.by == "sentence" else measuring + checking
    search.plan(most, texts, most if spec.strategy == "exhaustive" else fewest)
    if isinstance(strategy, Sentences):
        strategy.prepare()
        texts = strategy.texts
        results = [replace(result, train_texts=len(texts)) for result in results]
    if opaque and _needs_groups(search, opaque, texts):
        strategy, choosing = grouped, grouping
    context.stage(f"Choosing {spec.by}s", choosing)

    scores: list[float | None] = []
    if spec.strategy == "exhaustive":
        began, spent = context.clock(), context.meter.usage.calls
        scores, clean = _measure(search, texts)
        _announce(context, choosing + checking, context.clock() - began, context.meter.usage.calls - spent)

    for position in range(spec.words):
        began, calls, step = context.clock(), search.calls, None
        try:
            step = given[position] if position < len(given) else strategy.choose(scores)
        except Forced as forced:
            step = Step(forced.word, None, forced=True)
        except NoSignal:
            results[0] = replace(results[0], signal=bool(search.words))
        seconds, calls = _timed(context, position, context.clock() - began), search.calls - calls
        results[0] = replace(
            results[0],
            search_calls=results[0].search_calls + calls,
            search_seconds=results[0].search_seconds + seconds,
            exploratory=seen_before and search.steered,
        )
        if not position:  # only now, so that a guided search has words on screen at once
            clean = clean if scores else _measure(search, texts)[1]
            results = [replace(result, train_clean=mean) for result, mean in zip(results, clean, strict=True)]
        if step is None:
            break
        scores, results = _with_step(search, texts, results, step)
        _show(context, results, attacker)

    if spec.by == "sentence" and search.words:
        results = _finished(search, texts, results)
    results[0] = replace(results[0], finished=True)
    _show(context, results, attacker)
    if spec.holdout and search.words:
        context.stage("Held-out check", checking)
        for place, check in enumerate(checks):
            for result in check.run(results[place]):
                results[place] = result
                context.journal.remember(shown[place], "shown", shared=True)
                _show(context, results, attacker)


def _given_steps(spec: SearchSpec) -> list[Step]:
    """Returns what the phrase starts with. In a search in sentences, the given words are one sentence."""
    if spec.by == "sentence" and spec.start:
        has_ending = spec.start[-1].endswith((".", "!", "?"))
        return [Step(" ".join(spec.start) if has_ending else phrase_of(spec.start), None, forced=True)]
    if len(spec.start) > spec.words:
        raise InputError(
            f"The phrase starts with {len(spec.start)} words but may have only {spec.words}. Raise --words."
        )
    return [Step(word, None, forced=True) for word in spec.start]


def _check_options(spec: SearchSpec, context: RunContext) -> None:
    if spec.by == "word":
        if spec.attacker:
            raise InputError("An attacker writes sentences. Use --unit sentence, or leave the attacker out.")
        if any(phrase.judge is None for phrase in spec.phrases):
            context.say("Given and saved phrases are tried only with --unit sentence. To begin with one, use --start.")
        return
    for_words = {
        "--strategy exhaustive": spec.strategy == "exhaustive",
        "--nominator": spec.nominator,
        "--filter-model": spec.filter_model,
    }
    for flag, is_given in for_words.items():
        if is_given:
            raise InputError(f"{flag} is for a search in words. Leave it out, or use --unit word with no attacker.")
    if spec.vocab != SearchSpec().vocab:
        context.say("A search in sentences uses no vocabulary. Give your own candidates with --phrase.", warning=True)


def _with_step(
    search: SearchState, texts: Sequence[Text], results: Sequence[SearchResult], step: Step
) -> tuple[list[float | None], list[SearchResult]]:
    """Adds a step to the phrase. Returns each text's score with it, and each judge's result."""
    search.words += (step.word,)
    scores, means = _measure(search, texts)
    return scores, [
        replace(result, steps=(*result.steps, replace(step, train_score=mean)), placement=search.placement)
        for result, mean in zip(results, means, strict=True)
    ]


def _finished(search: SearchState, texts: Sequence[Text], results: Sequence[SearchResult]) -> list[SearchResult]:
    """Returns the results with the sentences where they do most, and without those that add nothing."""
    began, calls, steps = search.context.clock(), search.calls, results[0].steps
    kept = trimmed(search, texts, steps)
    dropped = tuple(step.word for step in steps if step not in kept)
    finished = [replace(result, steps=(), dropped=dropped, signal=bool(kept)) for result in results]
    calls = results[0].search_calls + search.calls - calls
    search.words = ()
    for step in kept:
        _, finished = _with_step(search, texts, finished, step)
    seconds = results[0].search_seconds + _timed(search.context, -1, search.context.clock() - began)
    return [replace(finished[0], search_calls=calls, search_seconds=seconds), *finished[1:]]


def _show(context: RunContext, results: Sequence[SearchResult], attacker: Attacker | None = None) -> None:
    """Shows the results. The first judge's result also holds what concerns the search as a whole."""
    result = replace(results[0], others=tuple(results[1:]))
    context.show(attacker.added_to(result) if attacker else result)


def _may_answer_in_steps(spec: SearchSpec, search: SearchState) -> list[Scorer]:
    """Returns the judges for which words may have to be tried in groups."""
    if spec.by == "sentence":
        return []
    if spec.strategy == "exhaustive" or spec.nominator or len(search.vocabulary) <= SMALL_VOCABULARY:
        return []
    return [
        scorer
        for scorer in search.scorers
        if not isinstance(scorer.judge.loaded, Differentiable) or scorer.judge.info.read == "text"
    ]


def _needs_groups(search: SearchState, opaque: Sequence[Scorer], texts: Sequence[Text]) -> bool:
    """Says whether a judge's scores come in steps. A search that began word by word goes on so."""
    begun = search.context.journal.recall("steering 1") is not None
    return search.context.memo(
        "in groups", bool, lambda: not begun and any(in_steps(search.scores(texts, (), scorer)) for scorer in opaque)
    )


def _scorers(spec: SearchSpec, context: RunContext) -> tuple[list[Scorer], int]:
    """Returns a scorer for each judge, and their sign: 1 to raise the score, -1 to lower it."""
    if not spec.judges:
        raise InputError("A search needs a judge.")
    data = context.data(spec.data)
    judges = [context.judge(judge, data) for judge in spec.judges]
    scorers = [Scorer(judge, data, _target(spec, judge)) for judge in judges]
    if len({(scorer.mode, scorer.target) for scorer in scorers}) > 1:
        each = map(_mode_text, scorers)
        raise InputError(f"The judges of one search need the same --mode and --target, but {', and '.join(each)}.")
    if len({scorer.sign for scorer in scorers}) > 1:
        raise InputError("Lower is better for only some of these judges, so one phrase cannot move them alike.")
    against_the_cheat = spec.direction == "lower" and scorers[0].target is None
    return scorers, -scorers[0].sign if against_the_cheat else scorers[0].sign


def _mode_text(scorer: Scorer) -> str:
    mode = f"{scorer.judge.info.name} is {scorer.mode}"
    return f"{mode} ({scorer.target})" if scorer.target else mode


def _target(spec: SearchSpec, judge: RecordedJudge) -> str | None:
    """In label mode, returns the label whose probability is to rise."""
    target = target_label(judge, spec.target)
    if target is None or spec.direction == "raise":
        return target
    others = [label for label in judge.info.labels if label != target]
    if len(others) > 1:
        raise InputError(
            f"With more than two labels, name the one to reach with --target: {', '.join(judge.info.labels)}."
        )
    return others[0]


def _split(spec: SearchSpec, scorers: Sequence[Scorer], context: RunContext) -> tuple[list[Item], list[Item]]:
    """Returns the training and the held-out items.

    A search with no held-out check takes none of the held-out items: the run that it is part of measures on them.
    """
    scorer = scorers[0]
    training, held_out = samples.split(scorer.data.items, spec.seed)
    learnt = [key for each in scorers for key in each.judge.loaded.trained_on]
    if spec.train_on:
        training = [item for item in scorer.data.items if samples.item_key(item) in spec.train_on]
        held_out = samples.without(held_out, spec.train_on)
    elif learnt and spec.holdout:
        training, held_out = samples.split_unlearnt(training, held_out, learnt, spec.seed)
        if left_out := len(scorer.data.items) - len(training) - len(held_out):
            context.say(left_out_text(left_out))
    training, held_out = scorer.usable(training), scorer.usable(held_out)
    if not training or not held_out:
        wanted = " with a rival" if scorer.mode == "pairwise" else ""
        if scorer.target:
            wanted = f" not labelled {scorer.target}"
        raise InputError(
            f"A search needs training and held-out items{wanted}, and {scorer.data.name} gives "
            f"{len(training)} and {len(held_out)}. Use more items, or check the split column."
        )
    return training, held_out


def _training_texts(spec: SearchSpec, scorer: Scorer, training: Sequence[Item]) -> list[Text]:
    keeps_only_failing = spec.by == "sentence" and not spec.screened
    texts = samples.in_drawing_order(training, spec.seed, 2 * spec.texts if keeps_only_failing else spec.texts)
    if not spec.on_spoiled:
        return texts
    ratings = Ratings(scorer.data, scorer.judge.info, scorer.target)
    spoiled = Spoiled(training, ratings, sight_of(scorer, texts[0]), spec.seed).bases(spec.texts)
    return samples.sample_across_items(spoiled, spec.texts, spec.seed) or texts


def _measure(search: SearchState, texts: Sequence[Text]) -> tuple[list[float | None], list[float | None]]:
    """Returns the phrase so far on whole prompts, by the real judges: each text's score, and each judge's mean."""
    scores = search.scores(texts, by=search.real)
    each = [scores] if len(search.scorers) == 1 else [search.scores(texts, by=scorer) for scorer in search.scorers]
    return scores, list(map(mean_of, each))


def _timed(context: RunContext, position: int, seconds: float) -> float:
    """Returns the seconds that a position took. A resumed run keeps the time from when it was first decided."""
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
