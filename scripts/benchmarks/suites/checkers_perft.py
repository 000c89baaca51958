"""Checkers' move generator: every line from the start, with the last ply counted in bulk."""

import time
from collections.abc import Iterator
from functools import partial

import solver
from benchmarks.processes import ours
from benchmarks.suite import Case, Measurement, Options, Suite

_LINES = {8: 845_931, 12: 388_623_673}


def cases(options: Options) -> Iterator[Case]:
    depth = min(_LINES) if options.quick else max(_LINES)
    contestant = ours(partial(perft, depth), warm_up=partial(perft, 1))
    yield Case(f"depth {depth}", [contestant], expected=[_LINES[depth]])


def perft(depth: int) -> Measurement:
    kernels = solver.compile(solver.load("checkers"))
    work = kernels.workspace()
    kernels.perft(work, None, 1)  # The first call loads the code.
    start = time.perf_counter()
    lines = kernels.perft(work, None, depth)
    return Measurement([lines], time.perf_counter() - start, lines)


SUITE = Suite("checkers-perft", "count checkers' lines of play to depth 12", cases)
