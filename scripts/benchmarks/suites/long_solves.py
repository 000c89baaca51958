"""What a checkpoint costs, and what more workers gain."""

from collections.abc import Iterator
from functools import partial
from typing import Any

import solver
from benchmarks.processes import call
from benchmarks.suite import Case, Contestant, Measurement, Options, Suite
from solver.support.cluster.connecting import connect

_POSITION, _DATABASE = "5 4 4 4 4 4 0 5 4 4 4 4 4 0", 16
_QUICK_POSITION, _QUICK_DATABASE = "3 3 3 3 3 3 0 3 3 3 3 3 3 0", 12


def cases(options: Options) -> Iterator[Case]:
    size = (_QUICK_POSITION, _QUICK_DATABASE) if options.quick else (_POSITION, _DATABASE)

    def contestant(name: str, **how: Any) -> Contestant:
        return Contestant(name, partial(call, partial(solve, *size, **how)))

    yield Case("checkpoint", [contestant("plain"), contestant("checkpoint", checkpoint="work")])
    yield Case("1 and 2 workers", [contestant(f"{n} workers", workers=n) for n in (1, 2)])
    yield Case("4 and 8 workers", [contestant(f"{n} workers", workers=n) for n in (4, 8)])


def solve(
    position: str, database: int, workers: int = 0, checkpoint: str | None = None
) -> Measurement:
    game = solver.load("kalah:6,4")
    options: dict[str, Any] = {"database": database, "table": "1GB", "threads": 1}
    solver.db.build(game, seeds=database)
    solver.solve(game, _QUICK_POSITION, checkpoint="warm-up")
    if workers:
        with connect(f"local:{workers}") as client:
            solver.solve(game, _QUICK_POSITION, cluster=client, job_nodes=1000, **options)
            result = solver.solve(game, position, cluster=client, **options)
    else:
        result = solver.solve(game, position, checkpoint=checkpoint, **options)
    return Measurement([result.lower], result.seconds, result.nodes)


SUITE = Suite("long-solves", "solve with a checkpoint, and on clusters", cases, by_default=False)
