"""Squares, sets of them, and what each piece attacks from each.

A set of squares is a word. The player to move always sits at the bottom, so the board is upside
down on Black's turn: a set is flipped by reversing its bytes, and a square by ``^ 56``::

    56 57 58 59 60 61 62 63    the opponent's first rank
    48 49 50 51 52 53 54 55
    40 41 42 43 44 45 46 47
    32 33 34 35 36 37 38 39
    24 25 26 27 28 29 30 31
    16 17 18 19 20 21 22 23
     8  9 10 11 12 13 14 15
     0  1  2  3  4  5  6  7    the mover's first rank
     a  b  c  d  e  f  g  h
"""

from collections.abc import Iterable
from itertools import product

import numpy as np

from games.base.bits import bit, bit_length, shift_right, word

RANK_1, RANK_2, RANK_3, RANK_4, RANK_5, RANK_6, RANK_7, RANK_8 = (
    word(0xFF << 8 * rank) for rank in range(8)
)
FILE_A = 0x0101010101010101
FILE_H = word(FILE_A << 7)
LIGHT_SQUARES = 0x55AA55AA55AA55AA
EVERYWHERE = -1

A1, B1, C1, D1, E1, F1, G1, H1 = (1 << file for file in range(8))
CORNERS = word((A1 | H1) << 56 | A1 | H1)

DIAGONALLY, STRAIGHT_ON = range(2)

_Step = tuple[int, int]


def _reached(square: int, steps: Iterable[_Step]) -> int:
    """The squares that lie these numbers of files and ranks away."""
    places = ((square % 8 + files, square // 8 + ranks) for files, ranks in steps)
    return word(sum(1 << 8 * rank + file for file, rank in places if {file, rank} <= {*range(8)}))


def _halves(square: int, step: _Step) -> list[int]:
    """The line through a square: its lower squares, and its higher ones."""
    lengths = (range(-7, 0), range(1, 8))
    return [_reached(square, ((n * step[0], n * step[1]) for n in half)) for half in lengths]


_NEARBY = [*product(range(-2, 3), range(-2, 3))]
_KNIGHT_STEPS = [(files, ranks) for files, ranks in _NEARBY if abs(files * ranks) == 2]
_KING_STEPS = [(files, ranks) for files, ranks in _NEARBY if max(abs(files), abs(ranks)) == 1]
_LINE_STEPS = {DIAGONALLY: [(1, 1), (-1, 1)], STRAIGHT_ON: [(1, 0), (0, 1)]}

_KNIGHT = np.array([_reached(square, _KNIGHT_STEPS) for square in range(64)], np.int64)
_KING = np.array([_reached(square, _KING_STEPS) for square in range(64)], np.int64)
_LINES = np.array(
    [[[_halves(sq, step) for step in steps] for sq in range(64)] for steps in _LINE_STEPS.values()],
    np.int64,
)
_QUEEN = np.bitwise_or.reduce(_LINES, axis=(0, 2, 3))


def knight_attacks(square: int) -> int:
    attacks: int = _KNIGHT[square]
    return attacks


def king_attacks(square: int) -> int:
    attacks: int = _KING[square]
    return attacks


def lines_through(square: int) -> int:
    """What a queen would attack on an empty board."""
    squares: int = _QUEEN[square]
    return squares


def slider_attacks(way: int, square: int, occupied: int) -> int:
    """What a bishop (``DIAGONALLY``) or a rook (``STRAIGHT_ON``) attacks, blockers included.

    This is Michael Hoffmann's obstruction difference: taking the nearest blocker below from the
    blockers above changes just the bits from the one to the nearest of the others. Unlike magic
    bitboards it needs only 4 KB of tables, which matters as they are copied into machine code.
    """
    attacks = 0
    for line in range(2):
        lower, upper = _LINES[way, square, line, 0], _LINES[way, square, line, 1]
        below, above = bit(bit_length(occupied & lower | 1) - 1), occupied & upper
        attacks |= (above ^ above - below) & (lower | upper)
    return attacks


def beside(squares: int) -> int:
    """The squares to the left and the right of these."""
    return (squares & ~FILE_H) << 1 | shift_right(squares & ~FILE_A, 1)


def ahead(squares: int) -> int:
    return squares << 8


def behind(squares: int) -> int:
    return shift_right(squares, 8)
