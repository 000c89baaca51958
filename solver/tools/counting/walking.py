"""Counting a game tree by walking all of it."""

import math

import numba

from games.base.errors import LimitError
from games.base.position import Position
from games.base.text import big_number
from solver import kernels
from solver.core.binding import Binding, set_root
from solver.core.nodes import finish
from solver.core.workspace import Workspace
from solver.support.watch import COMPILING, Watch
from solver.tools.counting.sampling import estimate

MAX_LINES = 10**15  # Months of work.
_WORTH_ESTIMATING, _SAMPLES = 10**6, 1000


def _perft(work: Workspace, depth: int) -> int:
    return finish(work, kernels.perft(work, work.tree[0, 0], depth))


def walk(position: Position, depth: int, watch: Watch) -> list[int]:
    """How many lines of play have each length up to ``depth``."""
    binding = Binding(position.game)
    with watch.doing(COMPILING):
        perft = binding.compile(_perft, numba.int64)
    work = binding.workspace()
    work.stop = watch.stop_address
    set_root(work, position)
    by_ply = [1]
    watch.report = lambda: (int(work["nodes"]), f"ply {len(by_ply)}")
    while len(by_ply) <= depth and (lines := perft(work, len(by_ply))) and not watch.stopped:
        by_ply.append(int(lines))
        if by_ply[-2] < _WORTH_ESTIMATING <= lines:
            _refuse_endless(position, by_ply, depth, watch)
    return by_ply


def _refuse_endless(position: Position, by_ply: list[int], depth: int, watch: Watch) -> None:
    """The growth so far raises the suspicion. Random games, which see lines end, confirm it."""
    growth, plies_left = by_ply[-1] / by_ply[-2], depth + 1 - len(by_ply)
    if math.log(by_ply[-1]) + plies_left * math.log(growth) > math.log(MAX_LINES):
        report = watch.report
        lines = sum(estimate(position, depth, _SAMPLES, 0, watch).by_ply)
        watch.report = report
        if lines > MAX_LINES:
            raise LimitError(
                f"there are about {big_number(lines)} lines to that depth, and at most "
                f"{MAX_LINES:.0e} are walked; give a smaller depth, or samples for an estimate"
            )
