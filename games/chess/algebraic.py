"""Standard algebraic notation (SAN): ``e4``, ``Nbd7``, ``exd8=Q+``, ``O-O``."""

import re

import numpy as np

from games.base.contract import State
from games.base.errors import InputError
from games.base.text import quoted
from games.chess.board import KING, OTHER, PAWN, move_parts, piece_at
from games.chess.generator import MOVES_LIMIT, moves
from games.chess.notation import LETTERS, square_name
from games.chess.rules import is_check, play

# A small b is always a file, and never a bishop.
_MOVE = re.compile(
    r"(?P<piece>[KQRBNPkqrn])?(?P<file>[a-h])?(?P<rank>[1-8])?[-x:]?(?P<target>[a-h][1-8])"
    r"(?:=?(?P<promotion>[QRBNqrbn]))?"
)
_CASTLING = {2: "O-O", -2: "O-O-O"}


def san(state: State, move: int) -> str:
    """One of the position's legal moves, in standard algebraic notation.

    >>> from games.chess import chess
    >>> start = chess().initial
    >>> san(start, read_move(start, "g1-f3"))
    'Nf3'
    """
    child = state.copy()
    with np.errstate(over="ignore"):
        play(child, move)
        ending = "" if not is_check(child) else "+" if _legal(child) else "#"
        return (_castling(state, move) or _body(state, move)) + ending


def read_move(state: State, text: str) -> int | None:
    """The legal move that short or long algebraic notation names, if there is one."""
    bare = text.rstrip("+#!?").removesuffix("e.p.").rstrip()
    if parts := _MOVE.fullmatch(bare):
        found = [move for move in _legal(state) if _fits(state, move, parts)]
    else:
        castling = bare.upper().replace("0", "O")
        found = [move for move in _legal(state) if _castling(state, move) == castling]
    if len(found) > 1:
        choices = " or ".join(san(state, move) for move in found)
        raise InputError(f"{quoted(text)} is ambiguous: it could be {choices}")
    return found[0] if found else None


def _legal(state: State) -> list[int]:
    out = np.zeros(MOVES_LIMIT, np.int64)
    with np.errstate(over="ignore"):
        return [*map(int, out[: moves(state, out)])]


def _castling(state: State, move: int) -> str | None:
    origin, target, _ = move_parts(move)
    return _CASTLING.get(target - origin) if piece_at(state, origin) == KING else None


def _body(state: State, move: int) -> str:
    origin, target, promotion = move_parts(move)
    piece, end = piece_at(state, origin), square_name(state, target)
    if piece == PAWN:
        capture = f"{square_name(state, origin)[0]}x" if (target - origin) % 8 else ""
        return capture + end + (f"={LETTERS[promotion]}" if promotion else "")
    capture = "x" if state[OTHER] >> target & 1 else ""
    return LETTERS[piece] + _distinction(state, origin, target) + capture + end


def _distinction(state: State, origin: int, target: int) -> str:
    """As little of the origin as tells a piece from its like that can reach the same target."""
    rivals = [
        square_name(state, start)
        for start, end, _ in map(move_parts, _legal(state))
        if end == target and start != origin and piece_at(state, start) == piece_at(state, origin)
    ]
    name = square_name(state, origin)
    return next(part for part in ("", *name, name) if not any(part in rival for rival in rivals))


def _fits(state: State, move: int, parts: re.Match[str]) -> bool:
    origin, target, promotion = move_parts(move)
    start, end = square_name(state, origin), square_name(state, target)
    letter, file = parts["piece"], parts["file"]
    if not letter and not (file and parts["rank"]):
        letter, file = LETTERS[PAWN], file or end[0]  # A pawn that captures names its file.
    return (
        end == parts["target"]
        and file in (None, start[0])
        and parts["rank"] in (None, start[1])
        and (not letter or letter.upper() == LETTERS[piece_at(state, origin)])
        and (not parts["promotion"] or parts["promotion"].upper() == LETTERS[promotion])
    )
