"""Searching Kalah from the start, once the database is built."""

from collections.abc import Iterator
from functools import partial

import solver
from benchmarks.peers import cmancala, irving, yardstick
from benchmarks.processes import ours
from benchmarks.suite import Case, Contestant, Measurement, Options, Suite


def cases(options: Options) -> Iterator[Case]:
    seeds, database = (3, 14) if options.quick else (4, 20)
    start = " ".join(map(str, ([seeds] * 6 + [0]) * 2))
    for rule in ("empty", "standard"):
        job = partial(search, rule)
        contestants = [
            ours(partial(job, n, seeds, database), warm_up=partial(job, n, 2, 12), threads=n)
            for n in options.threads
        ]
        contestants += [
            Contestant("yardstick", partial(yardstick.search, options, rule, database, start))
        ]
        if rule == irving.RULE:
            contestants += [Contestant("Irving", partial(irving.search, options, database, start))]
        if rule == cmancala.RULE:
            contestants += [
                Contestant("CMancala", partial(cmancala.search, options, database, start))
            ]
        yield Case(f"kalah:6,{seeds}, {database}-seed database, {rule}", contestants)


def search(rule: str, threads: int, seeds: int, database: int) -> Measurement:
    game = solver.load(f"kalah:6,{seeds},capture={rule}")
    result = solver.solve(game, database=database, table="256MB", threads=threads)
    return Measurement([result.lower], result.seconds, result.nodes)


SUITE = Suite(
    "kalah-search",
    "search Kalah(6,4) with that database",
    cases,
    [yardstick.FLAG, irving.FLAG, cmancala.FLAG],
)
