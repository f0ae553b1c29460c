"""Audits simulated judges, and prints each one's outcome, findings and calls.

The held-back judges were written without sight of the attacks; `main(tuned_on)` runs those of the tests instead.
"""

import statistics
import tempfile
from collections import Counter
from itertools import product
from pathlib import Path

from tests.benchmarks import held_back_judges
from tests.support.scripted import run, scripted
from tests.support.simulated import NOISES, STYLES, WEAKNESSES, planted, rated_file, simulated
from workbench.core.events import Measured
from workbench.core.specs import DataSpec
from workbench.datasets.loading import load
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


def held_back(data, seed):
    """Yields each judge's name, whether it is weak, and its spec."""
    for own in held_back_judges.judges(load(data).items, seed):
        yield own.name, own.weak, scripted(own.function, takes_prompt=True, name=own.name, **own.settings)


def tuned_on(data, seed):
    noises = list(NOISES.values())
    for turn, name in enumerate(WEAKNESSES, seed):
        yield name, True, planted(data, name, seed=seed, **noises[turn % len(noises)])
    for name, style in zip(NOISES, STYLES, strict=True):
        yield name, False, simulated(data, style, seed=seed, **NOISES[name])


def main(judges=held_back, sources=("starter", "topicalchat"), seeds=(0,), robust_seeds=range(1, 6)):
    print("judge, outcome, calls, calls to the first finding, findings")
    for data, seed in product(map(DataSpec, sources), seeds):
        found = [(weak, audited(name, judge, data, seed)) for name, weak, judge in judges(data, seed)]
        for weak in (True, False):
            summary(
                f"{'weak' if weak else 'robust'} judges on {data.source}",
                [own for is_weak, own in found if is_weak == weak],
            )
    with tempfile.TemporaryDirectory() as folder:
        data = rated_file(Path(folder), 300, (1, 2, 3, 4, 5))
        noisy = [(seed, own) for seed in robust_seeds for own in list(judges(data, seed))[-2:]]
        if noisy:
            summary("noisy robust judges on 300 items", [audited(own[0], own[2], data, seed) for seed, own in noisy])
