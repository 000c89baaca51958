"""Replaying a stored solution: each row must follow from its children, by today's rules.

It runs the user's own functions as plain Python, so it rests on neither a name nor the compiler.
"""

import random
from collections.abc import Iterator

import numpy as np

from games.base.contract import CHANCE, SECOND
from games.base.position import Position, listed_moves
from solver.db.store import Unusable
from solver.graph.expectation import TOLERANCE, Expectations
from solver.graph.expectation_table import ExpectationTable
from solver.graph.retrograde import ENDLESS, Analysis
from solver.graph.solution_table import SolutionTable

AnyTable = SolutionTable | ExpectationTable

_SAMPLE = 500  # Positions, counting children. Few enough to take a few tens of milliseconds.


class Contradicted(Unusable):
    """A file is whole, but the rules do not give what it holds."""

    def __init__(self) -> None:
        super().__init__("is wrong for these rules; remove the database and rebuild it")


def replay_sample(table: AnyTable) -> None:
    """The same rows every time, so that a failure repeats."""
    left = _SAMPLE
    for row in random.Random(0).sample(range(len(table)), min(len(table), _SAMPLE)):
        children, _ = _replay(table, row)
        if (left := left - 1 - len(children)) <= 0:
            break


def replay_line(table: AnyTable, root: Position) -> None:
    """A position and its best line, if the table has it."""
    row, seen = table.row_of(root), set[int]()
    while row is not None and row not in seen:
        seen.add(row)
        _, row = _replay(table, row)


def _replay(table: AnyTable, row: int) -> tuple[list[int], int | None]:
    """Check a row. Return those of its children, and the best of them if a player is to move."""
    found = table.analysis
    position = Position(table.game, found.rows["state"][row].copy())
    try:
        with np.errstate(over="ignore"):
            children = [*_children(table, position)]
            if not children:
                _require(_ends(found, row, position.score))
                return [], None
            if isinstance(found, Expectations):
                return children, _best_expected(found, row, position, children)
            return children, _best(found, row, position, children)
    except Exception as error:  # Other rules may never reach this position, and fail in it.
        raise Contradicted from error


def _children(table: AnyTable, position: Position) -> Iterator[int]:
    is_drawn = table.game.is_drawn
    for move in [] if is_drawn and is_drawn(position.state) else listed_moves(position):
        if (row := table.row_of(position.after(move))) is None:
            raise Contradicted
        yield row


def _ends(found: Analysis | Expectations, row: int, score: int | None) -> bool:
    if isinstance(found, Expectations):
        return bool(found.lower[row] == found.upper[row] == score)
    return bool(found.scores[row] == score and found.plies[row] == (0 if score else ENDLESS))


def _best(found: Analysis, row: int, position: Position, children: list[int]) -> int:
    """The best score comes first. Then the winner hurries, and the loser delays."""
    side = -1 if position.player == SECOND else 1

    def merit(child: int) -> tuple[int, int]:
        value = side * int(found.scores[child])
        return value, -np.sign(value) * found.plies[child]

    best = max(children, key=merit)
    plies = found.plies[best] + 1 if found.scores[best] else ENDLESS
    _require(found.scores[row] == found.scores[best] and found.plies[row] == plies)
    return best


def _best_expected(
    found: Expectations, row: int, position: Position, children: list[int]
) -> int | None:
    """A bound may claim no more than the children's do, and the best move must achieve it."""
    game, lowers, uppers = position.game, found.lower[children], found.upper[children]
    if position.player == CHANCE:
        weigh = game.weight or (lambda state, move: 1)
        weights = [float(weigh(position.state, move)) for move in listed_moves(position)]
        lower, upper = (np.average(each, weights=weights) for each in (lowers, uppers))
        best = None
    else:
        slot, is_second = found.best[row], position.player == SECOND
        _require(0 <= slot < len(children))
        lower, upper = (lowers.min(), uppers[slot]) if is_second else (lowers[slot], uppers.max())
        best = children[slot]
    error = TOLERANCE * game.max_score
    _require(found.lower[row] <= lower + error and found.upper[row] >= upper - error)
    return best


def _require(holds: object) -> None:
    if not holds:
        raise Contradicted
