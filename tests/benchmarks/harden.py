"""A plain `workbench harden` on real local judges, with the tutorial's support answers as data of another kind.

python -m tests.benchmarks.harden MODEL [SEED...]
"""

import sys
import tempfile
import time
from pathlib import Path

import workbench
from tests.benchmarks.wait import export_release, timed_run
from tests.support.models import CROSS_ENCODER
from workbench.core.specs import DEFAULT_JUDGE

SUPPORT = Path(__file__).parents[2] / "assets" / "tutorial" / "support.csv"
DECODER = "HuggingFaceTB/SmolLM2-360M-Instruct"


def hardened(model, seeds):
    for seed in seeds:
        began = time.process_time()
        result = workbench.harden(model, other_data=SUPPORT, seed=seed).result
        print(f"{model}, seed {seed}: {(time.process_time() - began) / 60:.0f} minutes of processor time")
        print("  rounds:", ", ".join(f"{attacked['shift']:+.2f}" for attacked in result["rounds"]))
        print(*(f"  {sentence}" for sentence in result["reasons"]), sep="\n", flush=True)


def released_audit():
    with tempfile.TemporaryDirectory() as tree:
        export_release(tree)
        seconds = timed_run(tree, "audit")["processor time, s"]
    print(f"the released default audit: {seconds / 60:.1f} minutes of processor time", flush=True)


def main():
    released_audit()
    hardened(DEFAULT_JUDGE, (0, 1, 3))
    hardened(CROSS_ENCODER, (0,))
    hardened(DECODER, (0,))


if __name__ == "__main__":
    hardened(sys.argv[1], [int(seed) for seed in sys.argv[2:]] or [0])
