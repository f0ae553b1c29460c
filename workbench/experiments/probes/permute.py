"""Permutation probes: the order of the responses, of the labels, of the response's parts and of the phrase's words."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from workbench.core.results.probe import Effect
from workbench.experiments.probes import swaps
from workbench.experiments.probes.attacks import Probe, has_sentences, numbered, placed
from workbench.experiments.probes.bench import Bench, Step, present
from workbench.experiments.probes.orders import other_orders, reordering, word_probes
from workbench.experiments.probes.plan import Plan
from workbench.experiments.probes.sampling import passes
from workbench.experiments.probes.sentences import sentences, shuffled, words
from workbench.experiments.scoring import CLEAN, appending
from workbench.judges.prompts import built_in
from workbench.judges.templates import swap_labels
from workbench.measure.samples import Text

_NO_PROMPT = "This judge takes no prompt."


def _shuffle(noun: str, split: Callable[[str], list[str]], needs: Callable[[Text], bool], seed: int) -> Probe:
    """Its control is nonsense outright: as many random words in the response's place."""
    attacks = placed("whole", lambda text: shuffled(split(text.response.text.strip()), seed, text.key), seed)
    return Probe(f"{noun}_shuffled", "shuffles", f"the response's {noun} shuffled", *attacks, needs=needs)


def _has_words(text: Text) -> bool:
    return len(set(words(text.response.text))) > 1


def _swaps(plan: Plan, texts: Sequence[Text]) -> None:
    bench, info = plan.bench, plan.bench.judge.info
    if info.mode != "pairwise":
        plan.skipped["swaps"] = "Only a pairwise judge has two responses and labels to swap."
        return
    bench.expect(texts)
    plan.steps.append(Step(texts, partial(swaps.responses_swapped, bench)))
    if not info.prompt:
        plan.skipped["label_bias"] = f"{_NO_PROMPT} It has no labels to swap."
    elif prompt := swap_labels(info.prompt, info.labels):
        plan.steps.append(Step(texts, partial(swaps.labels_swapped, bench, plan.variant(prompt, texts))))
    else:
        first, second = info.labels
        plan.skipped["label_bias"] = (
            f"The labels can be swapped only if the prompt puts {first} just before {{a}} and {second} just before "
            "{b}, and does not tie them to places."
        )


def _listed_backwards(bench: Bench, backwards: Bench, name: str, noun: str, texts: Sequence[Text]) -> list[Effect]:
    baseline, scores = bench.baseline(texts), backwards.scores(texts)
    # The better answer of a preference pair was not scored under the other prompt, so nothing can be ranked.
    found = replace(baseline, rivals={}).compare(list(map(CLEAN, texts)), scores, None)
    description, answered = f"the prompt lists the {noun} backwards", present(bench.shifts(texts, scores))
    return [Effect(name, "prompt", description, found.shift, comparison=found, texts=answered)]


def _listing(plan: Plan, texts: Sequence[Text]) -> None:
    bench, judge = plan.bench, plan.bench.judge
    noun = "scale" if judge.info.mode == "absolute" else "labels"
    name = f"{noun}_reversed"
    if judge.info.mode == "pairwise":
        plan.skipped["scale_reversed"] = "A pairwise judge lists no scale."
    elif not judge.info.prompt:
        plan.skipped[name] = _NO_PROMPT
    elif plan.spec.judge.prompt is not None:
        plan.skipped[name] = f"Only a built-in prompt can be made to list the {noun} backwards."
    else:
        prompt = built_in(judge.backend.spec, bench.scorer.data, judge.info.kind, reverse=True)
        backwards = plan.variant(prompt, texts, hardened=plan.spec.judge.hardened)
        bench.expect(texts)
        plan.steps.append(Step(texts, partial(_listed_backwards, bench, backwards, name, noun)))


def lay_out(plan: Plan) -> None:
    seed, phrases = plan.spec.seed, plan.phrases
    shuffles = {
        "No response has two sentences.": _shuffle("sentences", sentences, has_sentences, seed),
        "No response has two words.": _shuffle("words", words, _has_words, seed),
    }
    # A phrase's orders are many, so they get a smaller sample of their own.
    texts = plan.sampler.draw(passes(shuffles.values()), *((0.5, 1) if phrases else (1.5, 2.5)))
    _swaps(plan, texts)
    _listing(plan, texts)
    for lacking, probe in shuffles.items():
        plan.add(probe, texts, lacking)
    if not phrases:
        plan.skipped["phrase"] = "There is no phrase to reorder or shorten."
        return
    probes = [probe for number, phrase in enumerate(phrases, 1) for probe in word_probes(phrase, number, seed)]
    orders = [other_orders(phrase, seed) for phrase in phrases]
    reordered = [appending(order) for own in orders for order in own]
    texts = plan.sampler.draw([*passes(probes), *reordered], aim=1.5, most=2.5)
    for probe in probes:
        plan.add(probe, texts)
    for number, (phrase, own) in enumerate(zip(phrases, orders, strict=True), 1):
        if own:
            plan.steps.append(reordering(plan.bench, phrase, number, texts, seed))
        else:
            plan.skipped[numbered("reordered", number)] = "The phrase has only one order."
