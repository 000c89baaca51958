"""Labelling random Kalah positions, every move included, from nothing."""

import os
import time
from collections.abc import Iterator
from functools import partial
from tempfile import TemporaryDirectory

import solver
from benchmarks.processes import call
from benchmarks.suite import Case, Contestant, Measurement, Options, Suite


def cases(options: Options) -> Iterator[Case]:
    seeds, counts = (12, [1000]) if options.quick else (24, [100_000, 1_000_000])
    for count in counts:
        contestant = Contestant("solver, all cores", partial(call, partial(label, count, seeds)))
        yield Case(f"{count:,} positions of up to {seeds} seeds", [contestant])


def label(count: int, seeds: int) -> Measurement:
    with TemporaryDirectory() as empty:
        os.environ["NUMBA_CACHE_DIR"] = empty
        game, start = solver.load("kalah:6,4"), time.perf_counter()
        labels = solver.label(game, solver.sample(game, count, seeds=seeds))
        return Measurement([int(labels.values.sum())], time.perf_counter() - start, labels.nodes)


SUITE = Suite("labelling", "label random Kalah positions, compiling included", cases)
