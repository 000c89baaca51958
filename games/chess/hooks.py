"""The optional hooks of chess: its bounds, move order, and noisy and forced moves."""

import numpy as np

from games.base.bits import bit, lowest_bit
from games.base.contract import State, loss_in, win_in
from games.chess.board import (
    BISHOP,
    KING,
    KNIGHT,
    OTHER,
    OWN,
    PAWN,
    PAWNS,
    QUEEN,
    RIGHTS,
    ROOK,
    attackers,
    king_square,
    move_parts,
    piece_at,
)
from games.chess.rules import is_check
from games.chess.squares import RANK_6, ahead, lines_through

_VALUES = np.zeros(QUEEN + 1, np.int64)
_VALUES[[PAWN, KNIGHT, BISHOP, ROOK, QUEEN, KING]] = 1, 3, 3, 5, 9, 10
_PER_VICTIM = 16  # More than any attacker's value, which therefore only breaks ties.
_UNDER_PROMOTION = -20


def bounds(state: State) -> tuple[int, int]:
    return loss_in(0 if is_check(state) else 2), win_in(1)


def has_move(state: State) -> bool:
    """Whether a pawn can step forward that is on no line with its king, and so is not pinned."""
    king, occupied = king_square(state, OWN), state[OWN] | state[OTHER]
    free_pawns = state[OWN] & state[PAWNS] & ~lines_through(king)
    return not is_check(state) and ahead(free_pawns) & ~occupied != 0


def priority(state: State, move: int) -> int:
    """Above 0 for a noisy move, 0 for a quiet one, and below 0 for one that is seldom best.

    The most valuable victim comes first, and then the least valuable attacker.
    """
    origin, target, promotion = move_parts(move)
    landing = state[RIGHTS] & RANK_6 if state[PAWNS] & bit(origin) else 0
    if not bit(target) & (state[OTHER] | landing) and not promotion:
        return 0
    if promotion and promotion != QUEEN:
        return _UNDER_PROMOTION

    attacker, gain = _value_at(state, origin), _VALUES[QUEEN] if promotion else 0
    if bit(target) & state[OTHER]:
        gain += _value_at(state, target)
    elif not promotion:
        gain = _VALUES[PAWN]
    loss = _loss(state, origin, target, attacker - gain) if gain < attacker else 0
    return -loss if loss > 0 else int(_PER_VICTIM * gain - attacker)


def is_noisy(state: State, move: int) -> bool:
    """Whether a move makes a queen, or captures without plainly losing material."""
    return priority(state, move) > 0


def _value_at(state: State, square: int) -> int:
    return int(_VALUES[piece_at(state, square)])


def _loss(state: State, origin: int, target: int, stake: int) -> int:
    """What a capture costs at least, if being recaptured leaves the mover ``stake`` behind."""
    in_range = attackers(state, target, (state[OWN] | state[OTHER]) ^ bit(origin))
    defenders = in_range & state[OTHER]
    if not defenders:
        return 0
    if not in_range & state[OWN]:
        return stake
    cheapest = int(_VALUES[KING])
    while defenders:
        cheapest = min(cheapest, _value_at(state, lowest_bit(defenders)))
        defenders &= defenders - 1
    return stake - cheapest
