"""Refusing positions that no game could reach, since compiled code trusts what it is given."""

from collections import Counter
from collections.abc import Mapping

from games.base.bits import lowest_bit, popcount
from games.base.contract import State
from games.base.errors import InputError
from games.chess.board import (
    CHECKERS,
    DIAGONAL,
    OTHER,
    OWN,
    PAWNS,
    PLAYER,
    STRAIGHT,
    attackers,
    checkers,
    king_square,
)
from games.chess.notation import PLAYERS, square_name
from games.chess.squares import ahead, behind

_PAWNS_AT_START = 8
_PIECES_AT_START = Counter("QRRBBNN")


def check_material(marks: Mapping[str, str]) -> None:
    """Check the letters of the pieces, given by the names of their squares."""
    for name, belongs in zip(PLAYERS, (str.isupper, str.islower), strict=True):
        army = Counter(mark.upper() for mark in marks.values() if belongs(mark))
        kings, pawns = army.pop("K", 0), army.pop("P", 0)
        if kings != 1:
            raise InputError(f"{name} must have one king, not {kings}")
        if pawns > _PAWNS_AT_START:
            raise InputError(f"{name} can have at most {_PAWNS_AT_START} pawns, not {pawns}")
        if (promoted := (army - _PIECES_AT_START).total()) > _PAWNS_AT_START - pawns:
            raise InputError(
                f"{name} has more pieces than promotion allows: "
                f"{promoted} promoted, with {pawns} of {_PAWNS_AT_START} pawns left"
            )
    for square, mark in marks.items():
        if mark in "Pp" and square[1] in "18":
            raise InputError(f"a pawn cannot stand on the first or last rank, as on {square}")


def check_kings(state: State) -> None:
    """Check that only the mover is in check, and from no more pieces than one move allows."""
    mover, waiter = PLAYERS[state[PLAYER]], PLAYERS[1 - state[PLAYER]]
    if attackers(state, king_square(state, OTHER), state[OWN] | state[OTHER]) & state[OWN]:
        raise InputError(f"{waiter} is in check, so it cannot be {mover}'s move")
    # A double check needs a discovered check, and so a slider. Two checks along one line are
    # impossible too, but are allowed because published perft positions have them.
    has_slider = state[CHECKERS] & (state[DIAGONAL] | state[STRAIGHT])
    if popcount(state[CHECKERS]) > (2 if has_slider else 1):
        squares = [square_name(state, n) for n in range(64) if state[CHECKERS] >> n & 1]
        raise InputError(f"no move could give check from {' and '.join(sorted(squares))} at once")


def check_double_step(state: State, passed: int) -> None:
    """Check that the last move could have been a pawn's, over the one square in ``passed``."""
    start, end, occupied = ahead(passed), behind(passed), state[OWN] | state[OTHER]
    problem = f"the en-passant square {square_name(state, lowest_bit(passed))} is impossible"
    if not end & state[OTHER] & state[PAWNS] or (start | passed) & occupied:
        raise InputError(f"{problem}: no pawn has just moved two squares past it")
    if checkers(state, occupied ^ start ^ end):
        raise InputError(f"{problem}: the king was in check before the pawn moved")
