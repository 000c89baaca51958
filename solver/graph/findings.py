"""The values of many states and of their moves, and looking those up in a solved table."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from games.base.contract import State
from solver.core import rules
from solver.core.nodes import finish
from solver.core.workspace import Workspace
from solver.graph.position_sets import Rows, StateSpace
from solver.graph.solved import SolvedPositions
from solver.jit.records import Words
from solver.support.watch import COMPILING, Watch

PENDING = -1
"""In place of a count of moves: a stop came before the state was solved."""


class Findings(NamedTuple):
    """Each state's score for its mover and number of moves, then all those moves and theirs."""

    values: NDArray[Any]
    counts: Words
    moves: Words
    move_values: NDArray[Any]
    nodes: int = 0
    trusted: tuple[str, ...] = ()

    def by_state(self) -> Iterator[list[int]]:
        """Each state's value and then its moves', or nothing if it is pending."""
        move_values = iter(self.move_values.tolist())
        for value, count in zip(self.values.tolist(), self.counts.tolist(), strict=True):
            yield [] if count == PENDING else [value, *islice(move_values, count)]


def joined(parts: list[Findings]) -> Findings:
    *columns, nodes, trusted = zip(Findings(*np.zeros((4, 0), np.int64)), *parts, strict=True)
    values, counts, moves, move_values = map(np.concatenate, columns)
    claims = dict.fromkeys(name for names in trusted for name in names)
    return Findings(values, counts, moves, move_values, sum(nodes), (*claims,))


def look_up(table: SolvedPositions, states: State, watch: Watch) -> Findings | None:
    """``None`` if the table lacks any of the states, or after a stop. History plays no part."""
    with watch.doing(COMPILING):
        space = StateSpace(table.game)
        list_moves = space.binding.compile(_list_moves, space.rows_type, *[numba.int64[::1]] * 3)
    waiting, parts = space.rows_of(states), list[Findings]()
    while len(waiting) and not watch.stopped:
        degrees, children = space.successors(waiting, plays=True)
        parents, waiting = waiting[: len(degrees)], waiting[len(degrees) :]
        parent_rows, child_rows = table.rows_of(parents), table.rows_of(children)
        if (parent_rows < 0).any() or (child_rows < 0).any():
            return None
        sides, moves = np.empty(len(parents), np.int64), np.empty(len(children), np.int64)
        list_moves(space.work, parents, degrees, sides, moves)
        values = sides * table.scores_at(parent_rows) + 0  # Adding 0 turns -0.0 into 0.0.
        move_values = np.repeat(sides, degrees) * table.scores_at(child_rows) + 0
        parts.append(Findings(values, degrees.copy(), moves, move_values))
    return None if watch.stopped else joined(parts)


def _list_moves(work: Workspace, rows: Rows, degrees: Words, sides: Words, moves: Words) -> None:
    """Write each position's moves, and 1 if its value is the first player's or else -1."""
    listed, edge = work.moves[0], 0
    for row in range(len(rows)):
        sides[row] = 1 - 2 * rules.player(rows[row].state)
        rules.moves(rows[row].state, listed)
        for slot in range(degrees[row]):
            moves[edge] = listed[slot]
            edge += 1
    finish(work, 0)
