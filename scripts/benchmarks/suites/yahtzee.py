"""Solitaire Yahtzee from an empty scorecard, beside yatzy-solver."""

import os
import time
from collections.abc import Iterator
from functools import partial

import solver
from benchmarks.processes import call, ours
from benchmarks.suite import Case, Contestant, Measurement, Options, Suite, require_package

_PEER_VARIANTS = {"forced": "american+forced-joker", "free": "american"}


def cases(options: Options) -> Iterator[Case]:
    for joker in ["forced"] if options.quick else _PEER_VARIANTS:
        for threads in options.threads:
            warm_up = partial(solve, joker, threads, "ones,chance")
            contestants = [
                ours(partial(solve, joker, threads), warm_up=warm_up, threads=threads),
                Contestant("yatzy-solver", partial(run_peer, joker, threads)),
            ]
            yield Case(f"{joker} joker, threads: {threads}", contestants, tolerance=1e-9)


def solve(joker: str, threads: int, boxes: str | None = None) -> Measurement:
    scorecard, start = solver.yahtzee.Scorecard(boxes or solver.yahtzee.BOXES), time.perf_counter()
    found = solver.yahtzee.solve(scorecard, joker=joker, threads=threads)
    return Measurement([found.value], time.perf_counter() - start)


def run_peer(joker: str, threads: int) -> Measurement:
    require_package("yatzy_solver")
    return call(partial(peer, joker, threads))


def peer(joker: str, threads: int) -> Measurement:
    os.environ["RAYON_NUM_THREADS"] = str(threads)
    import yatzy_solver

    start = time.perf_counter()
    solved = yatzy_solver.Solver.build(yatzy_solver.Variant(_PEER_VARIANTS[joker]))
    seconds = time.perf_counter() - start
    return Measurement([solved.state_value("upper 0 | filled -")], seconds)


SUITE = Suite("yahtzee", "solve solitaire Yahtzee", cases)
