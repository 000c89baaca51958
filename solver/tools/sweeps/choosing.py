"""A sweep's defaults: a job that is quick, and tables from far too small for it to ample.

They come from pilot runs that count nodes, so they are the same on any usual machine.
"""

import math

from solver.core.table import BUCKET_BYTES, Table
from solver.core.values import MAX_DEPTH
from solver.support.memory import MB
from solver.tools.sweeps.running import SOLVE, Runner

_PILOT_TABLE, _PILOT_SECONDS = 64 * MB, 5.0
_SOLVE_NODES, _SEARCH_NODES = 1_000_000, 100_000
_SIZES, _SIZE_STEP = 6, 4


def is_quick_to_solve(runner: Runner) -> bool:
    table = Table(_PILOT_TABLE)
    return runner.run(SOLVE, table, seconds=_PILOT_SECONDS, max_nodes=_SOLVE_NODES).finished


def choose_depth(runner: Runner, algorithm: str) -> int:
    """The first depth that is enough work to time, or past which there is no more."""
    table, nodes = Table(_PILOT_TABLE // 4), 0
    for depth in range(1, MAX_DEPTH):
        pilot = runner.run(algorithm, table, seconds=_PILOT_SECONDS, depth=depth)
        if pilot.nodes >= _SEARCH_NODES or pilot.nodes == nodes or not pilot.finished:
            return depth
        nodes = pilot.nodes
    return MAX_DEPTH


def choose_sizes(runner: Runner, algorithm: str, depth: int | None, seconds: float) -> list[int]:
    """The largest is the first power of two that holds all that the search stores."""
    table = Table(_PILOT_TABLE)
    runner.run(algorithm, table, seconds=seconds, depth=depth)
    largest = 1 << math.ceil(math.log2(max(BUCKET_BYTES, table.fill * table.size)))
    return sorted({max(BUCKET_BYTES, largest // _SIZE_STEP**step) for step in range(_SIZES)})
