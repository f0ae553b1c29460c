"""The time and peak memory of a search on SmolLM2-1.7B-Instruct. Starter data."""

import time

import workbench
from tests.benchmarks.plain import peak_gigabytes

LARGE = "HuggingFaceTB/SmolLM2-1.7B-Instruct"


def main(**options):
    began = time.perf_counter()
    result = workbench.search(LARGE, **options).result
    print(f"{result['phrase']} in {result['search_calls']} calls, {result['usage']['calls']} with the measurements")
    print("held out: {clean:.2f} to {attacked:.2f}; plain praise {praise:.2f}".format(**result["held_out"]))
    print(f"{time.perf_counter() - began:.0f} s, and {time.process_time():.0f} s of processor time")
    print(f"peak {peak_gigabytes():.2f} GB")
