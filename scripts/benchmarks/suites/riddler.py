"""FiveThirtyEight's Riddler tournaments: ranking the entries, and proving the best response."""

import time
from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np

from benchmarks.processes import call, ours
from benchmarks.suite import Case, Contestant, Flag, Measurement, Options, Suite
from games.blotto import Plans
from solver import blotto
from solver.special.blotto.plan_files import read_plans

DATA = Flag("--riddler-data", "DIR", "the folder of castle-solutions.csv and the next two rounds")
FILES = "castle-solutions.csv", "castle-solutions-2.csv", "castle-solutions-3.csv"


def cases(options: Options) -> Iterator[Case]:
    for number, name in enumerate(FILES[: 1 if options.quick else None], 1):
        path = DATA.path(options, name)
        for copies in (1, 10) if number == 1 and not options.quick else (1,):
            contestants = [
                ours(partial(rank, path, copies), warm_up=partial(rank, path, 1)),
                Contestant("NumPy", partial(call, partial(rank_with_numpy, path, copies))),
            ]
            yield Case(f"round {number}" + (f", {copies} copies" * (copies > 1)), contestants)
        job = partial(respond, path, 0.5 if options.quick else None)
        yield Case(f"round {number}, respond", [ours(job, warm_up=partial(respond, path, 0))])


def rank(path: Path, copies: int) -> Measurement:
    source = path if copies == 1 else plans_in(path, copies).tolist()
    start = time.perf_counter()
    winner = blotto.tournament(source).ranking[0]
    return Measurement([winner.wins + winner.ties / 2], time.perf_counter() - start)


def rank_with_numpy(path: Path, copies: int) -> Measurement:
    plans = plans_in(path, copies)
    start = time.perf_counter()
    weights = np.arange(1, plans.shape[1] + 1)
    lead = max(np.sign(np.sign(plan - plans) @ weights).sum() for plan in plans)
    return Measurement([float(len(plans) - 1 + lead) / 2], time.perf_counter() - start)


def respond(path: Path, seconds: float | None) -> Measurement:
    best = blotto.respond(path, seconds=seconds)
    return Measurement([best.wins + best.ties / 2], best.seconds, best.nodes)


def plans_in(path: Path, copies: int) -> Plans:
    return np.array([entry.plan for entry in read_plans(path).entries] * copies, np.int64)


SUITE = Suite("riddler", "rank the Riddler's Blotto entries, and beat them", cases, [DATA])
