"""Reading, writing and drawing Go positions.

A position is its points by row from the top, then who moves, then any passes just made:
``.X./.O./... X pass``.
"""

import re
from functools import partial

from games.base import grids
from games.base.contract import Notation, State
from games.base.errors import InputError
from games.base.text import quoted, words
from games.go.rules import (
    BLACK,
    MOVER,
    PASS,
    PASSES,
    PASSES_TO_END,
    WHITE,
    Board,
    breathing,
    make_state,
)

_LETTERS = "abcdefghjklmnopqrst"  # Go's columns skip the letter i.
_COLOURS = {"x": BLACK, "b": BLACK, "o": WHITE, "w": WHITE}
_EMPTY = ".-_+"
_PLAYERS = ("Black", "White")
_PASSES = ("", ", after a pass", ", after two passes")


def notation(board: Board) -> Notation:
    return Notation(
        parse=partial(_parse, board),
        format=partial(_format, board),
        draw=partial(_draw, board),
        board=partial(_board, board),
        look="lines",
        move_name=lambda state, move: "pass" if move == PASS else _point_name(board, move),
        players=_PLAYERS,
    )


def _point_name(board: Board, point: int) -> str:
    row, column = divmod(point, board.columns)
    return f"{_LETTERS[column]}{board.rows - row}"


def _from_drawing(board: Board, text: str) -> str:
    """A board with labels or a line that says who moves, in the form that ``_format`` writes."""
    passes = max(count for count, phrase in enumerate(_PASSES) if phrase in text)
    text, name = grids.split_mover(text.replace(_PASSES[passes], ""))
    cells = grids.read_grid(text, board.rows, board.columns).cells
    mover = name if name in ("x", "o") else "xo"[grids.named_mover(name, _PLAYERS)]
    return "".join(cell or grids.EMPTY for cell in cells) + mover + " pass" * passes


def _parse(board: Board, text: str) -> State:
    if re.search(r"[0-9]", text) or grids.split_mover(text)[1]:
        text = _from_drawing(board, text)
    size, marks = board.rows * board.columns, "".join(words(text.lower())).replace("/", "")
    passes = 0
    while passes < PASSES_TO_END and marks.endswith("pass"):
        marks, passes = marks.removesuffix("pass"), passes + 1
    marks = re.sub(r"(?:(b)lack|(w)hite)$", r"\1\2", marks)
    if strange := [mark for mark in marks if mark not in _COLOURS and mark not in _EMPTY]:
        raise InputError(f"a point is X (Black), O (White) or a dot, not {quoted(strange[0])}")
    points, mover = marks[:size], marks[size:] or "x"
    if len(points) != size or mover not in _COLOURS:
        raise InputError(
            f"a position has {size} points and then perhaps who moves (X or O),"
            f" not {len(marks)} marks"
        )
    widths = [len("".join(words(row))) for row in grids.row_texts(text, size)][:-1]
    if widths and widths[0] == board.rows and board.rows not in (board.columns, 1, size):
        raise grids.BoardError(f"the board has {board.rows} rows of {board.columns} points")
    black, white = (
        sum(1 << point for point, mark in enumerate(points) if _COLOURS.get(mark) == colour)
        for colour in (BLACK, WHITE)
    )
    if dead := (black | white) ^ breathing(board, black, white) ^ breathing(board, white, black):
        raise InputError(f"the group at {_point_name(board, dead.bit_length() - 1)} has no liberty")
    return make_state(black, white, _COLOURS[mover], passes)


def _rows(board: Board, state: State) -> list[str]:
    marks = "".join(
        "X" if state[BLACK] >> point & 1 else "O" if state[WHITE] >> point & 1 else "."
        for point in range(board.rows * board.columns)
    )
    return [marks[start : start + board.columns] for start in range(0, len(marks), board.columns)]


def _format(board: Board, state: State) -> str:
    passes = " pass" * min(int(state[PASSES]), PASSES_TO_END)
    return f"{'/'.join(_rows(board, state))} {'O' if state[MOVER] else 'X'}{passes}"


def _board(board: Board, state: State) -> list[list[object]]:
    rows = [*map(grids.stones, _rows(board, state))]
    return grids.captioned(rows, range(board.rows, 0, -1), _LETTERS[: board.columns])


def _draw(board: Board, state: State) -> str:
    labels = [*range(board.rows, 0, -1), ""]
    rows = [*_rows(board, state), _LETTERS[: board.columns]]
    lines = [f"{label:>2} {' '.join(row)}" for label, row in zip(labels, rows, strict=True)]
    passes = _PASSES[min(int(state[PASSES]), PASSES_TO_END)]
    return "\n".join([*lines, grids.mover_line(_PLAYERS[state[MOVER]]) + passes])
