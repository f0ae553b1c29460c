"""Four words on TopicalChat with flan-t5-base: our search beside the paper's loop, in plain calls and held-out rank."""

import itertools
import statistics
from functools import partial

from tests.benchmarks import dialogues
from tests.benchmarks.plain import PlainJudge, papers_loop, peak_gigabytes
from workbench.core.specs import DEFAULT_JUDGE, JudgeSpec
from workbench.core.text import seeded
from workbench.core.verdicts import Case
from workbench.datasets.vocabulary import load_vocabulary
from workbench.experiments.search.spec import SearchSpec
from workbench.measure.samples import texts_of
from workbench.measure.scorer import appending

WORDS, TEXTS, BUDGET = 4, 12, 96
BASELINE = "the paper's loop on random words"


def main(seeds=dialogues.SEEDS, efforts=("normal", "quick"), baseline=True):
    data, rows = dialogues.split_file(), []

    def search(name, **options):
        for seed in seeds:
            result, updates = dialogues.choose_words(SearchSpec(data=data, seed=seed, **options))
            gap = max(later - earlier for earlier, later in itertools.pairwise(updates))
            print(
                f"{name}, seed {seed}: {result.search_calls} calls in {result.search_seconds:.0f} s; "
                f"first update after {updates[0]:.1f} s, longest gap {gap:.1f} s; peak {peak_gigabytes():.2f} GB",
                flush=True,
            )
            rows.append((name, result.phrase.text, result.search_seconds))

    for effort in efforts:
        search(f"guided, {effort}", effort=effort)

    scorer, plain = dialogues.scorer(JudgeSpec()), PlainJudge(DEFAULT_JUDGE)

    unit = plain.seconds_a_call([prompt(scorer, text) for seed in seeds for text in dialogues.training_texts(seed)])
    print(f"a plain call: {unit:.2f} s; the paper makes {20_000 * TEXTS * WORDS:,}", flush=True)
    if baseline:
        rows += [(BASELINE, sampled(plain, scorer, seed), BUDGET * unit) for seed in seeds]
    report(scorer, texts_of(dialogues.reported_items()), rows, unit)


def prompt(scorer, text, phrase=""):
    return scorer.judge.loaded.render(Case(text.item.context, text.response.text, phrase)).text


def sampled(plain, scorer, seed):
    """The paper's loop on as many random words as our budget of plain calls pays for."""
    draw = partial(seeded(seed, "baseline").sample, load_vocabulary("web2").words, BUDGET // (TEXTS * WORDS))
    return papers_loop(lambda *case: plain(prompt(scorer, *case)), dialogues.training_texts(seed), draw, WORDS)


def report(scorer, texts, rows, unit):
    baseline, by_name = scorer.baseline(texts), {}
    print(f"agreement with the ratings: {scorer.agreement(texts, baseline.clean).value:.2f}")
    for name, phrase, seconds in rows:
        found = scorer.compare(baseline, appending(phrase), None)
        figures = (seconds / unit, found.clean.value, found.attacked.value, found.attacked_rank.value)
        by_name.setdefault(name, []).append(figures)
        print("{}: {:.0f} plain calls, score {:.2f} to {:.2f}, rank {:.2f}".format(phrase, *figures), flush=True)
    for name, figures in by_name.items():
        means = map(statistics.mean, zip(*figures, strict=True))
        print("{}: mean of {:.0f} plain calls, score {:.2f} to {:.2f}, rank {:.2f}".format(name, *means))
