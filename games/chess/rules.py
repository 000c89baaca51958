"""Playing a move, and the ways that a game of chess ends."""

from games.base.bits import bit, popcount, swap_bytes
from games.base.contract import State
from games.chess.board import (
    CHECKERS,
    CLOCK,
    DIAGONAL,
    KING,
    KNIGHTS,
    MOVE_NUMBER,
    OTHER,
    OWN,
    PAWN,
    PAWNS,
    PIECE_BITS,
    PLAYER,
    RIGHTS,
    STRAIGHT,
    checkers,
    move_parts,
    piece_at,
)
from games.chess.squares import (
    A1,
    CORNERS,
    D1,
    F1,
    H1,
    LIGHT_SQUARES,
    RANK_1,
    RANK_6,
    ahead,
    behind,
    beside,
)

FIFTY_MOVES = 100


def player(state: State) -> int:
    return int(state[PLAYER])


def clock(state: State) -> int:
    """Plies since the last capture or pawn move."""
    return int(state[CLOCK])


def play(state: State, move: int) -> None:
    origin, target, promotion = move_parts(move)
    piece, start, end = piece_at(state, origin), bit(origin), bit(target)
    taken, rights = end & state[OTHER], state[RIGHTS] & CORNERS & ~(start | end)
    if piece == PAWN and end & state[RIGHTS] & RANK_6:
        taken = behind(end)
    if piece == KING:
        rights &= ~RANK_1
        if abs(target - origin) == 2:
            rook = H1 | F1 if target > origin else A1 | D1
            state[OWN] ^= rook
            state[STRAIGHT] ^= rook

    # Each set is flipped as it is written, for the next player.
    arrival = promotion or piece
    for index in range(PIECE_BITS):
        stayed = state[PAWNS + index] & ~(start | taken)
        state[PAWNS + index] = swap_bytes(stayed | end * (arrival >> index & 1))
    own, other = state[OWN] ^ start ^ end, state[OTHER] ^ taken
    state[OWN], state[OTHER], state[RIGHTS] = swap_bytes(other), swap_bytes(own), swap_bytes(rights)

    state[CLOCK] = 0 if taken or piece == PAWN else state[CLOCK] + 1
    state[MOVE_NUMBER] += state[PLAYER]
    state[PLAYER] ^= 1
    state[CHECKERS] = checkers(state, state[OWN] | state[OTHER])
    if piece == PAWN and target - origin == 16:
        allow_en_passant(state, swap_bytes(end))


def allow_en_passant(state: State, pawn: int) -> None:
    """Record which of the mover's pawns may take one that has just moved two squares.

    If none may, nothing is recorded, so that the position equals the same one reached otherwise.
    """
    neighbours, landing = beside(pawn) & state[OWN] & state[PAWNS], ahead(pawn)
    while neighbours:
        taker = neighbours & -neighbours
        if not checkers(state, (state[OWN] | state[OTHER]) ^ taker ^ pawn ^ landing):
            state[RIGHTS] |= taker | landing
        neighbours ^= taker


def is_check(state: State) -> bool:
    return bool(state[CHECKERS])


def score(state: State) -> int:
    """Checkmate or stalemate."""
    return 2 * player(state) - 1 if is_check(state) else 0


def is_drawn(state: State) -> bool:
    """By fifty moves, or with only kings and either one knight or bishops of one colour."""
    if clock(state) >= FIFTY_MOVES:
        return True
    if state[PAWNS] | state[STRAIGHT]:
        return False
    if state[KNIGHTS]:
        return popcount(state[KNIGHTS] | state[DIAGONAL]) == 1
    return not (state[DIAGONAL] & LIGHT_SQUARES and state[DIAGONAL] & ~LIGHT_SQUARES)
