"""What the positional heuristic measures for one side, in hundredths of a pawn.

The side is at the bottom of its ``View``. ``danger`` runs from 1, while the opponent has all its
pieces, to 0 when it has only pawns: it fades the middle game's terms into the ending's.
"""

import numpy as np

from games.base.bits import lowest_bit, popcount, shift_right
from games.chess.board import (
    DIAGONAL,
    KNIGHTS,
    OTHER,
    OWN,
    PAWNS,
    RIGHTS,
    STRAIGHT,
    View,
    king_square,
)
from games.chess.squares import (
    A1,
    DIAGONALLY,
    FILE_A,
    H1,
    RANK_1,
    ahead,
    behind,
    beside,
    king_attacks,
    knight_attacks,
    slider_attacks,
)

_ALL_PIECES = 12  # A queen is 4, a rook 2, and a bishop or a knight 1.
_CENTRE = 0x0000001818000000  # d4, e4, d5 and e5.
_PASSED_BY_RANK = np.array([0, 5, 8, 16, 32, 60, 100, 0])
_SHELTER_BY_FILE = np.array([15, 25, 15, -10, -10, 0, 25, 15])
_STEPS_FROM_CENTRE = np.array([abs(n // 8 - 3.5) + abs(n % 8 - 3.5) - 1 for n in range(64)])


def danger_to(view: View) -> float:
    other = view[OTHER]
    minors = popcount(other & (view[KNIGHTS] | view[DIAGONAL]))
    majors = popcount(other & view[STRAIGHT])
    queens = popcount(other & view[DIAGONAL] & view[STRAIGHT])
    return min(minors + 2 * majors + queens, _ALL_PIECES) * (1 / _ALL_PIECES)


def material(view: View) -> int:
    own, diagonal, straight = view[OWN], view[DIAGONAL], view[STRAIGHT]
    bishops = popcount(own & diagonal & ~straight)
    return (
        100 * popcount(own & view[PAWNS])
        + 320 * popcount(own & view[KNIGHTS])
        + (330 * bishops + 30 * (bishops > 1))
        + 500 * popcount(own & straight & ~diagonal)
        + 960 * popcount(own & straight & diagonal)
    )


def activity(view: View) -> tuple[int, int]:
    """Mobility and attack, which share the costly work of finding each piece's reach.

    Mobility counts the squares that no pawn guards. Attack counts threats against pieces, and the
    attacks around the king, which are worth more the more of them there are, given a queen.
    """
    own, other = view[OWN], view[OTHER]
    safe = ~(own | behind(beside(other & view[PAWNS])))
    around_king = king_attacks(king_square(view, OTHER))
    around_king |= behind(around_king)
    mobility = pressure = attacked = 0

    knights = own & view[KNIGHTS]
    while knights:
        reach = knight_attacks(lowest_bit(knights))
        mobility += 5 * popcount(reach & safe) - 20
        pressure += popcount(reach & around_king)
        attacked |= reach
        knights &= knights - 1

    queens = view[DIAGONAL] & view[STRAIGHT]
    for way in range(2):
        sliders, per_square = own & view[DIAGONAL + way], 4 if way == DIAGONALLY else 3
        while sliders:
            origin = lowest_bit(sliders)
            reach = slider_attacks(way, origin, own | other)
            mobility += (1 if queens >> origin & 1 else per_square) * (popcount(reach & safe) - 5)
            pressure += popcount(reach & around_king)
            attacked |= reach
            sliders &= sliders - 1

    pieces = other & (view[KNIGHTS] | view[DIAGONAL] | view[STRAIGHT])
    threats = 25 * popcount(pieces & ahead(beside(own & view[PAWNS])))
    threats += 8 * popcount(other & attacked & safe)
    siege = min(pressure * (pressure + 4), 250) if own & queens else 2 * pressure
    return mobility, threats + siege


def castling(view: View, danger: float) -> float:
    rooks = popcount(view[RIGHTS] & (A1 | H1))
    return danger * (10 * (rooks > 0) + 5 * rooks)


def pawns(view: View, danger: float) -> float:
    """Passed and central pawns, less those that are doubled or isolated."""
    own, other = view[OWN] & view[PAWNS], view[OTHER] & view[PAWNS]
    rear = _all_behind(own)
    files = (rear & RANK_1) * FILE_A
    structure = -12 * popcount(own & rear) - 12 * popcount(own & ~beside(files))

    passed, promise = own & ~(rear | _all_behind(other | beside(other))), 0
    while passed:
        promise += _PASSED_BY_RANK[lowest_bit(passed) >> 3]
        passed &= passed - 1
    return structure + danger * 15 * popcount(own & _CENTRE) + (1.5 - danger) * promise


def _all_behind(squares: int) -> int:
    squares = behind(squares)
    squares |= shift_right(squares, 8)
    squares |= shift_right(squares, 16)
    return squares | shift_right(squares, 32)


def king_safety(view: View, danger: float) -> float:
    """Shelter while there is danger, and a place in the centre once it has passed."""
    king, own_pawns = king_square(view, OWN), view[OWN] & view[PAWNS]
    near = king_attacks(king)
    shield = 6 * popcount(own_pawns & near) + 8 * popcount(own_pawns & (near | ahead(near)))
    shelter = shield + _SHELTER_BY_FILE[king & 7] - 20 * min(king >> 3, 3)
    worth: float = danger * shelter - (1 - danger) * 8 * _STEPS_FROM_CENTRE[king]

    # A bare king is mated at the edge, with the other king's help.
    if popcount(view[OWN]) == 1 and view[STRAIGHT] | view[DIAGONAL]:
        hunter = king_square(view, OTHER)
        distance = abs((king & 7) - (hunter & 7)) + abs((king >> 3) - (hunter >> 3))
        worth = 10 * distance - 25 * _STEPS_FROM_CENTRE[king]
    return worth
