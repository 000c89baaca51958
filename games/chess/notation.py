"""Naming squares, pieces and moves."""

from games.base.contract import FIRST, State
from games.chess.board import (
    BISHOP,
    KING,
    KNIGHT,
    OTHER,
    OWN,
    PAWN,
    PLAYER,
    QUEEN,
    ROOK,
    move_parts,
    piece_at,
)

PLAYERS = ("White", "Black")
FILES = "abcdefgh"
SQUARES = [file + rank for rank in "12345678" for file in FILES]
LETTERS = {KING: "K", QUEEN: "Q", ROOK: "R", BISHOP: "B", KNIGHT: "N", PAWN: "P"}
EMPTY = "."


def flipped_for(player: int, square: int) -> int:
    """From White's view of a square to a player's, or back."""
    return int(square) if player == FIRST else int(square) ^ 56


def square_name(state: State, square: int) -> str:
    return SQUARES[flipped_for(state[PLAYER], square)]


def uci(state: State, move: int) -> str:
    """A move as the Universal Chess Interface writes it: ``e2e4``, ``e1g1``, ``a7a8q``."""
    origin, target, promotion = move_parts(move)
    becomes = LETTERS[promotion].lower() if promotion else ""
    return square_name(state, origin) + square_name(state, target) + becomes


def rows(state: State) -> list[str]:
    """The ranks from the eighth down, with White's pieces in capitals."""
    marks = "".join(_mark(state, flipped_for(state[PLAYER], square)) for square in range(64))
    return [marks[start : start + 8] for start in range(56, -1, -8)]


def _mark(state: State, square: int) -> str:
    if not (state[OWN] | state[OTHER]) >> square & 1:
        return EMPTY
    letter = LETTERS.get(piece_at(state, square), "?")  # A user's array may hold anything.
    is_white = state[OWN if state[PLAYER] == FIRST else OTHER] >> square & 1
    return letter if is_white else letter.lower()
