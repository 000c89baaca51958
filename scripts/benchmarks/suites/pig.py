"""Pig, beside OpenSpiel's value iteration. An answer is the first player's chance to win."""

import time
from collections.abc import Iterator
from functools import partial

import solver
from benchmarks.peers import open_spiel
from benchmarks.processes import ours
from benchmarks.suite import Case, Contestant, Measurement, Options, Suite

_CHANCES = {20: 0.6155585498, 100: 0.5305927253}
_PEERS_GOAL = 20
# We prove a value to 1e-9. OpenSpiel stops once a sweep changes none by that much, which is sooner.
_THRESHOLD, _TOLERANCE = 1e-9, 1e-8


def cases(options: Options) -> Iterator[Case]:
    for goal in [_PEERS_GOAL] if options.quick else _CHANCES:
        near_the_end = f"{goal - 2} {goal - 2} 0 first"
        contestants = [ours(partial(solve, goal), warm_up=partial(solve, goal, near_the_end))]
        if goal == _PEERS_GOAL:
            contestants.append(Contestant("OpenSpiel", partial(open_spiel.pig, goal, _THRESHOLD)))
        yield Case(f"goal {goal}", contestants, [_CHANCES[goal]], tolerance=_TOLERANCE)


def solve(goal: int, position: str | None = None) -> Measurement:
    game, start = solver.load(f"pig:{goal}"), time.perf_counter()
    found = solver.solve(game, position, threads=1)
    return Measurement([(1 + found.lower) / 2], time.perf_counter() - start, found.nodes)


SUITE = Suite("pig", "solve the dice game Pig", cases)
