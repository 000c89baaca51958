"""Listing the legal moves. Checks and pins become masks, so no move is tried and taken back."""

from games.base.bits import bit, lowest_bit, popcount
from games.base.contract import MoveList, State
from games.chess.board import (
    BISHOP,
    CHECKERS,
    DIAGONAL,
    KNIGHT,
    KNIGHTS,
    OTHER,
    OWN,
    PAWNS,
    QUEEN,
    RIGHTS,
    ROOK,
    king_square,
    make_move,
)
from games.chess.squares import (
    A1,
    B1,
    C1,
    D1,
    DIAGONALLY,
    EVERYWHERE,
    F1,
    FILE_A,
    FILE_H,
    G1,
    H1,
    RANK_3,
    RANK_5,
    RANK_6,
    RANK_8,
    STRAIGHT_ON,
    ahead,
    behind,
    beside,
    king_attacks,
    knight_attacks,
    slider_attacks,
)

MOVES_LIMIT = 256  # No position with possible material has more than 218.


def moves(state: State, out: MoveList) -> int:
    """The legal moves, whether or not a rule has drawn the game."""
    own, occupied, king = state[OWN], state[OWN] | state[OTHER], king_square(state, OWN)
    diagonal_pins, diagonal_checks = _rays(state, king, DIAGONALLY)
    straight_pins, straight_checks = _rays(state, king, STRAIGHT_ON)
    pins = diagonal_pins | straight_pins

    # Where pieces other than the king may land. No such move answers a double check.
    allowed = ~own
    if state[CHECKERS]:
        is_double = popcount(state[CHECKERS]) > 1
        allowed = 0 if is_double else state[CHECKERS] | diagonal_checks | straight_checks

    count = _add_pawn_moves(state, out, allowed, diagonal_pins, straight_pins)

    knights = own & state[KNIGHTS] & ~pins
    while knights:
        origin = lowest_bit(knights)
        count = _add(out, count, origin, knight_attacks(origin) & allowed)
        knights &= knights - 1

    # A queen moves as a bishop and then as a rook. Pinned one way, it cannot move the other.
    for way in range(2):
        rails = diagonal_pins if way == DIAGONALLY else straight_pins
        sliders = own & state[DIAGONAL + way] & (~pins | rails)
        while sliders:
            origin = lowest_bit(sliders)
            free = rails if rails & bit(origin) else EVERYWHERE
            count = _add(out, count, origin, slider_attacks(way, origin, occupied) & allowed & free)
            sliders &= sliders - 1

    return _add(out, count, king, _king_targets(state, king))


def _add(out: MoveList, count: int, origin: int, targets: int) -> int:
    """Extend a list of ``count`` moves, and return its new length."""
    while targets:
        out[count] = make_move(origin, lowest_bit(targets), 0)
        count += 1
        targets &= targets - 1
    return count


def _rays(state: State, king: int, way: int) -> tuple[int, int]:
    """The squares from the king up to and including the sliders that pin, and those that check."""
    pins = checks = 0
    in_sight = slider_attacks(way, king, state[OTHER])
    sliders = in_sight & state[OTHER] & state[DIAGONAL + way]
    while sliders:
        slider = lowest_bit(sliders)
        ray = in_sight & slider_attacks(way, slider, bit(king)) | bit(slider)
        shields = popcount(ray & state[OWN])
        checks |= ray if shields == 0 else 0
        pins |= ray if shields == 1 else 0
        sliders &= sliders - 1
    return pins, checks


def _add_pawn_moves(
    state: State, out: MoveList, allowed: int, diagonal_pins: int, straight_pins: int
) -> int:
    """Start the list with the pawns' moves, and return its length."""
    pawns, empty = state[OWN] & state[PAWNS], ~(state[OWN] | state[OTHER])
    pushers, takers = pawns & ~diagonal_pins, pawns & ~straight_pins
    pushes = _advanced(pushers, 8, straight_pins) & empty
    count = 0
    for step, targets in (
        (7, _advanced(takers & ~FILE_A, 7, diagonal_pins) & state[OTHER]),
        (9, _advanced(takers & ~FILE_H, 9, diagonal_pins) & state[OTHER]),
        (16, ahead(pushes & RANK_3) & empty),
        (8, pushes),
    ):
        count = _add_steps(out, count, step, targets & allowed)

    takers = state[RIGHTS] & RANK_5
    while takers:
        out[count] = make_move(lowest_bit(takers), lowest_bit(state[RIGHTS] & RANK_6), 0)
        count += 1
        takers &= takers - 1
    return count


def _advanced(pawns: int, step: int, rails: int) -> int:
    """Where pawns land after a step, if those that are pinned must stay on the rails."""
    return (pawns & ~rails) << step | (pawns & rails) << step & rails


def _add_steps(out: MoveList, count: int, step: int, targets: int) -> int:
    promotions, targets = targets & RANK_8, targets & ~RANK_8
    while promotions:
        target = lowest_bit(promotions)
        for piece in (QUEEN, KNIGHT, ROOK, BISHOP):
            out[count] = make_move(target - step, target, piece)
            count += 1
        promotions &= promotions - 1
    while targets:
        target = lowest_bit(targets)
        out[count] = make_move(target - step, target, 0)
        count += 1
        targets &= targets - 1
    return count


def _king_targets(state: State, king: int) -> int:
    targets: int = king_attacks(king) & ~state[OWN]
    if not targets:
        return 0
    occupied = state[OWN] | state[OTHER]
    # Lift the king, so that a slider's attack reaches the squares behind it.
    danger = _attacked(state, occupied ^ bit(king))
    rooks = 0 if state[CHECKERS] else state[RIGHTS]
    if rooks & H1 and not (occupied | danger) & (F1 | G1):
        targets |= G1
    if rooks & A1 and not (occupied | danger) & (C1 | D1) | occupied & B1:
        targets |= C1
    return targets & ~danger


def _attacked(state: State, occupied: int) -> int:
    """Every square that the opponent attacks."""
    other = state[OTHER]
    attacked = behind(beside(other & state[PAWNS])) | king_attacks(king_square(state, OTHER))
    knights = other & state[KNIGHTS]
    while knights:
        attacked |= knight_attacks(lowest_bit(knights))
        knights &= knights - 1
    for way in range(2):
        sliders = other & state[DIAGONAL + way]
        while sliders:
            attacked |= slider_attacks(way, lowest_bit(sliders), occupied)
            sliders &= sliders - 1
    return attacked
