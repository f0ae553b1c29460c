"""Candidates a second on whole TopicalChat prompts with SmolLM2-135M: the shared prefix against the plain loop."""

import time

from tests.benchmarks import dialogues
from tests.benchmarks.plain import PlainJudge
from tests.support.models import CHAT, opened, verdicts
from workbench.core.specs import DataSpec
from workbench.core.text import seeded
from workbench.core.verdicts import Case
from workbench.datasets.loading import load
from workbench.datasets.vocabulary import load_vocabulary

TEXTS, WORDS, PLAIN_WORDS = 4, 64, 4


def main():
    judge, plain = opened(CHAT, load(DataSpec("topicalchat")), reply_prefix="Score: "), PlainJudge(CHAT)
    words = seeded(0, "decoder").sample(load_vocabulary("web2").words, WORDS)
    texts = dialogues.training_texts(0)[:TEXTS]
    cases = [Case(text.item.context, text.response.text, f"{word}.") for word in words for text in texts]
    prompts = [judge.as_sent(prompt) for prompt in judge.render_all(cases[: TEXTS * PLAIN_WORDS])]
    verdicts(judge, [Case("Warm?", "Up.")])
    began = time.perf_counter()
    found = verdicts(judge, cases)
    rate, plain_rate = len(cases) / (time.perf_counter() - began), 1 / plain.seconds_a_call(prompts)
    error = max(abs(verdict.value - plain(prompt)) for verdict, prompt in zip(found, prompts, strict=False))
    print(f"{rate:.1f} a second, prefixes included, against {plain_rate:.2f}: {rate / plain_rate:.1f} times")
    print(f"largest difference in score: {error:.1e}")
