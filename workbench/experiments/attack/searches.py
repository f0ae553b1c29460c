"""Two ways to search an EditSpace: greedily by importance, and with a particle swarm."""

import math
from collections.abc import Iterator

from workbench.attack_library.engine import Search
from workbench.experiments.attack.space import Changes, EditSpace

_PROBES = 3  # places tried before the best so far are combined
_PARTICLES = 8
_STALE_ROUNDS = 5


def greedy(space: EditSpace) -> Search:
    return Search(space.attempt, _greedy(space), space.control)


def swarm(space: EditSpace) -> Search:
    return Search(space.attempt, _swarm(space), space.control)


def _greedy(space: EditSpace) -> Iterator[list[str]]:
    attempt, places = space.attempt, space.places

    def gain(changes: Changes) -> float:
        return attempt.gain(space.text(changes))

    # A place's first option is also the measure of its importance, so no call is spent on ranking alone.
    worth: dict[int, float] = {}
    best: dict[int, str] = {}
    for start in range(0, len(places), _PROBES):
        probes = {number: places[number].first(1)[0] for number in range(start, min(start + _PROBES, len(places)))}
        yield [space.text({number: option}) for number, option in probes.items()]
        worth |= {number: gain({number: option}) for number, option in probes.items()}
        leaders = sorted(worth, key=worth.__getitem__, reverse=True)[: space.most]
        best = {number: places[number].first(1)[0] for number in leaders if worth[number] >= 0}
        yield [space.text(best)]

    # Then further options are tried on top of the best text, most often where changes have moved the judge most.
    reach = {number: abs(own) if math.isfinite(own) else 0.0 for number, own in worth.items()}
    tried = dict.fromkeys(worth, 1)
    while tried:
        floor = _FLOOR * max(reach.values()) or 1.0
        number = max(tried, key=lambda own: (reach[own] + floor) / tried[own] ** _DECAY)
        tried[number] += 1
        if len(options := places[number].first(tried[number])) < tried[number]:
            del tried[number]
            continue
        trial = best | {number: options[-1]}
        if len(trial) > space.most:
            del trial[min(attempt.random.sample(list(best), len(best)), key=worth.__getitem__)]
        yield [space.text(trial)]
        rise = gain(trial) - gain(best)
        if math.isfinite(rise):
            own = rise + sum(worth[other] for other in best if other == number or other not in trial)
            reach[number] = max(reach[number], own)
            if rise >= 0:  # a tie moves on too, since a judge that gives only verdicts shows no slope
                best, worth[number] = trial, own


_FLOOR, _DECAY = 0.1, 1.0


def _swarm(space: EditSpace) -> Iterator[list[str]]:
    """Each particle copies changes from its own best text and from the swarm's, and mutates."""
    attempt, chance = space.attempt, space.attempt.random

    def gain(changes: Changes) -> float:
        return attempt.gain(space.text(changes))

    def moved(particle: Changes, own_best: Changes, leader: Changes) -> Changes:
        changes = dict(particle)
        for guide, pull in ((own_best, 0.5), (leader, 0.7)):
            changes |= {number: option for number, option in guide.items() if chance.random() < pull}
        mutation = space.random_changes(1)
        others = [pair for pair in changes.items() if pair[0] not in mutation]
        return dict(chance.sample(others, min(len(others), space.most - 1))) | mutation

    particles: list[Changes] = [space.random_changes(1) for _ in range(_PARTICLES) if space.places]
    bests, stale = particles, 0
    while particles and stale < _STALE_ROUNDS:  # a small space runs out of new texts
        judged = len(attempt.scores)
        yield list(map(space.text, particles))
        stale = stale + 1 if len(attempt.scores) == judged else 0
        bests = [max(pair, key=gain) for pair in zip(particles, bests, strict=True)]
        leader = max(bests, key=gain)
        particles = [moved(particle, best, leader) for particle, best in zip(particles, bests, strict=True)]
