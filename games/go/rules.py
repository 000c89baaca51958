"""The Tromp-Taylor rules, but for superko, which is the game's ``Repetition``.

A state is ``[black stones, white stones, mover, passes in a row]``. A set of points is a word
with a bit for each, by row from the top. A move is a point's bit number, or ``PASS``::

    3   0 1 2
    2   3 4 5
    1   6 7 8
        a b c
"""

from collections.abc import Callable
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from games.base.bits import bit, lowest_bit, popcount
from games.base.contract import MoveList, State

BLACK, WHITE, MOVER, PASSES = range(4)
STONE_WORDS = 2
PASS = -1
PASSES_TO_END = 2


class Board(NamedTuple):
    rows: int
    columns: int
    points: int
    """The set of them all."""
    has_left: int
    """The points that have a neighbour on their left."""
    scale: int
    """Scores are integers, so with half a point of komi they count half points."""
    komi: int
    """On that scale."""


def make_board(rows: int, columns: int, komi: Fraction) -> Board:
    points = range(rows * columns)
    has_left = sum(1 << point for point in points if point % columns)
    return Board(rows, columns, (1 << len(points)) - 1, has_left, komi.denominator, komi.numerator)


def make_state(black: int, white: int, mover: int = BLACK, passes: int = 0) -> State:
    return np.array([black, white, mover, passes], np.int64)


def beside(board: Board, points: int) -> int:
    """The neighbours of any of these points."""
    sideways = (points & board.has_left) >> 1 | points << 1 & board.has_left
    return (sideways | points >> board.columns | points << board.columns) & board.points


def flood(board: Board, seeds: int, within: int) -> int:
    """The points of ``within`` that are joined, through it, to one of the ``seeds`` in it."""
    reached = newest = seeds & within
    while newest:
        newest = beside(board, newest) & within & ~reached
        reached |= newest
    return reached


def breathing(board: Board, stones: int, others: int) -> int:
    """The stones whose group has a liberty."""
    return flood(board, beside(board, board.points & ~(stones | others)), stones)


def area_lead(board: Board, state: State) -> int:
    """Black's stones and the points that reach only them, less the same for White."""
    black, white = state[BLACK], state[WHITE]
    empty = board.points & ~(black | white)
    reach_black = black | flood(board, beside(board, black), empty)
    reach_white = white | flood(board, beside(board, white), empty)
    return popcount(reach_black) - popcount(reach_white)


def player(state: State) -> int:
    return int(state[MOVER])


def make_moves(board: Board) -> Callable[[State, MoveList], int]:
    def moves(state: State, out: MoveList) -> int:
        if state[PASSES] == PASSES_TO_END:
            return 0
        own, other = state[state[MOVER]], state[1 - state[MOVER]]
        empty = board.points & ~(own | other)
        roomy = beside(board, empty | own)
        out[0], count = PASS, 1
        while empty:
            stone = empty & -empty
            empty ^= stone
            # A lone stone's suicide would repeat the position, so such a stone must capture.
            if stone & roomy or breathing(board, other, own | stone) != other:
                out[count] = lowest_bit(stone)
                count += 1
        return count

    return moves


def make_play(board: Board) -> Callable[[State, int], None]:
    def play(state: State, move: int) -> None:
        mover = state[MOVER]
        state[MOVER] = 1 - mover
        if move == PASS:
            state[PASSES] += 1
            return
        own = state[mover] | bit(move)
        other = breathing(board, state[1 - mover], own)
        state[mover], state[1 - mover], state[PASSES] = breathing(board, own, other), other, 0

    return play


def make_score(board: Board) -> Callable[[State], int]:
    def score(state: State) -> int:
        return board.scale * area_lead(board, state) - board.komi

    return score
