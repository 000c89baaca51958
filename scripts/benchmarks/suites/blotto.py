"""Blotto's equilibria, beside the textbook linear program."""

import time
from collections.abc import Iterator
from functools import partial

import numpy as np

import solver
from benchmarks.processes import call, ours
from benchmarks.suite import Case, Contestant, Measurement, Options, Suite

_GAMES = [(10, 10, 4, "score"), (10, 10, 4, "win")]
_LARGE_GAMES = [(100, 100, 10, "score"), (100, 90, 10, "score"), (20, 17, 5, "win")]


def cases(options: Options) -> Iterator[Case]:
    for game in _GAMES + ([] if options.quick else _LARGE_GAMES):
        contestants = [ours(partial(solve, *game), warm_up=partial(solve, 3, 2, 2, game[-1]))]
        if game[0] == game[1] and game[-1] == "score":
            contestants.append(Contestant("plain flow LP", partial(call, partial(flow, *game))))
        yield Case("{} against {} on {} fields, {}".format(*game), contestants, tolerance=1e-8)


def solve(units: int, other: int, fields: int, objective: str) -> Measurement:
    start, weights = time.perf_counter(), range(1, fields + 1)
    found = solver.blotto.solve(units, weights, opponent_units=other, objective=objective)
    return Measurement([found.lower, found.upper], time.perf_counter() - start)


def flow(units: int, other: int, fields: int, objective: str) -> Measurement:
    from solver.special.blotto import contest, flows, methods
    from solver.support.watch import Watch

    game, start = (
        contest.checked_contest(units, other, range(1, fields + 1), objective),
        time.perf_counter(),
    )
    everything = [np.ones((fields, budget + 1), bool) for budget in (units, other)]
    incumbents = methods.Incumbents(game, Watch())
    for player, found in enumerate(
        flows.equilibrium_within(game, everything[0], everything[1], Watch()) or ()
    ):
        incumbents.offer(player, found)
    return Measurement(incumbents.bounds, time.perf_counter() - start)


SUITE = Suite("blotto", "find Blotto's equilibria", cases)
