"""Replaying a stored solution: each entry must follow from its children, by today's rules.

It makes the moves by the user's own functions, as plain Python, so it rests on neither a name nor
their machine code.
"""

import random

import numpy as np

from games.base.position import Position, listed_moves
from solver.db.store import Unusable
from solver.graph.solved import SolvedPositions

_SAMPLE = 500  # Positions, counting children. Few enough to take a few tens of milliseconds.
_LONGEST_LINE, _BRIEF_LINE = 1000, 1


class Contradicted(Unusable):
    """A file is whole, but the rules do not give what it holds."""

    def __init__(self) -> None:
        super().__init__("is wrong for these rules; remove the database and rebuild it")


def replay_sample(table: SolvedPositions) -> None:
    """The same positions every time, so that a failure repeats."""
    left, chance = _SAMPLE, random.Random(0)
    pieces = [*table.pieces(_SAMPLE)] if _SAMPLE else []
    states = [state for piece in pieces for state in table.states_at(*piece)]
    for state in chance.sample(states, len(states)):
        children, _ = _replay(table, Position(table.game, state.copy()))
        if (left := left - 1 - children) <= 0:
            break


def replay_line(table: SolvedPositions, root: Position, is_brief: bool = False) -> None:
    """A position and its best line, or if ``is_brief`` the start of that, if the table has it."""
    root = root.hidden_from or root
    position = _alone(root) if table.has(root) else None
    seen, most = set[bytes](), _BRIEF_LINE if is_brief else _LONGEST_LINE
    while position and position.state.tobytes() not in seen and len(seen) < most:
        seen.add(position.state.tobytes())
        _, position = _replay(table, position)


def _replay(table: SolvedPositions, position: Position) -> tuple[int, Position | None]:
    """Check a position. Count its children, and give the best of them if a player is to move."""
    try:
        with np.errstate(over="ignore"):
            is_drawn = table.game.is_drawn and table.game.is_drawn(position.state)
            children = [_alone(position.after(move)) for move in listed_moves(position)]
            holds, best = table.follows(position, [] if is_drawn else children)
    except Unusable:
        raise
    except Exception as error:  # Other rules may never reach this position, and fail in it.
        raise Contradicted from error
    if not holds:
        raise Contradicted
    return len(children), None if best is None else children[best]


def _alone(position: Position) -> Position:
    """With no history, and its counters at zero."""
    state = position.state.copy()
    state.reshape(-1)[state.size - position.game.counters :] = 0
    return Position(position.game, state)
