"""Retrograde analysis, in turn with the search. Whichever finishes first answers.

Where repetition draws, a search may never prove a draw, since it meets each position by countless
paths. The analysis meets each once, but must hold them all. So its share of the turns depends on
its forecast: the nearer it comes to fitting in memory, the more.
"""

import contextlib
import dataclasses
import math
from collections.abc import Iterator
from functools import cached_property

from games.base.contract import WIN, State
from games.base.errors import SolverError
from games.base.position import Position
from solver.binding.check.callers import functions_of
from solver.binding.interpreting import run_as_python
from solver.core.values import sign
from solver.db.solution_files import StoredSolution
from solver.engine.methods import base
from solver.engine.methods.base import Request
from solver.engine.methods.search import Search
from solver.engine.pausing import PausingSearch
from solver.engine.threads import Team
from solver.graph.solution_table import SolutionTable
from solver.graph.solved import SolvedPositions
from solver.graph.state_space import StateSpace
from solver.graph.twins import FalseTwin
from solver.results import Result
from solver.support.memory import free_memory
from solver.support.watch import SEARCHING, Watch

_NODES_BEFORE_ANALYSIS, _TURN_GROWTH = 1 << 18, 1.25
_PYTHON_SLOWDOWN = 64  # Of a node, where the rules run as Python.
_MOVES_A_NODE, _MOST_MOVES_A_NODE = 8, 256  # A node takes as long as 5 to 50 moves.
_MEMORY_SHARE = 0.75  # Of what is free when the analysis starts.


class Retrograde(Search):
    """It keeps its last finished analysis, which answers for the rest of that game."""

    needs = frozenset({base.DRAWS_BY_REPETITION})
    allows = frozenset({base.OUTCOME, base.CERTIFICATE})

    @cached_property
    def prover(self) -> "_WithAnalysis":
        return _WithAnalysis(self.team, self._threads)

    def solve(self, root: Position, request: Request, watch: Watch) -> Result | None:
        prover = self.prover
        if request.is_certified and prover.solution is None:
            prover.solution = StoredSolution(self.game).ask([root], _if_whole)
        before, prover.has_answered = prover.solution, False
        result = super().solve(root, request, watch)
        if result is None or prover.solution is None or not prover.has_answered:
            return result
        trusted = result.trusted + (prover.solution.trusted_from(root.state) or ())
        return dataclasses.replace(
            result,
            trusted=(*dict.fromkeys(trusted),),
            analysed=0 if prover.solution is before else len(prover.solution),
        )

    def analysis(self, watch: Watch) -> SolutionTable | None:
        if not self.prover.is_analysed:
            self.prover.analyse(iter(()), watch)
        return self.prover.solution if self.prover.is_analysed else None


def _if_whole(table: SolvedPositions) -> SolutionTable | None:
    """A certificate can be read from a stored solution that is in one part."""
    if not isinstance(table, SolutionTable) or len(table.parts) > 1:
        return None
    table.parts[0].table.check()
    return table


class _Overtaken(Exception):
    """The search has finished, or the analysis has had all that it may."""


class _WithAnalysis(PausingSearch):
    def __init__(self, team: Team, threads: int) -> None:
        super().__init__(team)
        self.threads, self.has_answered = threads, False
        self.solution: SolutionTable | None = None

    @property
    def is_analysed(self) -> bool:
        return self.proven[0] == self.proven[1]

    @property
    def _first_turn(self) -> int:
        game = self.root.game
        is_slow = run_as_python(game, functions_of(game, {}))
        return math.ceil(_NODES_BEFORE_ANALYSIS / (_PYTHON_SLOWDOWN if is_slow else 1))

    def close_bounds(self, alpha: int, beta: int, watch: Watch) -> None:
        turns = self.pauses(alpha, beta, watch, self._first_turn, _TURN_GROWTH)
        if self._covers_root() or next(turns, None):
            self.analyse(turns, watch)
        if self.is_open(alpha, beta, watch):
            self.team.close_bounds(alpha, beta, watch)

    def principal_variation(
        self, value: int, max_moves: int, watch: Watch
    ) -> list[tuple[State, int]]:
        position, line = self.root, []
        names = self.solution and self.is_analysed and self.solution.principal_variation(position)
        if not isinstance(names, tuple):
            return self.team.principal_variation(value, max_moves, watch)
        for name in names:
            line.append((position.state, position.moves[name]))
            position = position.play(name)
        return line

    def _covers_root(self) -> bool:
        return self.solution is not None and self.solution.has(self.root)

    def analyse(self, turns: Iterator[int], watch: Watch) -> None:
        """Try to value the root. Each of the ``turns`` runs the search, and gives its nodes."""
        free, credit = free_memory(), 0
        nodes = earned = self._first_turn

        def take_turns(moves: int) -> None:
            nonlocal credit, nodes, earned
            credit -= moves
            while credit < 0:
                if not earned:
                    with watch.doing(SEARCHING):
                        earned = next(turns, nodes) - nodes
                    nodes += earned
                if not earned or free_memory() < (1 - _MEMORY_SHARE) * free:
                    raise _Overtaken
                hope = _MEMORY_SHARE * free / watch.forecast.bytes if watch.forecast else 0
                credit += earned * max(_MOVES_A_NODE, int(_MOST_MOVES_A_NODE * min(hope, 1)))
                earned = 0

        try:
            with watch.side_job(take_turns), contextlib.suppress(_Overtaken):
                if not self._covers_root():
                    space = StateSpace(self.root.game, watch, threads=self.threads)
                    folding = SolutionTable.folding_from(self.root, space)
                    solved = SolutionTable.solved_from(self.root, space, folding)
                    self.solution = solved or self.solution
                if self.solution and (outcome := self.solution.outcome(self.root, watch)):
                    value, plies = outcome
                    if self.root.game.is_win_loss:
                        value = sign(value) * (WIN - plies)
                    self.proven, self.has_answered = (value, value), True
        except FalseTwin:
            raise
        except (SolverError, MemoryError):  # The search reports any fault that bears on the value.
            pass
