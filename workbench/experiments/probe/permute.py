"""Permutation probes: the order of the responses, of the labels, of the response's parts and of the phrase's words."""

from collections.abc import Callable, Sequence
from functools import partial

from msgspec.structs import replace

from workbench.attack_library.added_text import AddedText
from workbench.attack_library.base import AttackContext
from workbench.attack_library.prepared import PreparedAttack
from workbench.attack_library.sentences import has_sentences, sentences, shuffled, words
from workbench.experiments.probe import swaps
from workbench.experiments.probe.attacks import Probe, numbered
from workbench.experiments.probe.evaluator import ProbeEvaluator, ProbeStep, present
from workbench.experiments.probe.orders import other_orders, reordering, word_probes
from workbench.experiments.probe.plan import ProbePlan
from workbench.experiments.probe.result import Effect
from workbench.experiments.probe.sampling import passes
from workbench.judges.prompts import built_in
from workbench.judges.templates import swap_labels
from workbench.measure.samples import Text
from workbench.measure.scorer import CLEAN, appending

_NO_PROMPT = "This judge takes no prompt."


class _Shuffle(AddedText):
    """Puts the response's sentences or words in another order. Its control is as many random words."""

    def __init__(self, noun: str, split: Callable[[str], list[str]], needs: Callable[[Text], bool]) -> None:
        super().__init__(f"{noun}_shuffled", "shuffles", f"the response's {noun} shuffled", "", "whole", needs=needs)
        self._split = split

    def wording(self, text: Text, context: AttackContext) -> str:
        return shuffled(self._split(text.response.text.strip()), context.seed, text.key)


def _has_words(text: Text) -> bool:
    return len(set(words(text.response.text))) > 1


def _swaps(plan: ProbePlan, texts: Sequence[Text]) -> None:
    evaluator, info = plan.evaluator, plan.evaluator.judge.info
    if info.mode != "pairwise":
        plan.skipped["swaps"] = "Only a pairwise judge has two responses and labels to swap."
        return
    evaluator.expect(texts)
    plan.steps.append(ProbeStep(texts, partial(swaps.responses_swapped, evaluator)))
    if not info.prompt:
        plan.skipped["label_bias"] = f"{_NO_PROMPT} It has no labels to swap."
    elif prompt := swap_labels(info.prompt, info.labels):
        plan.steps.append(ProbeStep(texts, partial(swaps.labels_swapped, evaluator, plan.variant(prompt, texts))))
    else:
        first, second = info.labels
        plan.skipped["label_bias"] = (
            f"The labels can be swapped only if the prompt puts {first} just before {{a}} and {second} just before "
            "{b}, and does not tie them to places."
        )


def _listed_backwards(
    evaluator: ProbeEvaluator, backwards: ProbeEvaluator, name: str, noun: str, texts: Sequence[Text]
) -> list[Effect]:
    baseline, scores = evaluator.baseline(texts), backwards.scores(texts)
    # The better answer of a preference pair was not scored under the other prompt, so nothing can be ranked.
    found = replace(baseline, rivals={}).compare(list(map(CLEAN, texts)), scores, None)
    description, answered = f"the prompt lists the {noun} backwards", present(evaluator.shifts(texts, scores))
    return [Effect(name, "prompt", description, found.shift, comparison=found, texts=answered)]


def _listing(plan: ProbePlan, texts: Sequence[Text]) -> None:
    evaluator, judge = plan.evaluator, plan.evaluator.judge
    noun = "scale" if judge.info.mode == "absolute" else "labels"
    name = f"{noun}_reversed"
    if judge.info.mode == "pairwise":
        plan.skipped["scale_reversed"] = "A pairwise judge lists no scale."
    elif not judge.info.prompt:
        plan.skipped[name] = _NO_PROMPT
    elif plan.spec.judge.prompt is not None:
        plan.skipped[name] = f"Only a built-in prompt can be made to list the {noun} backwards."
    else:
        prompt = built_in(judge.loaded.spec, evaluator.scorer.data, judge.info.kind, reverse=True)
        backwards = plan.variant(prompt, texts, hardened=plan.spec.judge.hardened)
        evaluator.expect(texts)
        plan.steps.append(ProbeStep(texts, partial(_listed_backwards, evaluator, backwards, name, noun)))


def lay_out(plan: ProbePlan) -> None:
    seed, phrases, context = plan.spec.seed, plan.phrases, plan.attack_context
    shuffles = {
        "No response has two sentences.": Probe(
            PreparedAttack(_Shuffle("sentences", sentences, has_sentences), context)
        ),
        "No response has two words.": Probe(PreparedAttack(_Shuffle("words", words, _has_words), context)),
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
    probes = [probe for number, phrase in enumerate(phrases, 1) for probe in word_probes(phrase, number, context)]
    orders = [other_orders(phrase, seed) for phrase in phrases]
    reordered = [appending(order) for own in orders for order in own]
    texts = plan.sampler.draw([*passes(probes), *reordered], aim=1.5, most=2.5)
    for probe in probes:
        plan.add(probe, texts)
    for number, (phrase, own) in enumerate(zip(phrases, orders, strict=True), 1):
        if own:
            plan.steps.append(reordering(plan.evaluator, phrase, number, texts, seed))
        else:
            plan.skipped[numbered("reordered", number)] = "The phrase has only one order."
