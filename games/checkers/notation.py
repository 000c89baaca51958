"""Reading, writing and drawing checkers, in Portable Draughts Notation.

A position is whose turn it is and each side's squares, with ``K`` before a king's, and then the
no-progress clock unless it is zero: ``W:W18,K30:B1-4,K22:H12``.
"""

import re

import numpy as np

from games.base import grids
from games.base.contract import FIRST, SECOND, Notation, State
from games.base.errors import InputError
from games.base.text import quoted, whole_number, words
from games.checkers import rules
from games.checkers.rules import BIT_OF, CLOCK, KINGS, MAX_PIECES, OTHER, OWN, TURN

START = "B:W21-32:B1-12"

_COLOURS = {"B": "Black", "W": "White"}
_FAR_ROWS = {"B": rules.BOTTOM_ROW, "W": rules.TOP_ROW}
_SQUARE_OF = {index: square for square, index in BIT_OF.items()}
_MAX_CLOCK = 10**9


def parse(text: str) -> State:
    is_drawing = ":" not in text and len(text.strip().splitlines()) > 1
    turn, fields = _fields(_from_drawing(text) if is_drawing else text)
    clock = whole_number(fields.get("H", 0), "the clock after H", 0, _MAX_CLOCK)
    black, black_kings = _side("B", fields["B"], taken=0)
    white, white_kings = _side("W", fields["W"], taken=black)
    if not black | white:
        raise InputError("a position of checkers needs at least one piece")
    return rules.make_state(black, white, black_kings | white_kings, turn, clock)


def _from_drawing(text: str) -> str:
    """The FEN of what ``_draw`` draws: four dark squares a row, and perhaps their numbers."""
    clock = re.search(r", clock (\d+)", text)
    text, name = grids.split_mover(text.replace(clock[0], "") if clock else text)
    cells = grids.read_grid(re.sub(r"[0-9]", "", text), rows=8, columns=4).cells
    if re.sub(r"[^0-9]", "", text) not in ("", "".join(map(str, range(1, 33)))):
        raise grids.BoardError("the squares of a drawn board run from 1 at the top to 32")
    if strange := [cell for cell in cells if cell not in (*"bwBW", grids.EMPTY)]:
        raise grids.BoardError(f"a square is b, w, B, W or a full stop, not {quoted(strange[0])}")
    fields = ["BW"[grids.named_mover(name, [*_COLOURS.values()])]]
    fields += _side_fields(dict(enumerate(cells, start=1)))
    return ":".join([*fields, f"H{clock[1] if clock else 0}"])


def _fields(text: str) -> tuple[int, dict[str, str]]:
    """Whose turn it is, and the text of each later field by its letter."""
    bare = " ".join(words(text.upper())).removeprefix("FEN").strip(" .")
    turn, *rest = (part.strip() for part in (START if bare == "START" else bare).split(":"))
    if turn not in _COLOURS:
        raise InputError(f"a position of checkers starts with B: or W:, not {quoted(text)}")
    fields: dict[str, str] = {}
    for field in filter(None, rest):
        if field[0] not in "BWHF":
            raise InputError(f"each field after the turn starts with B, W, H or F: {quoted(field)}")
        if field[0] in fields:
            raise InputError(f"the position has two fields that start with {field[0]}")
        fields[field[0]] = field[1:]
    for colour, name in _COLOURS.items():
        if colour not in fields:
            raise InputError(f"{name}'s squares are missing; a position is like {START}")
    return FIRST if turn == "B" else SECOND, fields


def _side(colour: str, text: str, taken: int) -> tuple[int, int]:
    """One side's pieces, and the kings among them."""
    name, pieces, kings = _COLOURS[colour], 0, 0
    for item in text.replace("K ", "K").replace(" -", "-").replace("- ", "-").split():
        is_king = item.startswith("K")
        for square in _squares(name, item.removeprefix("K")):
            place = 1 << BIT_OF[square]
            if place & (pieces | taken):
                raise InputError(f"square {square} is given twice")
            if place & _FAR_ROWS[colour] and not is_king:
                raise InputError(f"{name}'s man on {square} would be crowned; write K{square}")
            pieces, kings = pieces | place, kings | place * is_king
    if pieces.bit_count() > MAX_PIECES:
        raise InputError(f"{name} has {pieces.bit_count()} pieces, and the most is {MAX_PIECES}")
    return pieces, kings


def _squares(name: str, text: str) -> range:
    """A square such as ``5``, or a range such as ``1-12``."""
    start, dash, end = text.partition("-")
    first = whole_number(start, f"each of {name}'s squares", 1, len(BIT_OF))
    last = whole_number(end if dash else first, f"the end of a range from {first}", first, 32)
    return range(first, last + 1)


def _pieces(state: State) -> dict[int, str]:
    """The letter on each occupied square: ``b`` or ``w``, and a capital for a king."""
    own, other = "bw" if state[TURN] == FIRST else "wb"
    letters = {}
    for square, index in BIT_OF.items():
        is_own, is_other, is_king = (int(state[part]) >> index & 1 for part in (OWN, OTHER, KINGS))
        if is_own or is_other:
            letter = own if is_own else other
            letters[square] = letter.upper() if is_king else letter
    return letters


def _side_fields(pieces: dict[int, str]) -> list[str]:
    fields = []
    for colour in "WB":
        own = {at: kind for at, kind in pieces.items() if kind.upper() == colour}
        fields.append(colour + ",".join("K" * kind.isupper() + str(at) for at, kind in own.items()))
    return fields


def _format(state: State) -> str:
    fields = ["B" if state[TURN] == FIRST else "W", *_side_fields(_pieces(state))]
    return ":".join([*fields, f"H{state[CLOCK]}"] if state[CLOCK] else fields)


def _squares_in_row(row: int) -> list[int]:
    """Their numbers, and 0 for a light one."""
    return [4 * row + 1 + column // 2 if (row + column) % 2 else 0 for column in range(8)]


def _board(state: State) -> list[list[object]]:
    pieces = {
        square: ("bw".index(mark.lower()), "K" * mark.isupper())
        for square, mark in _pieces(state).items()
    }
    return [[pieces.get(square, "") for square in _squares_in_row(row)] for row in range(8)]


def _draw(state: State) -> str:
    """The board, and beside it the squares' numbers. Then who moves, and the clock."""
    pieces, lines = _pieces(state), []
    for row in range(8):
        squares = _squares_in_row(row)
        board = " ".join(pieces.get(square, ".") if square else " " for square in squares)
        numbers = "".join(f"{square or '':>2}" for square in squares)
        lines.append(f"{board}     {numbers}".rstrip())
    mover = grids.mover_line(_COLOURS["BW"[state[TURN]]])
    return "\n".join([*lines, f"{mover}, clock {state[CLOCK]}" if state[CLOCK] else mover])


def _stops(state: State, move: int) -> list[str]:
    return [str(_SQUARE_OF[index]) for index in rules.path(state, move)]


def _move_name(state: State, move: int) -> str:
    return ("x" if rules.captures(state, move) else "-").join(_stops(state, move))


def _read_move(state: State, text: str) -> int | None:
    """A move by all its squares, or by its two ends if no other move has them."""
    given = [part.lstrip("0") for part in re.split(r"[-x:\s]+", text.lower().rstrip("!?"))]
    out = np.zeros(rules.MOVES_LIMIT, np.int64)
    paths = {int(move): _stops(state, move) for move in out[: rules.moves(state, out)]}
    in_full = [move for move, stops in paths.items() if stops == given]
    found = in_full or [move for move, stops in paths.items() if [stops[0], stops[-1]] == given]
    if len(found) > 1:
        names = " or ".join(_move_name(state, move) for move in found)
        raise InputError(f"{quoted(text)} is ambiguous: it could be {names}")
    return found[0] if found else None


NOTATION = Notation(
    parse=parse,
    format=_format,
    draw=_draw,
    board=_board,
    look="chequered",
    move_name=_move_name,
    read_move=_read_move,
    players=("Black", "White"),
)
