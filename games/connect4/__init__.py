"""Connect Four, on any board that fits in a word."""

from games.base.contract import Game
from games.base.text import whole_number
from games.connect4 import hooks, notation, rules

SHORTEST_SIDE = 4
_BITS = 64


def connect4(columns: int = 7, rows: int = 6, *, base: int = 1) -> Game:
    """Connect Four on a board of ``columns`` by ``rows``, with ``columns * (rows + 1) <= 64``.

    ``base`` is the number of the leftmost column, 1 or 0. It changes only the notation.
    """
    max_columns = _BITS // (SHORTEST_SIDE + 1)
    columns = whole_number(columns, "Connect Four's columns", SHORTEST_SIDE, max_columns)
    rows = whole_number(rows, f"the rows of {columns} columns", SHORTEST_SIDE, _BITS // columns - 1)
    base = whole_number(base, "base, the first column's number,", 0, 1)
    parameters = [] if (columns, rows) == (7, 6) else [f"{columns},{rows}"]
    parameters += [] if base else ["base=0"]
    grid = rules.make_grid(columns, rows)
    return Game(
        name=f"connect4:{','.join(parameters)}" if parameters else "connect4",
        initial=rules.make_state(grid, 0, 0),
        player=rules.player,
        moves=rules.make_moves(grid),
        play=rules.make_play(grid),
        score=rules.score,
        max_moves=columns,
        max_plies=columns * rows,
        key=hooks.make_key(grid),
        canonical=hooks.make_canonical(grid),
        bounds=hooks.make_bounds(grid),
        candidates=hooks.make_candidates(grid),
        priority=hooks.make_priority(grid),
        heuristics={"open-lines": hooks.make_open_lines(grid)},
        notation=notation.notation(grid, base),
        is_layered=True,
        position_bound=(2 ** (rows + 1) - 1) ** columns,
    )
