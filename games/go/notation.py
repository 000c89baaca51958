"""Reading, writing and drawing Go positions.

A position is its points by row from the top, then who moves, then any passes just made:
``.X./.O./... X pass``.
"""

import re
from functools import partial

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


def notation(board: Board) -> Notation:
    return Notation(
        parse=partial(_parse, board),
        format=partial(_format, board),
        draw=partial(_draw, board),
        move_name=lambda state, move: "pass" if move == PASS else _point_name(board, move),
        players=("Black", "White"),
    )


def _point_name(board: Board, point: int) -> str:
    row, column = divmod(point, board.columns)
    return f"{_LETTERS[column]}{board.rows - row}"


def _parse(board: Board, text: str) -> State:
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


def _draw(board: Board, state: State) -> str:
    labels = [*range(board.rows, 0, -1), ""]
    rows = [*_rows(board, state), _LETTERS[: board.columns]]
    return "\n".join(f"{label:>2} {' '.join(row)}" for label, row in zip(labels, rows, strict=True))
