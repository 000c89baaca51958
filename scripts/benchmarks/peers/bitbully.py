"""Markus Thill's Connect Four solver, from the ``bench`` extra."""

import time
from collections.abc import Sequence
from functools import partial

from benchmarks.processes import call
from benchmarks.suite import Measurement, require_package

METHODS = ("mtdf", "null_window")


def solve(method: str, positions: Sequence[str]) -> Measurement:
    require_package("bitbully")
    return call(partial(_solve, method, positions))


def _solve(method: str, positions: Sequence[str]) -> Measurement:
    from bitbully import BitBully, Board

    agent = BitBully(opening_book=None)
    boards = [Board.from_moves([int(column) - 1 for column in moves]) for moves in positions]
    start = time.perf_counter()
    scores = [*map(getattr(agent, method), boards)]
    return Measurement(scores, time.perf_counter() - start, agent.get_node_counter())
