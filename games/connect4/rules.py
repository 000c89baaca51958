"""Connect Four's rules.

A set of cells is a word, column by column, with a spare bit above each column so that no line
wraps around. On 7 by 6::

    6 13 20 27 34 41 48    spare
    5 12 19 26 33 40 47
    4 11 18 25 32 39 46
    3 10 17 24 31 38 45
    2  9 16 23 30 37 44
    1  8 15 22 29 36 43
    0  7 14 21 28 35 42

A state is four such words, seen by the player to move: each side's stones, and each side's
*threats*, the cells (empty or not) that would complete four of its stones. A move is a column.
"""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from games.base.bits import bit, popcount, word
from games.base.contract import MoveList, State

OWN, OTHER, OWN_THREATS, OTHER_THREATS = range(4)


class Grid(NamedTuple):
    """A board's size, and some sets of its cells."""

    columns: int
    rows: int
    stride: int
    """The bits from one column to the next."""
    cells: int
    bottom: int
    spare: int


def make_grid(columns: int, rows: int) -> Grid:
    bottom = sum(1 << column * (rows + 1) for column in range(columns))
    return Grid(columns, rows, rows + 1, bottom * ((1 << rows) - 1), bottom, word(bottom << rows))


def make_state(grid: Grid, own: int, other: int) -> State:
    sides = np.array([own, other], np.int64)
    return np.array([*sides, *(threats(grid, stones) for stones in sides)], np.int64)


def threats(grid: Grid, stones: int) -> int:
    """The cells that make a line of four with three of these stones."""
    above = stones << 1 & stones << 2 & stones << 3
    across = _gaps(stones, grid.stride)
    slanting = _gaps(stones, grid.stride - 1) | _gaps(stones, grid.stride + 1)
    return (above | across | slanting) & grid.cells


def _gaps(stones: int, step: int) -> int:
    """The cells that have three stones next to them, or around them, in one direction."""
    before, after = stones << step, stones >> step
    two_before, two_after = before & stones << 2 * step, after & stones >> 2 * step
    return two_before & (after | stones << 3 * step) | two_after & (before | stones >> 3 * step)


def playable(grid: Grid, state: State) -> int:
    """The lowest empty cell of each column."""
    return int((state[OWN] | state[OTHER]) + grid.bottom & grid.cells)


def column_cells(grid: Grid, column: int) -> int:
    return (bit(grid.rows) - 1) << column * grid.stride


def is_lost(state: State) -> bool:
    """Whether the last move made four."""
    return bool(state[OTHER] & state[OTHER_THREATS])


def player(state: State) -> int:
    return popcount(state[OWN] | state[OTHER]) & 1


def score(state: State) -> int:
    return 2 * player(state) - 1 if is_lost(state) else 0


def make_moves(grid: Grid) -> Callable[[State, MoveList], int]:
    def moves(state: State, out: MoveList) -> int:
        cells, count = 0 if is_lost(state) else playable(grid, state), 0
        for column in range(grid.columns):
            out[count] = column  # Writing first and counting after avoids a branch.
            count += cells & column_cells(grid, column) != 0
        return count

    return moves


def make_play(grid: Grid) -> Callable[[State, int], None]:
    def play(state: State, move: int) -> None:
        stones = state[OWN] | playable(grid, state) & column_cells(grid, move)
        state[OWN], state[OTHER] = state[OTHER], stones
        state[OWN_THREATS], state[OTHER_THREATS] = state[OTHER_THREATS], threats(grid, stones)

    return play
