"""Knuth's estimate of a tree's size, from random games.

If a random game meets b0, b1, ... choices, then b0 * b1 * ... * bn is an unbiased estimate of the
nodes at ply n + 1. The products outgrow floats, so they are summed as logarithms.
"""

import math
from decimal import Decimal
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from games.base.position import Position
from solver.binding.binding import Binding, set_root
from solver.core.nodes import finish, list_moves, make_child
from solver.core.workspace import Workspace
from solver.support.watch import COMPILING, Watch

_CELLS = 1 << 18


class Estimate(NamedTuple):
    by_ply: list[int]
    error: int
    """The standard error of their sum."""
    branching: float | None
    length: float


def _play_out(work: Workspace, luck: NDArray[np.float64], choices: NDArray[np.int64]) -> None:
    """Play a game for each row of ``luck``, and note the number of moves at each of its plies."""
    for game in range(len(luck)):
        node = work.tree[0, 0]
        for ply in range(luck.shape[1]):
            count = choices[game, ply] = list_moves(work, node)
            if count == 0:
                break
            node = make_child(work, node, int(luck[game, ply] * count))
    finish(work, 0)


def estimate(position: Position, depth: int, samples: int, seed: int, watch: Watch) -> Estimate:
    binding, chance = Binding(position.game, only_plays=True), np.random.default_rng(seed)
    with watch.doing(COMPILING):
        play_out = binding.compile(_play_out, numba.float64[:, ::1], numba.int64[:, ::1])
    work = binding.workspace()
    set_root(work, position)

    log_sums, log_squares, played, plies, moves = np.full(depth, -np.inf), -np.inf, 0, 0, 0
    watch.unit, watch.report = "games", lambda: (played, "")
    while played < samples and not watch.stopped:
        luck = chance.random((min(samples - played, 1 + _CELLS // (depth + 1)), depth))
        play_out(work, luck, choices := np.zeros(luck.shape, np.int64))
        with np.errstate(divide="ignore"):
            logs = np.cumsum(np.log(choices), axis=1)
        log_sums = np.logaddexp(log_sums, np.logaddexp.reduce(logs, axis=0))
        totals = np.logaddexp.reduce(logs, axis=1, initial=0)
        log_squares = np.logaddexp.reduce(2 * totals, initial=log_squares)
        played, plies = played + len(luck), plies + int(np.count_nonzero(choices))
        moves += int(choices.sum())

    def mean(log_sum: float) -> Decimal:
        return Decimal(log_sum - math.log(max(played, 1))).exp()

    means = [Decimal(1), *map(mean, log_sums[np.isfinite(log_sums)])]
    variance = max(Decimal(0), mean(log_squares) - sum(means) ** 2) / max(played - 1, 1)
    branching = moves / plies if plies else None
    return Estimate([*map(round, means)], round(variance.sqrt()), branching, plies / max(played, 1))
