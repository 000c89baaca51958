"""Reading FEN and EPD, and writing FEN."""

import re
from itertools import takewhile
from urllib.parse import unquote

import numpy as np

from games.base.bits import bit, lowest_bit
from games.base.contract import FIRST, SECOND, State
from games.base.errors import InputError
from games.base.text import quoted, whole_number
from games.chess import legality
from games.chess.board import (
    CHECKERS,
    CLOCK,
    MOVE_NUMBER,
    OTHER,
    OWN,
    PAWNS,
    PIECE_BITS,
    PLAYER,
    RIGHTS,
    STATE_SIZE,
    checkers,
)
from games.chess.notation import EMPTY, LETTERS, PLAYERS, SQUARES, flipped_for, rows, square_name
from games.chess.rules import allow_en_passant
from games.chess.squares import RANK_6, behind

START = "rnbqkbnr/pppppppp/8/8/8/8/PPPPPPPP/RNBQKBNR w KQkq - 0 1"
MAX_COUNTER = 1_000_000

_PIECES = {letter: piece for piece, letter in LETTERS.items()}
_CASTLING = {"K": ("e1", "h1"), "Q": ("e1", "a1"), "k": ("e8", "h8"), "q": ("e8", "a8")}
_BY_FILE = str.maketrans("HAha", "KQkq")  # Shredder-FEN names each rook's file.
_WRAPPING = "\ufeff\"'“”‘’[]() \t\r\n"  # noqa: RUF001
_OPCODE = re.compile(r"[A-Za-z]\w+")

Marks = dict[str, str]
"""The letter of the piece on each square that holds one, by the square's name."""


def read_fen(text: str) -> State:
    """A position in FEN or EPD. One that could not arise in a game is an ``InputError``."""
    placement, side, castling, en_passant, clock, move_number = _fields(text)
    if side.lower() not in ("w", "b"):
        raise InputError(f"the side to move must be w or b, not {quoted(side)}")
    marks = _read_placement(placement)
    legality.check_material(marks)

    state = np.zeros(STATE_SIZE, np.int64)
    state[PLAYER] = FIRST if side.lower() == "w" else SECOND
    state[CLOCK] = whole_number(clock, "the half-move clock", 0, MAX_COUNTER)
    # Many programs write move 0 where they do not know the number.
    state[MOVE_NUMBER] = whole_number(move_number, "the move number", 0, MAX_COUNTER) or 1
    with np.errstate(over="ignore"):
        _place(state, marks)
        state[CHECKERS] = checkers(state, state[OWN] | state[OTHER])
        legality.check_kings(state)
        _read_castling(state, castling, marks)
        _read_en_passant(state, en_passant)
    return state


def write_fen(state: State) -> str:
    """The FEN, with an en-passant square only where the capture is legal."""
    placement = re.sub(r"\.+", lambda gap: str(len(gap[0])), "/".join(rows(state)))
    castling = [key for key, (_, rook) in _CASTLING.items() if state[RIGHTS] & _bit(state, rook)]
    landing = state[RIGHTS] & RANK_6
    return (
        f"{placement} {'w' if state[PLAYER] == FIRST else 'b'} {''.join(castling) or '-'} "
        f"{square_name(state, lowest_bit(landing)) if landing else '-'} "
        f"{state[CLOCK]} {state[MOVE_NUMBER]}"
    )


def _fields(text: str) -> list[str]:
    """FEN's six fields. EPD gives the last two as operations, or not at all."""
    text = re.sub("[\u2013\u2014]", "-", text.strip(_WRAPPING))  # A word processor's dashes.
    if len(text.split()) == 1:
        text = _from_address(text)
    text = re.sub(r"(?i)^(position\s+)?(fen\b:?)?", "", text).strip(_WRAPPING)
    if text.lower() in ("start", "startpos"):
        return START.split()
    first, *later = (part.split() for part in re.sub(r'"[^"]*("|$)', " ", text).split(";"))
    if "moves" in first:
        raise InputError("give the moves apart from the position, not after it")
    if len(first) < 4:
        raise InputError(
            "a chess position is startpos or a FEN, which has at least the pieces, the side to "
            f"move, castling rights and an en-passant square ('k7/8/8/8/8/8/8/KR6 w - -'), "
            f"not {quoted(text)}"
        )
    counters = [*takewhile(lambda word: not _OPCODE.fullmatch(word), first[4:])]
    if len(counters) > 2:
        raise InputError(f"a FEN ends after its move number, but {quoted(counters[2])} follows")
    operations = {op[0]: " ".join(op[1:]) for op in (first[4 + len(counters) :], *later) if op}
    defaults = [operations.get("hmvc", "0"), operations.get("fmvn", "1")]
    return [*first[:4], *counters, *defaults[len(counters) :]]


def _from_address(text: str) -> str:
    """A FEN as a web address spells it, alone or in the whole address."""
    spaced = re.sub("[_+]", " ", unquote(text))
    found = re.search(r"(?<=[/=])(\w+/){7}\w+ [^?&#]*", spaced) if "://" in text else None
    return found[0] if found else spaced


def _read_placement(placement: str) -> Marks:
    if stray := re.search(r"[^KQRBNPkqrbnp1-8/]", placement):
        raise InputError(f"{quoted(stray[0])} is not a piece (KQRBNP, kqrbnp) or a gap of 1 to 8")
    ranks = re.sub(r"\d", lambda gap: EMPTY * int(gap[0]), placement).split("/")[::-1]
    if len(ranks) != 8:
        raise InputError(f"a chess board has 8 ranks with / between them, not {len(ranks)}")
    for number, rank in enumerate(ranks, start=1):
        if len(rank) != 8:
            raise InputError(f"rank {number} must have 8 squares, not {len(rank)}")
    return {name: mark for name, mark in zip(SQUARES, "".join(ranks), strict=True) if mark != EMPTY}


def _bit(state: State, name: str) -> int:
    return bit(flipped_for(state[PLAYER], SQUARES.index(name)))


def _place(state: State, marks: Marks) -> None:
    for name, mark in marks.items():
        square = _bit(state, name)
        state[OWN if mark.isupper() == (state[PLAYER] == FIRST) else OTHER] |= square
        for index in range(PIECE_BITS):
            if _PIECES[mark.upper()] >> index & 1:
                state[PAWNS + index] |= square


def _read_castling(state: State, field: str, marks: Marks) -> None:
    if field == "-":
        return
    rights = field.translate(_BY_FILE)
    if len({*rights} & _CASTLING.keys()) != len(rights):
        raise InputError(
            f"the castling rights must be some of KQkq or HAha, or -, not {quoted(field)}"
            + "; Chess960 is not played" * bool(re.fullmatch("(?i)[a-h]*[b-g][a-h]*", field))
        )
    for right in rights:
        king, rook = _CASTLING[right]
        if (marks.get(king), marks.get(rook)) != (("K", "R") if right.isupper() else ("k", "r")):
            raise InputError(
                f"the castling right {right} needs {PLAYERS[right.islower()]}'s "
                f"king on {king} and rook on {rook}"
            )
        state[RIGHTS] |= _bit(state, rook)


def _read_en_passant(state: State, field: str) -> None:
    if field == "-":
        return
    if field.lower() not in SQUARES or not (landing := _bit(state, field.lower())) & RANK_6:
        raise InputError(
            f"with {PLAYERS[state[PLAYER]]} to move, the en-passant square must be "
            f"on rank {6 if state[PLAYER] == FIRST else 3}, or -, not {quoted(field)}"
        )
    legality.check_double_step(state, landing)
    allow_en_passant(state, behind(landing))
