"""A position and a move, as integers.

A state is eleven words, seen by the player to move. The first eight are sets of squares::

    OWN, OTHER    each side's pieces
    PAWNS         both sides' pawns
    KNIGHTS
    DIAGONAL      bishops and queens
    STRAIGHT      rooks and queens; a king is a piece that is in none of these four
    RIGHTS        in the corners, the rooks that may castle; on the fifth rank, the pawns
                  that may legally capture en passant; on the sixth, where they would land
    CHECKERS      the pieces that give check
    PLAYER        0 for White and 1 for Black
    CLOCK         plies since the last capture or pawn move
    MOVE_NUMBER

A piece is four bits, which say which of PAWNS to STRAIGHT it is in. A move is 16 bits, and
castling is the king's move::

    15       12 11         6 5          0
    | promotion |   target   |   origin   |
"""

from games.base.bits import bit, lowest_bit, swap_bytes
from games.base.contract import State
from games.chess.squares import (
    DIAGONALLY,
    STRAIGHT_ON,
    ahead,
    behind,
    beside,
    king_attacks,
    knight_attacks,
    slider_attacks,
)

OWN, OTHER, PAWNS, KNIGHTS, DIAGONAL, STRAIGHT, RIGHTS, CHECKERS = range(8)
PLAYER, CLOCK, MOVE_NUMBER, STATE_SIZE = range(8, 12)

KING, PAWN, KNIGHT, BISHOP, ROOK, QUEEN = 0b0000, 0b0001, 0b0010, 0b0100, 0b1000, 0b1100
PIECE_BITS = 4

View = tuple[int, int, int, int, int, int, int]
"""A state's sets from OWN to RIGHTS, as either side sees them."""


def make_move(origin: int, target: int, promotion: int) -> int:
    """``promotion`` is the piece that a pawn becomes, or else 0."""
    return origin | target << 6 | promotion << 12


def move_parts(move: int) -> tuple[int, int, int]:
    """The origin, target and promotion."""
    return move & 63, move >> 6 & 63, move >> 12 & 15


def views(state: State) -> tuple[View, View]:
    """The board as the mover sees it, and as the opponent does."""
    own, other, rights = state[OWN], state[OTHER], state[RIGHTS]
    pawns, knights = state[PAWNS], state[KNIGHTS]
    diagonal, straight = state[DIAGONAL], state[STRAIGHT]
    return (own, other, pawns, knights, diagonal, straight, rights), (
        swap_bytes(other),
        swap_bytes(own),
        swap_bytes(pawns),
        swap_bytes(knights),
        swap_bytes(diagonal),
        swap_bytes(straight),
        swap_bytes(rights),
    )


def piece_at(state: State, square: int) -> int:
    """The piece on a square that is known to hold one."""
    piece = 0
    for index in range(PIECE_BITS):
        piece |= (state[PAWNS + index] >> square & 1) << index
    return piece


def kings(state: State | View) -> int:
    others: int = state[PAWNS] | state[KNIGHTS] | state[DIAGONAL] | state[STRAIGHT]
    pieces: int = state[OWN] | state[OTHER]
    return pieces & ~others


def king_square(state: State | View, side: int) -> int:
    """Where the king of ``OWN`` or ``OTHER`` stands."""
    return lowest_bit(kings(state) & state[side])


def attackers(state: State, square: int, occupied: int) -> int:
    """Both sides' pieces that would attack a square if only ``occupied`` held any."""
    flanks = beside(bit(square))
    found: int = (
        state[PAWNS] & (state[OWN] & behind(flanks) | state[OTHER] & ahead(flanks))
        | state[KNIGHTS] & knight_attacks(square)
        | state[DIAGONAL] & slider_attacks(DIAGONALLY, square, occupied)
        | state[STRAIGHT] & slider_attacks(STRAIGHT_ON, square, occupied)
        | kings(state) & king_attacks(square)
    )
    return found & occupied


def checkers(state: State, occupied: int) -> int:
    """The pieces that would give check if only ``occupied`` held any."""
    found: int = state[OTHER] & attackers(state, king_square(state, OWN), occupied)
    return found
