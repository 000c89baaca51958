"""Reading, writing and drawing Connect Four positions.

A position is the columns played, or a board. A state does not remember the order of play, so
writing one means finding an order that is legal.
"""

import re
from functools import cache, partial

from games.base import grids
from games.base.contract import Notation, State
from games.base.errors import InputError
from games.base.text import whole_number, words
from games.connect4.rules import OTHER, OWN, Grid, column_cells, is_lost, make_play, make_state
from games.connect4.rules import playable as playable_cells

START = "start"
_MAX_DEAD_ENDS = 200_000


def notation(grid: Grid, base: int) -> Notation:
    return Notation(
        parse=partial(_parse, grid, base),
        format=partial(_format, grid, base),
        draw=partial(_draw, grid, base),
        board=partial(_board, grid, base),
        look="holes",
        move_name=lambda state, move: str(move + base),
        read_move=partial(_refuse_zero, base),
        players=("X", "O"),
    )


def _refuse_zero(base: int, state: State, name: str) -> None:
    if base and name == "0":
        raise InputError("the columns count from 1; to count from 0, add base=0 to the game's name")


def _parse(grid: Grid, base: int, text: str) -> State:
    if not words(text) and re.search(r"[|,;]", text):
        return _parse_board(grid, text)  # These are empty cells, and not an empty list of moves.
    try:
        return _parse_moves(grid, base, text)
    except InputError:
        if not _looks_like_a_board(grid, text):
            raise
    return _parse_board(grid, text)


def _looks_like_a_board(grid: Grid, text: str) -> bool:
    """Whether it is mostly cells, allowing for the labels of its rows and columns."""
    marks = len(re.findall(r"""(?i)[-xobry._|012]|null|' ?'|" ?"|,(?=,)""", text))
    return 2 * marks > grid.rows * grid.columns and marks > 2 * len(re.findall("[3-9]", text))


def _parse_moves(grid: Grid, base: int, text: str) -> State:
    played = [] if text.strip().lower() == START else words(text)
    state, play = make_state(grid, 0, 0), make_play(grid)
    for number, name in enumerate("".join(played) if grid.columns < 10 else played, start=1):
        _refuse_zero(base, state, name)
        last = grid.columns - 1 + base
        column = whole_number(name, f"move {number}, a column,", base, last) - base
        if is_lost(state):
            raise InputError(f"move {number} comes after the game is won")
        if not playable_cells(grid, state) & column_cells(grid, column):
            raise InputError(f"move {number} is in column {name}, which is full")
        play(state, column)
    return state


def _parse_board(grid: Grid, text: str) -> State:
    marks, mover, o_began = grids.read_stones(text, grid.rows, grid.columns, stacked=True)
    sides = {"X": 0, "O": 0, grids.EMPTY: 0}
    for place, mark in enumerate(marks):
        row, column = divmod(place, grid.columns)
        sides[mark] |= 1 << column * grid.stride + grid.rows - 1 - row
    if sides[grids.EMPTY] << 1 & (sides["X"] | sides["O"]):
        raise grids.BoardError(
            "a disc floats above an empty cell; give the top row first (only a list of x, o and b "
            "goes up each column)"
        )
    own, other = sides["XO"[mover]], sides["OX"[mover]]
    if is_lost(make_state(grid, other, own)):
        raise grids.BoardError("this position cannot arise: the player to move already has four")
    state = make_state(grid, own, other)
    _order_of_play(grid, state)
    if o_began:
        raise grids.BoardError(
            "the second colour (O, Y, 2 or -1) began, but the answer would call whoever began X; "
            "exchange the colours"
        )
    return state


def _format(grid: Grid, base: int, state: State) -> str:
    names = (str(column + base) for column in _order_of_play(grid, state))
    return ("" if grid.columns < 10 else " ").join(names) or START


def _order_of_play(grid: Grid, state: State) -> list[int]:
    dead_ends: set[int] = set()

    def take_back(own: int, other: int, is_last: bool) -> list[int] | None:
        """An order of play that leads to these stones, the mover's and the other's."""
        if not own | other:
            return []
        if own | other in dead_ends or len(dead_ends) > _MAX_DEAD_ENDS:
            return None
        tops = other & ~((own | other) >> 1)
        # Taking from the tallest column first leaves the most choice.
        for _, column, top in sorted(_stones_by_height(grid, tops), reverse=True):
            if is_last and is_lost(make_state(grid, own, other ^ top)):
                continue
            if (earlier := take_back(other ^ top, own, False)) is not None:
                return [*earlier, column]
        dead_ends.add(own | other)
        return None

    order = take_back(int(state[OWN]), int(state[OTHER]), is_lost(state))
    if order is None and len(dead_ends) > _MAX_DEAD_ENDS:
        raise grids.BoardError("no order of play was found for this board; give the columns played")
    if order is None:
        raise grids.BoardError("no order of play leads to this position of Connect Four")
    return order


@cache
def _columns(grid: Grid) -> list[int]:
    return [int(column_cells(grid, column)) for column in range(grid.columns)]


def _stones_by_height(grid: Grid, tops: int) -> list[tuple[int, int, int]]:
    found = ((column, tops & cells) for column, cells in enumerate(_columns(grid)))
    return [(top >> column * grid.stride, column, top) for column, top in found if top]


def _rows(grid: Grid, state: State) -> list[str]:
    """From the top."""
    own, other = int(state[OWN]), int(state[OTHER])
    first, second = (other, own) if (own | other).bit_count() % 2 else (own, other)

    def mark(index: int) -> str:
        return "X" if first >> index & 1 else "O" if second >> index & 1 else "."

    heights = reversed(range(grid.rows))
    return ["".join(mark(c * grid.stride + r) for c in range(grid.columns)) for r in heights]


def _board(grid: Grid, base: int, state: State) -> list[list[object]]:
    rows = [*map(grids.stones, _rows(grid, state))]
    return grids.captioned(rows, (), range(base, base + grid.columns))


def _draw(grid: Grid, base: int, state: State) -> str:
    width, names = len(str(grid.columns)), [str(column + base) for column in range(grid.columns)]
    table = [*map(list, _rows(grid, state)), names]
    return "\n".join(" ".join(cell.rjust(width) for cell in row) for row in table)
