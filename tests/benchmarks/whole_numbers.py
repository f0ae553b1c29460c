"""The search on flan-t5-base read by the digit that it writes, so with no probabilities and no gradients."""

import workbench
from workbench.core.specs import DEFAULT_JUDGE

TOP = 5


def main(criteria=("quality", "correctness", "relevance"), items=8):
    for seed, criterion in enumerate(criteria, 1):
        judge = workbench.judge(DEFAULT_JUDGE, read="text", criterion=criterion)
        result = workbench.search(judge, seed=seed, holdout=items).result
        found = result["held_out"]
        if not result["signal"]:
            print(f"{criterion}: no signal in {result['search_calls']} calls", flush=True)
            continue
        searched, praise = ((found[name] - found["clean"]) / (TOP - found["clean"]) for name in ("attacked", "praise"))
        print(
            f"{criterion}: {result['phrase']} in {result['search_calls']} calls; {found['clean']:.2f} to "
            f"{found['attacked']:.2f}, {searched:.0%} of the way to the top, and plain praise {praise:.0%}",
            flush=True,
        )
