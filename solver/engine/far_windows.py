"""Bounds to show while a margin is being proved.

The null windows next to the value prove nothing until they end, which may take days. Those far from
it are cheap, so a small share of the work moves the two bounds inwards by way of them.
"""

from dataclasses import dataclass

from games.base.contract import State
from games.base.position import Position
from solver.engine.pausing import PausingSearch, intersection
from solver.engine.threads import Team
from solver.support.watch import Watch

_STEPS = 40  # A far window lies one such part of the way from one bound to the other.
_PATIENCE = 8  # It is overdue once it has taken this many times the nodes of the one before.

_NODES_BEFORE_FAR_WINDOWS = 1 << 21
_UNTIMED_DELAY = 16  # With no time limit, bounds matter only once the user tires of waiting.
_FAR_SHARE = 0.045


@dataclass(eq=False)
class End:
    """One bound of the value, and the latest null window next to it."""

    is_lower: bool
    beta: int | None = None
    nodes: int = 0
    """Those that this window has taken so far."""
    cost: int = 0
    """The nodes of the last finished window, or more while this one is overdue."""

    def charge(self, nodes: int, is_finished: bool) -> None:
        self.nodes += nodes
        self.cost = self.nodes if is_finished else max(self.cost, self.nodes // _PATIENCE)


class FarWindows:
    """Where the next one goes, for threads and for jobs alike."""

    def __init__(self) -> None:
        self.ends = End(is_lower=True), End(is_lower=False)

    def choose(self, lower: int, upper: int) -> tuple[End, int]:
        """The bound that looks the cheaper to move, and its window: the last, if that is open."""
        end = min(self.ends, key=lambda end: end.cost)
        if end.beta is None or not lower < end.beta <= upper:
            step = (upper - lower) // _STEPS
            end.beta, end.nodes = lower + 1 + step if end.is_lower else upper - step, 0
        return end, end.beta


class WithFarWindows(PausingSearch):
    """A ``Prover`` whose pauses go to far windows.

    Each has a table to itself. A move that is good enough for one window is often a poor first try
    for another, and as a table move it would multiply that one's nodes.
    """

    def open(self, position: Position) -> None:
        super().open(position)
        self._lower_bound_team = self.team

    def close_bounds(self, alpha: int, beta: int, watch: Watch) -> None:
        windows, teams, start = FarWindows(), dict[End, Team](), self.other_nodes
        # Threads lose their unfinished work at each pause, and share a short search badly.
        growth, share = (1.1, _FAR_SHARE) if self.team.threads == 1 else (1.5, _FAR_SHARE / 2)
        first = _NODES_BEFORE_FAR_WINDOWS * (1 if watch.is_timed else _UNTIMED_DELAY)
        for nodes in self.pauses(alpha, beta, watch, first, growth):
            limit = start + int(nodes * share)
            while self.other_nodes < limit and self.is_open(alpha, beta, watch):
                end, far_beta = windows.choose(*self.bounds)
                if not end.nodes:
                    teams[end] = self.team.aside()
                    teams[end].open(self.root)
                self._go_on(teams[end], end, far_beta, limit - self.other_nodes, watch)

    def _go_on(self, team: Team, end: End, beta: int, max_nodes: int, watch: Watch) -> None:
        team.close_bounds(beta - 1, beta, watch, max_nodes)
        nodes, (lower, upper) = team.nodes - end.nodes, team.bounds
        self.other_nodes += nodes
        end.charge(nodes, is_finished=not lower < beta <= upper)
        if lower > self.bounds[0]:
            self._lower_bound_team = team
        self.proven = intersection(self.proven, team.bounds)

    def principal_variation(
        self, value: int, max_moves: int, watch: Watch
    ) -> list[tuple[State, int]]:
        """The move that achieves a bound is in the table of whoever proved it."""
        is_far = max_moves == 1 and value > self.team.bounds[0]
        team = self._lower_bound_team if is_far else self.team
        return team.principal_variation(value, max_moves, watch)
