"""The optional hooks of Connect Four: key, symmetry, bounds, move order and heuristic."""

from collections.abc import Callable

import numpy as np

from games.base.bits import lowest_bit, popcount
from games.base.contract import FIRST, MoveList, State, loss_in, win_in
from games.connect4.rules import (
    OTHER,
    OTHER_THREATS,
    OWN,
    OWN_THREATS,
    Grid,
    column_cells,
    is_lost,
    playable,
    player,
)


def mirrored(grid: Grid, cells: int) -> int:
    image, last = 0, grid.columns - 1
    for column in range(grid.columns):
        content = cells >> column * grid.stride & (2 << grid.rows) - 1
        image |= content << (last - column) * grid.stride
    return image


def _code(state: State) -> int:
    """A word that identifies the position: a column of height h sums to under 2 ** (h + 1) - 1."""
    # No int(...): mirroring relies on 64-bit wrapping, which Python's integers lack.
    code: int = 2 * state[OWN] + state[OTHER]
    return code


def make_key(grid: Grid) -> Callable[[State], int]:
    # Only in the opening does a search often meet both a position and its mirror image.
    opening = grid.columns * grid.rows // 3

    def key(state: State) -> int:
        if popcount(state[OWN] | state[OTHER]) > opening:
            return _code(state)
        return min(_code(state), mirrored(grid, _code(state)))

    return key


def make_canonical(grid: Grid) -> Callable[[State], None]:
    def canonical(state: State) -> None:
        if mirrored(grid, _code(state)) < _code(state):
            for index in range(len(state)):
                state[index] = mirrored(grid, state[index])

    return canonical


def _safe(grid: Grid, state: State) -> int:
    """The moves after which the opponent cannot win at once."""
    cells = playable(grid, state)
    forced = cells & state[OTHER_THREATS]
    if forced:
        cells = 0 if forced & forced - 1 else forced
    return int(cells & ~(state[OTHER_THREATS] >> 1))


def make_candidates(grid: Grid) -> Callable[[State, MoveList], int]:
    centre_first = tuple(sorted(range(grid.columns), key=lambda c: abs(2 * c + 1 - grid.columns)))

    def candidates(state: State, out: MoveList) -> int:
        """A win, or else the safe moves, or else any."""
        cells, count = 0 if is_lost(state) else playable(grid, state), 0
        cells = cells & state[OWN_THREATS] or cells & _safe(grid, state) or cells
        for column in centre_first:
            out[count] = column
            count += cells & column_cells(grid, column) != 0
        return count

    return candidates


def _has_four(grid: Grid, stones: int) -> bool:
    found = 0
    for step in (1, grid.stride - 1, grid.stride, grid.stride + 1):
        pairs = stones & stones >> step
        found |= pairs & pairs >> 2 * step
    return found != 0


def make_bounds(grid: Grid) -> Callable[[State], tuple[int, int]]:
    alternate_rows = sum(grid.bottom << row for row in range(grid.rows - 1, -1, -2))

    def against_follow_up(state: State, empty: int) -> int:
        """The most that the mover can get if the opponent answers every move on top of it.

        Pair each column's empty cells from the top, and the odd ones left at the bottom with
        each other. If that pairs them all, the opponent can take the upper cell of every pair.
        A column ends early at a threat on an upper cell. If one cell is left over, a threat on a
        lower cell mends that: its column is paired from there instead.
        """
        # This is the claimeven, or follow-up, strategy. ``win_in(3)`` means that it proves
        # nothing, since ``bounds`` has already ruled out any quicker win.
        hanging = empty & ~playable(grid, state)
        upper_cells, waiting = hanging & alternate_rows, hanging & state[OTHER_THREATS]
        if popcount(empty) & 1:
            if not waiting & ~upper_cells:
                return win_in(3)
            column = lowest_bit(waiting & ~upper_cells) // grid.stride
            upper_cells ^= hanging & column_cells(grid, column)
        ends = waiting & upper_cells | grid.spare
        reachable = empty & (ends - grid.bottom) & ~ends
        if _has_four(grid, state[OWN] | reachable & ~upper_cells):
            return win_in(3)
        if _has_four(grid, state[OTHER] | upper_cells):
            return loss_in(popcount(reachable) + 1 & ~1)
        return 0

    def bounds(state: State) -> tuple[int, int]:
        empty = grid.cells & ~(state[OWN] | state[OTHER])
        if is_lost(state):
            return loss_in(0), loss_in(0)
        if playable(grid, state) & state[OWN_THREATS]:
            return win_in(1), win_in(1)
        if empty and not _safe(grid, state):
            return loss_in(2), loss_in(2)
        if popcount(empty) <= 2:
            return 0, 0
        return loss_in(4), against_follow_up(state, empty)

    return bounds


def make_priority(grid: Grid) -> Callable[[State, int, State], int]:
    odd_rows = sum(grid.bottom << row for row in range(0, grid.rows, 2))

    def priority(state: State, move: int, child: State) -> int:
        """The mover's open threats, twice if they wait on a row that zugzwang gives to the mover.

        A move that lets the opponent fill an old threat is worth a little less.
        """
        stone = child[OTHER] ^ state[OWN]
        open_threats = child[OTHER_THREATS] & ~(child[OWN] | child[OTHER])
        own_rows = odd_rows if player(state) == FIRST else ~odd_rows
        lasting = open_threats & own_rows & ~playable(grid, child)
        spoilt = stone << 1 & state[OWN_THREATS]
        return 2 * popcount(open_threats) + 2 * popcount(lasting) - popcount(spoilt)

    return priority


def make_open_lines(grid: Grid) -> Callable[[State], float]:
    steps = np.array([1, grid.stride - 1, grid.stride, grid.stride + 1])

    def weight(stones: int, blockers: int) -> int:
        """Each stone, once for every line of four through it that is still open."""
        free, total = grid.cells & ~blockers, 0
        for step in steps:
            starts = free & free >> step & free >> 2 * step & free >> 3 * step
            for place in range(4):
                total += popcount(starts & stones >> place * step)
        return total

    def open_lines(state: State) -> float:
        """The mover's share of the weight of all open lines, less the opponent's."""
        own, other = weight(state[OWN], state[OTHER]), weight(state[OTHER], state[OWN])
        return (own - other) / (own + other + grid.columns)

    return open_lines
