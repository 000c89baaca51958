"""Labels for a game with chance: one solution, stored or new, and then look-ups in bulk."""

import warnings

import numpy as np

from games.base.contract import Game, State
from games.base.position import Position, listed_moves, viewpoint
from solver.db.solutions import StoredSolution
from solver.graph.components import Floats
from solver.graph.expectation import Expectations, expect
from solver.graph.expectation_table import ExpectationTable, value_between
from solver.graph.position_sets import BATCH, PositionSet, Rows, StateSpace
from solver.jit.records import Words
from solver.results import NEVER_MEET
from solver.support.watch import ANALYSING, COMPILING, Watch
from solver.tools.label.labeller import Findings, joined


def expected_scores(
    game: Game, states: State, reads_store: bool, watch: Watch
) -> tuple[Findings, int]:
    """The findings, and how many positions had to be solved. After a stop there are none."""
    if not len(states):
        return joined([]), 0
    with watch.doing(COMPILING):
        space = StateSpace(game)
    stored = StoredSolution(game).read_or_warn(watch) if reads_store else None
    if isinstance(stored, ExpectationTable) and (
        findings := _look_up(space, stored.analysis, states, watch)
    ):
        return findings, 0
    with watch.doing(ANALYSING):
        solved = expect(game, states, watch)
    findings = solved and _look_up(space, solved, states, watch)
    return (findings, len(solved.rows)) if solved and findings else (joined([]), 0)


def _look_up(
    space: StateSpace, solution: Expectations, states: State, watch: Watch
) -> Findings | None:
    """``None`` if the solution lacks any of the states, or after a stop."""
    game, index, parts = space.game, PositionSet(space, len(solution.rows)), list[Findings]()
    for first in range(0, len(solution.rows), BATCH):
        index.add(solution.rows[first : first + BATCH])
    waiting: Rows = space.rows_of(states)
    while len(waiting) and not watch.stopped:
        degrees, children = space.successors(waiting, plays=True)
        parents, waiting = waiting[: len(degrees)], waiting[len(degrees) :]
        parent_rows, child_rows = index.add(parents), index.add(children)
        if len(index) > len(solution.rows):
            return None
        sides, moves = np.empty(len(parents)), list[int]()
        for row, state in enumerate(parents["state"]):
            position = Position(game, state)
            sides[row] = 1 - 2 * viewpoint(position)
            moves += listed_moves(position) if degrees[row] else []
        values = sides * _scores(game, solution, parent_rows) + 0.0  # Never -0.0.
        move_values = np.repeat(sides, degrees) * _scores(game, solution, child_rows) + 0.0
        parts.append(Findings(values, degrees.copy(), np.array(moves, np.int64), move_values))
    return None if watch.stopped else joined(parts)


def _scores(game: Game, solution: Expectations, rows: Words) -> Floats:
    """The first player's, as ``solve`` rounds them. Not a number where the bounds have not met."""
    distinct, places = np.unique(rows, return_inverse=True)
    scale = game.score_scale
    lower, upper = ((each[distinct] / scale).tolist() for each in (solution.lower, solution.upper))
    points = [value_between(game, *bounds) for bounds in zip(lower, upper, strict=True)]
    if None in points:
        warnings.warn(f"{game.name}: {NEVER_MEET}", RuntimeWarning, stacklevel=1)
    scores: Floats = np.array(points, np.float64)[places] * scale
    return scores
