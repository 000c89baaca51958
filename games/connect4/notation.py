"""Reading, writing and drawing Connect Four positions.

A position is the columns played. A state does not remember their order, so writing one means
finding an order that is legal.
"""

from functools import cache, partial

from games.base.contract import Notation, State
from games.base.errors import InputError
from games.base.text import whole_number, words
from games.connect4.rules import OTHER, OWN, Grid, column_cells, is_lost, make_play, make_state
from games.connect4.rules import playable as playable_cells

START = "start"
_MAX_DEAD_ENDS = 200_000


def notation(grid: Grid) -> Notation:
    return Notation(
        parse=partial(_parse, grid),
        format=partial(_format, grid),
        draw=partial(_draw, grid),
        move_name=lambda state, move: str(move + 1),
        players=("X", "O"),
    )


def _parse(grid: Grid, text: str) -> State:
    played = [] if text.strip().lower() == START else words(text)
    state, play = make_state(grid, 0, 0), make_play(grid)
    for number, name in enumerate("".join(played) if grid.columns < 10 else played, start=1):
        column = whole_number(name, f"move {number}, a column,", 1, grid.columns) - 1
        if is_lost(state):
            raise InputError(f"move {number} comes after the game is won")
        if not playable_cells(grid, state) & column_cells(grid, column):
            raise InputError(f"move {number} is in column {name}, which is full")
        play(state, column)
    return state


def _format(grid: Grid, state: State) -> str:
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
                return [*earlier, column + 1]
        dead_ends.add(own | other)
        return None

    order = take_back(int(state[OWN]), int(state[OTHER]), is_lost(state))
    if order is None:
        raise InputError("no order of play leads to this position of Connect Four")
    return ("" if grid.columns < 10 else " ").join(map(str, order)) or START


@cache
def _columns(grid: Grid) -> list[int]:
    return [int(column_cells(grid, column)) for column in range(grid.columns)]


def _stones_by_height(grid: Grid, tops: int) -> list[tuple[int, int, int]]:
    found = ((column, tops & cells) for column, cells in enumerate(_columns(grid)))
    return [(top >> column * grid.stride, column, top) for column, top in found if top]


def _draw(grid: Grid, state: State) -> str:
    own, other = int(state[OWN]), int(state[OTHER])
    first, second = (other, own) if (own | other).bit_count() % 2 else (own, other)

    def mark(index: int) -> str:
        return "X" if first >> index & 1 else "O" if second >> index & 1 else "."

    width = len(str(grid.columns))
    table = [[mark(c * grid.stride + r) for c in range(grid.columns)] for r in range(grid.rows)]
    table.insert(0, [str(column + 1) for column in range(grid.columns)])
    return "\n".join(" ".join(cell.rjust(width) for cell in row) for row in reversed(table))
