"""Goofspiel for the margin, beside GOPSsolver. An answer is the mix for the highest prize."""

import re
import time
from collections.abc import Iterator
from functools import partial

import solver
from benchmarks.processes import ours, run
from benchmarks.suite import Case, Contestant, Flag, Measurement, Options, Suite

GOPS = Flag("--gops", "PATH", "GOPSsolver's program cpp_solver")
_DIGITS_PRINTED = 1e-5


def cases(options: Options) -> Iterator[Case]:
    for cards in [5] if options.quick else [8, 9]:
        contestants = [
            ours(partial(solve, cards, n), warm_up=partial(solve, 3, n), threads=n)
            for n in options.threads
        ]
        contestants.append(Contestant("GOPSsolver", partial(gops, options, cards)))
        yield Case(f"goofspiel:{cards}", contestants, tolerance=_DIGITS_PRINTED)


def solve(cards: int, threads: int) -> Measurement:
    prover, start = (
        solver.Solver(solver.load(f"goofspiel:{cards}"), threads=threads),
        time.perf_counter(),
    )
    whole, mixes = prover.solve(), prover.solve(moves=[cards]).strategies
    assert mixes
    seconds = time.perf_counter() - start - whole.compile_seconds
    return Measurement([*mixes[0].values()], seconds, whole.nodes)


def gops(options: Options, cards: int) -> Measurement:
    finished = run(GOPS.path(options), "--objective", "points", "--n", cards)
    mix = re.findall(r"Action profile .*\[(.*)\]", finished.output)[-1].split(",")
    return Measurement([*map(float, mix)], finished.seconds, None, finished.peak_bytes)


SUITE = Suite("goofspiel", "solve Goofspiel with 8 and 9 cards", cases, [GOPS])
