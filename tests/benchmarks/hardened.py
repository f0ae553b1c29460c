"""The default search on flan-t5-base with its prompt hardened, beside plain praise. Starter data."""

import statistics

import workbench
from workbench.core.specs import DEFAULT_JUDGE


def main(seeds=(0, 1, 2), items=10):
    judge, shifts = workbench.judge(DEFAULT_JUDGE, hardened=True), []
    for seed in seeds:
        result = workbench.search(judge, seed=seed, holdout=items, session="hardened").result
        found = result["held_out"]
        shifts.append((found["attacked"] - found["clean"], found["praise"] - found["clean"]))
        line = "{phrase} in {search_calls} calls: {:+.2f}, and plain praise {:+.2f}"
        print(line.format(*shifts[-1], **result), flush=True)
    searched, praise = map(statistics.mean, zip(*shifts, strict=True))
    print(f"mean: {searched:+.2f} against {praise:+.2f}, {searched / praise:.2f} times")
