"""Sharing a long solve between the search and whatever else suits the game.

- Where repetition draws, a search may never prove a draw, since it meets each position by countless
  paths. Retrograde analysis meets each once, but must hold them all. Whichever finishes answers.
- In a game played for a margin, the windows next to the value prove nothing until they end. Those
  far from it are cheap, so they give bounds to show in the meantime.

The search pauses for the other's turn, and takes up again from the table. Turns are measured in
work and not in time, so with one thread a solve repeats exactly.
"""

import contextlib
from collections.abc import Iterator
from contextlib import AbstractContextManager
from dataclasses import dataclass

from games.base.contract import WIN, Game, State
from games.base.errors import SolverError
from games.base.position import Position
from solver.core.values import INFINITY, sign
from solver.engine.threads import Team
from solver.graph.solution_table import SolutionTable, analyse_from, sorted_by_hash
from solver.support.memory import GB, free_memory
from solver.support.watch import OverAllowance, Watch

_NODES_BEFORE_ANALYSIS = 1 << 19
_BYTES_A_NODE = 64  # The positions and moves that the analysis may find, for each node searched.
_LARGEST_ANALYSIS, _ANALYSIS_SHARE = 2 * GB, 0.25  # The share is of free memory.

_NODES_BEFORE_FAR_WINDOWS = 1 << 21
_UNTIMED_DELAY = 16  # With no time limit, bounds matter only once the user tires of waiting.
_FAR_SHARE = 0.045
_FAR_STEPS = 40  # A far window lies one such part of the way from one bound to the other.
_PATIENCE = 8  # It is overdue once it has taken this many times the nodes of the one before.


@dataclass
class _End:
    """One bound of the value, and the latest null window next to it."""

    is_lower: bool
    beta: int = 0
    team: Team | None = None
    cost: int = 0
    """The nodes of its last finished window, or more while the next is overdue."""


class Portfolio:
    """A ``Prover`` that adds those methods to a ``Team``. It keeps its last finished analysis."""

    def __init__(self, game: Game, team: Team, *, may_analyse: bool) -> None:
        repetition = game.repetition
        self._analyses = may_analyse and repetition is not None and repetition.rule == "draw"
        self._has_far_windows = repetition is None and not game.is_win_loss
        self._game, self.team = game, team
        self._root = Position(game, game.initial)
        self._solution: SolutionTable | None = None
        self._far_nodes = 0
        # What those methods have found out about the root.
        self._proven, self._is_analysed = (-INFINITY, INFINITY), False
        self._lower_bound_team = team

    @property
    def nodes(self) -> int:
        return self.team.nodes + self._far_nodes

    @property
    def bounds(self) -> tuple[int, int]:
        return _intersection(self.team.bounds, self._proven)

    def ready(self, watch: Watch) -> AbstractContextManager[object]:
        return self.team.ready(watch)

    def open(self, position: Position) -> None:
        self._proven, self._is_analysed = (-INFINITY, INFINITY), False
        self._root, self._lower_bound_team = position, self.team
        self.team.open(position)

    def close_bounds(self, alpha: int, beta: int, watch: Watch) -> None:
        if self._analyses:
            self._search_beside_analysis(alpha, beta, watch)
        elif self._has_far_windows:
            self._search_beside_far_windows(alpha, beta, watch)
        else:
            self.team.close_bounds(alpha, beta, watch)

    def principal_variation(
        self, value: int, max_moves: int, watch: Watch
    ) -> list[tuple[State, int]]:
        if self._solution is None or not self._is_analysed:
            # The move that achieves a bound is in the table of whoever proved it.
            is_far = max_moves == 1 and value > self.team.bounds[0]
            team = self._lower_bound_team if is_far else self.team
            return team.principal_variation(value, max_moves, watch)
        position, line = self._root, []
        for name in self._solution.principal_variation(position):
            line.append((position.state, position.moves[name]))
            position = position.play(name)
        return line

    def _is_open(self, alpha: int, beta: int, watch: Watch) -> bool:
        lower, upper = self.bounds
        return max(lower, alpha) < min(upper, beta) and not watch.stopped

    def _pauses(
        self, alpha: int, beta: int, watch: Watch, first: int, growth: float
    ) -> Iterator[int]:
        """Search to the end, with ever rarer pauses. Each yields the nodes searched so far."""
        searched, nodes = 0, first
        while self._is_open(alpha, beta, watch):
            window = _intersection((alpha, beta), self._proven)
            self.team.close_bounds(*window, watch, nodes - searched)
            searched, nodes = nodes, int(nodes * growth)
            if self._is_open(alpha, beta, watch):
                yield searched

    # Retrograde analysis.

    def _search_beside_analysis(self, alpha: int, beta: int, watch: Watch) -> None:
        """At each pause the analysis starts afresh, with twice the allowance."""
        if self._covers_root():
            self._analyse(_NODES_BEFORE_ANALYSIS * _BYTES_A_NODE, watch)
        for nodes in self._pauses(alpha, beta, watch, _NODES_BEFORE_ANALYSIS, growth=2):
            allowance = nodes * _BYTES_A_NODE
            room = int(min(_LARGEST_ANALYSIS, _ANALYSIS_SHARE * free_memory()))
            if not self._analyse(min(allowance, room), watch) or allowance >= room:
                break
        if self._is_open(alpha, beta, watch):
            self.team.close_bounds(alpha, beta, watch)

    def analysis(self, watch: Watch) -> SolutionTable | None:
        """The analysis that values the root, if there is one or a small one can be made."""
        if self._analyses and not self._is_analysed:
            self._analyse(_NODES_BEFORE_ANALYSIS * _BYTES_A_NODE, watch)
        return self._solution if self._is_analysed else None

    def _covers_root(self) -> bool:
        return self._solution is not None and self._solution.row_of(self._root) is not None

    def _analyse(self, allowance: int, watch: Watch) -> bool:
        """Try to value the root. Returns whether another turn is worth having."""
        try:
            with watch.side_job(allowance), contextlib.suppress(OverAllowance):
                if not self._covers_root() and (analysis := analyse_from(self._root, watch)):
                    self._solution = SolutionTable(self._game, *sorted_by_hash(analysis))
                if self._solution and (outcome := self._solution.outcome(self._root, watch)):
                    value, plies = outcome
                    if self._game.is_win_loss:
                        value = sign(value) * (WIN - plies)
                    self._proven, self._is_analysed = (value, value), True
        except (SolverError, MemoryError):  # The search reports any fault that bears on the value.
            return False
        return True

    # Far windows.

    def _search_beside_far_windows(self, alpha: int, beta: int, watch: Watch) -> None:
        """At each pause, move in whichever bound looks the cheaper to move."""
        ends, start = (_End(is_lower=True), _End(is_lower=False)), self._far_nodes
        # Threads lose their unfinished work at each pause, and share a short search badly.
        growth, share = (1.1, _FAR_SHARE) if self.team.threads == 1 else (1.5, _FAR_SHARE / 2)
        first = _NODES_BEFORE_FAR_WINDOWS * (1 if watch.is_timed else _UNTIMED_DELAY)
        for nodes in self._pauses(alpha, beta, watch, first, growth):
            limit = start + int(nodes * share)
            while self._far_nodes < limit and self._is_open(alpha, beta, watch):
                end = min(ends, key=lambda end: end.cost)
                self._try_far_window(end, limit - self._far_nodes, watch)

    def _try_far_window(self, end: _End, max_nodes: int, watch: Watch) -> None:
        """Go on with an end's window, or start its next.

        Each has a table to itself. A move that is good enough for one window is often a poor first
        try for another, and as a table move it would multiply that one's nodes.
        """
        lower, upper = self.bounds
        if end.team is None or not lower < end.beta <= upper:
            step = (upper - lower) // _FAR_STEPS
            end.beta = lower + 1 + step if end.is_lower else upper - step
            end.team = self.team.aside()
            end.team.open(self._root)
        team, before = end.team, end.team.nodes
        team.close_bounds(end.beta - 1, end.beta, watch, max_nodes)
        self._far_nodes += team.nodes - before
        is_finished = not team.bounds[0] < end.beta <= team.bounds[1]
        end.cost = team.nodes if is_finished else max(end.cost, team.nodes // _PATIENCE)
        if team.bounds[0] > lower:
            self._lower_bound_team = team
        self._proven = _intersection(self._proven, team.bounds)


def _intersection(first: tuple[int, int], second: tuple[int, int]) -> tuple[int, int]:
    return max(first[0], second[0]), min(first[1], second[1])
