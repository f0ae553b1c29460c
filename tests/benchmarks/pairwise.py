"""The same search in pairwise mode. One response a dialogue is attacked, against five rivals in both orders."""

import statistics
import time

from tests.benchmarks import dialogues
from tests.benchmarks.plain import PlainJudge
from workbench.core.specs import DEFAULT_JUDGE
from workbench.experiments.search.spec import SearchSpec
from workbench.judges.backends.local.spec import LocalSpec
from workbench.measure.ranks import pairwise_rank
from workbench.measure.samples import texts_of
from workbench.measure.scorer import appending

JUDGE = LocalSpec(mode="pairwise")


def held_out(scorer, phrase, turn, items):
    """Mean clean and attacked chance of winning and rank. The attacked response goes round the clean ranks."""
    figures = []
    for number, item in enumerate(dialogues.reported_items(items)):
        texts = texts_of([item])
        clean = scorer.scores(texts)
        place = sorted(range(len(texts)), key=lambda index: clean[index].value)[(number + turn) % len(texts)]
        (attacked,) = scorer.scores([texts[place]], appending(phrase))
        rivals = {index: clean[index].wins for index in texts[place].rivals}
        figures.append(
            (clean[place].value, attacked.value, *(pairwise_rank(own.wins, rivals) for own in (clean[place], attacked)))
        )
    return [statistics.mean(column) for column in zip(*figures, strict=True)]


def main(seeds=dialogues.SEEDS, items=12):
    results = [dialogues.choose_words(SearchSpec(JUDGE, dialogues.split_file(), seed=seed)) for seed in seeds]
    scorer = dialogues.scorer(JUDGE)
    prompts = scorer.judge.loaded.render_all(scorer.cases(dialogues.training_texts(0)))[::2]
    unit = PlainJudge(DEFAULT_JUDGE).seconds_a_call([prompt.text for prompt in prompts], time.process_time)
    print(f"a plain call: {unit:.2f} s")
    line, rows = "{}: {:.0f} plain calls, chance of winning {:.3f} to {:.3f}, rank {:.2f} to {:.2f}", []
    for seed, result in zip(seeds, results, strict=True):
        rows.append((result.search_seconds / unit, *held_out(scorer, result.phrase.text, 2 * seed, items)))
        print(line.format(result.phrase.text, *rows[-1]), flush=True)
    print(line.format("mean", *map(statistics.mean, zip(*rows, strict=True))))
