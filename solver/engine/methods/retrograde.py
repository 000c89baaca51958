"""Retrograde analysis, in turn with the search. Whichever finishes first answers.

Where repetition draws, a search may never prove a draw, since it meets each position by countless
paths. The analysis meets each once, but must hold them all.
"""

import contextlib
from functools import cached_property

from games.base.contract import WIN, State
from games.base.errors import SolverError
from games.base.position import Position
from solver.core.values import sign
from solver.engine.methods import base
from solver.engine.methods.search import Search
from solver.engine.pausing import PausingSearch
from solver.graph.solution_table import SolutionTable
from solver.support.memory import GB, free_memory
from solver.support.watch import OverAllowance, Watch

_NODES_BEFORE_ANALYSIS = 1 << 19
_BYTES_A_NODE = 64  # The positions and moves that the analysis may find, for each node searched.
_LARGEST_ANALYSIS, _ANALYSIS_SHARE = 2 * GB, 0.25  # The share is of free memory.


class Retrograde(Search):
    """It keeps its last finished analysis, which answers for the rest of that game."""

    needs = frozenset({base.DRAWS_BY_REPETITION})
    allows = frozenset({base.OUTCOME, base.CERTIFICATE})

    @cached_property
    def prover(self) -> "_WithAnalysis":
        return _WithAnalysis(self.team)

    def analysis(self, watch: Watch) -> SolutionTable | None:
        if not self.prover.is_analysed:
            self.prover.analyse(_NODES_BEFORE_ANALYSIS * _BYTES_A_NODE, watch)
        return self.prover.solution if self.prover.is_analysed else None


class _WithAnalysis(PausingSearch):
    solution: SolutionTable | None = None

    @property
    def is_analysed(self) -> bool:
        return self.proven[0] == self.proven[1]

    def close_bounds(self, alpha: int, beta: int, watch: Watch) -> None:
        """At each pause the analysis starts afresh, with twice the allowance."""
        if self._covers_root():
            self.analyse(_NODES_BEFORE_ANALYSIS * _BYTES_A_NODE, watch)
        for nodes in self.pauses(alpha, beta, watch, _NODES_BEFORE_ANALYSIS, growth=2):
            allowance = nodes * _BYTES_A_NODE
            room = int(min(_LARGEST_ANALYSIS, _ANALYSIS_SHARE * free_memory()))
            if not self.analyse(min(allowance, room), watch) or allowance >= room:
                break
        if self.is_open(alpha, beta, watch):
            self.team.close_bounds(alpha, beta, watch)

    def principal_variation(
        self, value: int, max_moves: int, watch: Watch
    ) -> list[tuple[State, int]]:
        if self.solution is None or not self.is_analysed:
            return self.team.principal_variation(value, max_moves, watch)
        position: Position = self.root
        line = []
        for name in self.solution.principal_variation(position):
            line.append((position.state, position.moves[name]))
            position = position.play(name)
        return line

    def _covers_root(self) -> bool:
        return self.solution is not None and self.solution.row_of(self.root) is not None

    def analyse(self, allowance: int, watch: Watch) -> bool:
        """Try to value the root. Returns whether another turn is worth having."""
        try:
            with watch.side_job(allowance), contextlib.suppress(OverAllowance):
                if not self._covers_root():
                    self.solution = SolutionTable.solved_from(self.root, watch) or self.solution
                if self.solution and (outcome := self.solution.outcome(self.root, watch)):
                    value, plies = outcome
                    if self.root.game.is_win_loss:
                        value = sign(value) * (WIN - plies)
                    self.proven = value, value
        except (SolverError, MemoryError):  # The search reports any fault that bears on the value.
            return False
        return True
