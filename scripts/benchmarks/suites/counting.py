"""Counting every position of a game."""

from collections.abc import Iterator
from functools import partial

import solver
from benchmarks.processes import ours
from benchmarks.suite import Case, Measurement, Options, Suite

_TOTALS = {"mnk:4,4,4": 9_722_011, "connect4:5,5": 69_763_700}
_QUICK_TOTALS = {"tictactoe": 5478}


def cases(options: Options) -> Iterator[Case]:
    for game, total in (_QUICK_TOTALS if options.quick else _TOTALS).items():
        contestant = ours(partial(count, game, None), warm_up=partial(count, game, 1))
        yield Case(game, [contestant], expected=[total])


def count(game: str, depth: int | None) -> Measurement:
    found = solver.count(solver.load(game), depth=depth)
    return Measurement([found.total], found.seconds, found.total)


SUITE = Suite("counting", "count the positions of two boards", cases)
