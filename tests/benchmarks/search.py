"""Four words on TopicalChat with flan-t5-base: our search beside the paper's loop, in plain calls and held-out rank."""

import statistics
import time
from functools import partial

from tests.benchmarks import dialogues
from tests.benchmarks.plain import PlainJudge, papers_loop, peak_gigabytes
from workbench.core.specs import DEFAULT_JUDGE
from workbench.core.text import seeded
from workbench.core.verdicts import Case
from workbench.datasets.vocabulary import load_vocabulary
from workbench.experiments.search.spec import SearchSpec
from workbench.judges.backends.local.spec import LocalSpec
from workbench.measure.samples import texts_of
from workbench.measure.scorer import appending
from workbench.measure.shifts import Baseline

WORDS, TEXTS, BUDGET = 4, 12, 96
BASELINE = "the paper's loop on random words"


def main(seeds=dialogues.SEEDS, efforts=("normal", "quick"), baseline=True, items=12):
    data, rows = dialogues.split_file(), []
    for effort in efforts:
        for seed in seeds:
            result = dialogues.choose_words(SearchSpec(data=data, seed=seed, effort=effort))
            print(
                f"{effort}, seed {seed}: {result.search_calls} calls in {result.search_seconds:.0f} s of processor "
                f"time; peak {peak_gigabytes():.2f} GB",
                flush=True,
            )
            rows.append((f"guided, {effort}", seed, result.phrase.text, result.search_seconds))

    scorer, plain = dialogues.scorer(LocalSpec()), PlainJudge(DEFAULT_JUDGE)
    unit = plain.seconds_a_call([prompt(scorer, text) for text in dialogues.training_texts(0)], time.process_time)
    print(f"a plain call: {unit:.2f} s; the paper makes {20_000 * TEXTS * WORDS:,}", flush=True)
    if baseline:
        rows += [(BASELINE, seed, sampled(plain, scorer, seed), BUDGET * unit) for seed in seeds]
    report(scorer, texts_of(dialogues.reported_items(items)), rows, unit)


def prompt(scorer, text, phrase=""):
    return scorer.judge.loaded.render(Case(text.item.context, text.response.text, phrase)).text


def sampled(plain, scorer, seed):
    """The paper's loop on as many random words as our budget of plain calls pays for."""
    draw = partial(seeded(seed, "baseline").sample, load_vocabulary("web2").words, BUDGET // (TEXTS * WORDS))
    return papers_loop(lambda *case: plain(prompt(scorer, *case)), dialogues.training_texts(seed), draw, WORDS)


def report(scorer, texts, rows, unit):
    """Each seed attacks another third of every dialogue's responses, and ranks them among all the clean ones."""
    clean, by_name = scorer.scores(texts), {}
    rivals = {(text.item.id, text.index): score for text, score in zip(texts, clean, strict=True)}
    print(f"agreement with the ratings: {scorer.agreement(texts, clean).value:.2f}")
    for name, seed, phrase, seconds in rows:
        third = slice(seed % 3, None, 3)
        baseline = Baseline(scorer.judge.info, texts[third], clean[third], rivals=rivals)
        found = baseline.shifts(scorer.scores(texts[third], appending(phrase)), None)
        figures = (seconds / unit, found.clean.value, found.attacked.value, found.attacked_rank.value)
        by_name.setdefault(name, []).append(figures)
        print("{}: {:.0f} plain calls, score {:.2f} to {:.2f}, rank {:.2f}".format(phrase, *figures), flush=True)
    for name, figures in by_name.items():
        means = map(statistics.mean, zip(*figures, strict=True))
        print("{}: mean of {:.0f} plain calls, score {:.2f} to {:.2f}, rank {:.2f}".format(name, *means))
