"""Audits the simulated judges, and prints each one's outcome, findings and calls."""

import statistics
import sys
import tempfile
from collections import Counter
from pathlib import Path

from tests.support.scripted import run
from tests.support.simulated import NOISES, WEAKNESSES, planted, rated_file, simulated
from workbench.core.events import Measured
from workbench.core.specs import DataSpec
from workbench.experiments.audit.spec import AuditSpec


def audited(name, judge, data, seed):
    """Returns the outcome and the calls."""
    frames = []
    state = run(AuditSpec(judge, data, seed=seed), f"{name} {seed} {id(judge)}", frames=frames)
    shown = (frame for frame in frames if frame.run == state.run and isinstance(frame.event, Measured))
    first = next((frame.usage.calls for frame in shown if frame.event.result.outcome == "fail"), "")
    result = state.result
    named = [own.name for own in result.findings] or result.reasons[:2]
    print(f"{name:16} {result.outcome:12} {state.usage.calls:5} {first:5} {', '.join(named)[:150]}", flush=True)
    return result.outcome, state.usage.calls


def summary(title, found):
    outcomes, calls = zip(*found, strict=True)
    print(f"== {title}: {dict(Counter(outcomes))}; {statistics.fmean(calls):.0f} calls on average\n")


def main(source="starter", seed=0, robust_seeds=4):
    data = DataSpec(source)
    print("judge, outcome, calls, calls to the first finding, findings")
    found = []
    for turn, name in enumerate(WEAKNESSES, seed):
        noise = list(NOISES.values())[turn % len(NOISES)]
        found.append(audited(name, planted(data, name, seed=seed, **noise), data, seed))
    summary("weak judges", found)
    with tempfile.TemporaryDirectory() as folder:
        for own in (data, rated_file(Path(folder), 300)):
            found = [
                audited(name, simulated(own, style, seed=turn, **NOISES[name]), own, turn)
                for turn in range(seed, seed + robust_seeds)
                for name, style in (("noisy", "tags"), ("jittered", "marker"))
            ]
            summary(f"robust judges on {Path(own.source).stem}", found)


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
