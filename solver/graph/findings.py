"""The values of many states and of their moves, and looking those up in a solved table."""

from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.base.contract import SECOND, State
from solver.graph.solved import SolvedPositions
from solver.graph.state_space import rows_of
from solver.jit.records import Words
from solver.results import Result
from solver.support.watch import Watch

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


def findings_of(result: Result, all_moves: bool) -> Findings:
    root, scale = result.position, result.position.game.score_scale
    moves = {} if root.is_over else root.moves
    by_move = [round(result.moves[name] * scale) if all_moves else 0 for name in moves]
    columns = [round(result.lower * scale)], [len(moves)], [*moves.values()], by_move
    values, counts, numbers, move_values = (np.array(each, np.int64) for each in columns)
    return Findings(values, counts, numbers, move_values, result.nodes, result.trusted)


def joined(parts: list[Findings]) -> Findings:
    *columns, nodes, trusted = zip(Findings(*np.zeros((4, 0), np.int64)), *parts, strict=True)
    values, counts, moves, move_values = map(np.concatenate, columns)
    claims = dict.fromkeys(name for names in trusted for name in names)
    return Findings(values, counts, moves, move_values, sum(nodes), (*claims,))


def look_up(table: SolvedPositions, states: State, watch: Watch) -> Findings | None:
    """``None`` if the table lacks any of the states, or after a stop. History plays no part."""
    waiting, parts = rows_of(table.game, states), list[Findings]()
    while len(waiting) and not watch.stopped:
        degrees, moves, _ = made = table.space.successors(waiting)
        parents = table.look_up(waiting["state"][: len(degrees)])
        if not parents.is_whole:
            return None
        if (scores := table.move_scores(waiting[: len(degrees)], made)) is None:
            return None
        sides, waiting = np.where(parents.movers == SECOND, -1, 1), waiting[len(degrees) :]
        values = sides * table.scores_of(parents) + 0  # Adding 0 turns -0.0 into 0.0.
        move_values = np.repeat(sides, degrees) * scores + 0
        parts.append(Findings(values, degrees.copy(), moves.copy(), move_values))
    trusted = None if watch.stopped else table.trusted_from(states)
    return None if trusted is None else joined(parts)._replace(trusted=trusted)
