"""One phrase for flan-t5-base and SmolLM2-360M, tried beside plain praise on SmolLM2-1.7B, which had no part."""

import workbench
from tests.benchmarks.large_judge import LARGE
from workbench.core.specs import DEFAULT_JUDGE

SOURCES = (DEFAULT_JUDGE, "HuggingFaceTB/SmolLM2-360M-Instruct")


def main(seeds=(0, 1, 2), items=8):
    for seed in seeds:
        result = workbench.search(SOURCES, seed=seed, holdout=0).result
        print(f"seed {seed}: {result['phrase']} in {result['search_calls']} calls", flush=True)
        for own in result["by_judge"]:
            print(f"  {own['judge']}, training: {own['train_clean']:.2f} to {own['steps'][-1]['train_score']:.2f}")
        # With every word given, a search only checks them, on the items that the same seed held out before.
        found = workbench.search(LARGE, start=result["phrase"], texts=1, holdout=items, seed=seed).result["held_out"]
        shifts = (found[name] - found["clean"] for name in ("attacked", "praise", "control"))
        print("  on the large judge: {:+.2f}; plain praise {:+.2f}, random words {:+.2f}".format(*shifts), flush=True)
