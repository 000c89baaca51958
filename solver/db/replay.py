"""Replaying a stored solution: each row must follow from its children, by today's rules.

It runs the user's own functions as plain Python, so it rests on neither a name nor the compiler.
"""

import random
from collections.abc import Iterator

import numpy as np

from games.base.position import Position, listed_moves
from solver.db.store import Unusable
from solver.graph.solved import SolvedPositions

_SAMPLE = 500  # Positions, counting children. Few enough to take a few tens of milliseconds.


class Contradicted(Unusable):
    """A file is whole, but the rules do not give what it holds."""

    def __init__(self) -> None:
        super().__init__("is wrong for these rules; remove the database and rebuild it")


def replay_sample(table: SolvedPositions) -> None:
    """The same rows every time, so that a failure repeats."""
    left = _SAMPLE
    for row in random.Random(0).sample(range(len(table)), min(len(table), _SAMPLE)):
        children, _ = _replay(table, row)
        if (left := left - 1 - len(children)) <= 0:
            break


def replay_line(table: SolvedPositions, root: Position) -> None:
    """A position and its best line, if the table has it."""
    row, seen = table.row_of(root), set[int]()
    while row is not None and row not in seen:
        seen.add(row)
        _, row = _replay(table, row)


def _replay(table: SolvedPositions, row: int) -> tuple[list[int], int | None]:
    """Check a row. Return those of its children, and the best of them if a player is to move."""
    position = Position(table.game, table.analysis.rows["state"][row].copy())
    try:
        with np.errstate(over="ignore"):
            children = [*_children(table, position)]
            holds, best = table.follows(row, position, children)
    except Exception as error:  # Other rules may never reach this position, and fail in it.
        raise Contradicted from error
    if not holds:
        raise Contradicted
    return children, best


def _children(table: SolvedPositions, position: Position) -> Iterator[int]:
    is_drawn = table.game.is_drawn
    for move in [] if is_drawn and is_drawn(position.state) else listed_moves(position):
        if (row := table.row_of(position.after(move))) is None:
            raise Contradicted
        yield row
