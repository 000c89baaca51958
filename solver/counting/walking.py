"""Counting a game tree by walking all of it."""

import numba

from games.position import Position
from solver import kernels
from solver.engine.binding import Binding, set_root
from solver.engine.entries import finish
from solver.steps.workspace import Workspace
from solver.watch import COMPILING, Watch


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
    return by_ply
