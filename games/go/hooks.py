"""The optional hooks of Go: symmetry, move order, heuristic, and bounds that need no history."""

from collections.abc import Callable

import numpy as np

from games.base.bits import bit, lowest_bit, popcount
from games.base.contract import Heuristic, State
from games.go.rules import (
    BLACK,
    MOVER,
    PASSES,
    PASSES_TO_END,
    WHITE,
    Board,
    area_lead,
    beside,
    flood,
)


def make_canonical(board: Board) -> Callable[[State], None]:
    grid = np.arange(board.rows * board.columns).reshape(board.rows, board.columns)
    views = [grid, grid.T] if board.rows == board.columns else [grid]
    images = np.array(
        [v[::down, ::on].ravel() for v in views for down in (1, -1) for on in (1, -1)]
    )

    def turned(stones: int, symmetry: int) -> int:
        image = 0
        while stones:
            image |= bit(images[symmetry, lowest_bit(stones)])
            stones &= stones - 1
        return image

    def canonical(state: State) -> None:
        black, white = state[BLACK], state[WHITE]
        for symmetry in range(1, len(images)):
            twin = turned(black, symmetry), turned(white, symmetry)
            if twin < (state[BLACK], state[WHITE]):
                state[BLACK], state[WHITE] = twin

    return canonical


def immortal(board: Board, stones: int) -> int:
    """The stones that cannot be captured even if their owner always passes (Benson's algorithm).

    Each of their groups has two eyes: regions, walled by such stones, that it touches at every
    point. Suicide can empty a region, so the points under the opponent's stones count too.
    """
    alive, regions = stones, board.points & ~stones
    while True:
        doubtful, rest = 0, alive
        while rest:
            group = flood(board, rest & -rest, rest)
            rest ^= group
            eyes = regions & ~flood(board, ~beside(board, group), regions)
            if eyes == flood(board, eyes & -eyes, eyes):  # One eye, or none.
                doubtful |= group
        alive ^= doubtful
        if not doubtful or not alive:
            return alive
        regions &= ~flood(board, beside(board, doubtful), regions)


def _sure_lead(board: Board, stones: int) -> int:
    """The least lead in area that the owner of these stones gets by passing to the end.

    Only eyes of one point count as theirs. In a larger one the opponent may leave stones, and
    superko might forbid their capture.
    """
    alive = immortal(board, stones)
    rest = board.points & ~alive
    eyes = rest & ~beside(board, rest) if alive else 0
    return 2 * popcount(alive | eyes) - board.rows * board.columns


def make_bounds(board: Board) -> Callable[[State], tuple[int, int]]:
    def bounds(state: State) -> tuple[int, int]:
        mover = state[MOVER]
        side = 1 - 2 * mover
        if state[PASSES] == PASSES_TO_END:
            lower = upper = side * area_lead(board, state)
        else:
            lower, upper = _sure_lead(board, state[mover]), -_sure_lead(board, state[1 - mover])
            if state[PASSES]:  # The mover may end the game.
                lower = max(lower, side * area_lead(board, state))
        return board.scale * lower - side * board.komi, board.scale * upper - side * board.komi

    return bounds


def _influence(board: Board, state: State, colour: int) -> int:
    """A colour's lead in stones, which count twice, and in the empty points beside them."""
    own, other = state[colour], state[1 - colour]
    empty = board.points & ~(own | other)
    liberties = popcount(beside(board, own) & empty) - popcount(beside(board, other) & empty)
    return 2 * (popcount(own) - popcount(other)) + liberties


def make_priority(board: Board) -> Callable[[State, int, State], int]:
    def priority(state: State, move: int, child: State) -> int:
        return _influence(board, child, state[MOVER])

    return priority


def make_influence(board: Board) -> Heuristic:
    most = 2 * (board.rows * board.columns + abs(board.komi) / board.scale) + 1

    def influence(state: State) -> float:
        komi = (1 - 2 * state[MOVER]) * board.komi / board.scale
        return float(_influence(board, state, state[MOVER]) - 2 * komi) / most

    return influence
