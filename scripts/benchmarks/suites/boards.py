"""Large empty boards."""

from collections.abc import Iterator
from functools import partial

import solver
from benchmarks.peers import steininger
from benchmarks.processes import ours
from benchmarks.suite import Case, Contestant, Measurement, Options, Suite

_VALUES = {"connect4": 1, "mnk:5,5,4": 0}
_QUICK_VALUES = {"connect4:4,4": 0, "mnk:4,4,3": 1}


def cases(options: Options) -> Iterator[Case]:
    for game, value in (_QUICK_VALUES if options.quick else _VALUES).items():
        contestants = [
            ours(partial(solve, game, n), warm_up=partial(solve, game, n, seconds=2), threads=n)
            for n in options.threads
        ]
        if game == steininger.GAME:
            contestants += [Contestant("Steininger", partial(steininger.solve, options))]
        yield Case(game, contestants, expected=[value])


def solve(game: str, threads: int, seconds: float | None = None) -> Measurement:
    result = solver.solve(solver.load(game), threads=threads, seconds=seconds)
    return Measurement([result.lower], result.seconds, result.nodes)


SUITE = Suite(
    "boards", "solve the empty connect4 and mnk:5,5,4", cases, [steininger.FLAG], by_default=False
)
