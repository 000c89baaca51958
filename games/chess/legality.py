"""Refusing positions that no game could reach, since compiled code trusts what it is given."""

from collections import Counter
from collections.abc import Mapping

from games.bits import bit_length, lowest_bit, popcount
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
from games.errors import InputError
from games.game import State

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
    """Check that a legal move could have left the kings under these attacks."""
    mover, waiter = PLAYERS[state[PLAYER]], PLAYERS[1 - state[PLAYER]]
    if attackers(state, king_square(state, OTHER), state[OWN] | state[OTHER]) & state[OWN]:
        raise InputError(f"{waiter} is in check, so it cannot be {mover}'s move")
    count = popcount(state[CHECKERS])
    if count > 2 or (count == 2 and not _is_double_check_possible(state)):
        squares = [square_name(state, n) for n in range(64) if state[CHECKERS] >> n & 1]
        raise InputError(f"no move could give check from {' and '.join(sorted(squares))} at once")


def _is_double_check_possible(state: State) -> bool:
    """One check must have been uncovered, and the other cannot lie on the same line."""
    king, pair = king_square(state, OWN), state[CHECKERS]
    (rank_a, file_a), (rank_b, file_b) = (
        (square // 8 - king // 8, square % 8 - king % 8)
        for square in (lowest_bit(pair), bit_length(pair) - 1)
    )
    return bool(pair & (state[DIAGONAL] | state[STRAIGHT])) and rank_a * file_b != rank_b * file_a


def check_double_step(state: State, passed: int) -> None:
    """Check that the last move could have been a pawn's, over the one square in ``passed``."""
    start, end, occupied = ahead(passed), behind(passed), state[OWN] | state[OTHER]
    problem = f"the en-passant square {square_name(state, lowest_bit(passed))} is impossible"
    if not end & state[OTHER] & state[PAWNS] or (start | passed) & occupied:
        raise InputError(f"{problem}: no pawn has just moved two squares past it")
    if checkers(state, occupied ^ start ^ end):
        raise InputError(f"{problem}: the king was in check before the pawn moved")
