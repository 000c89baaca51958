"""A search that pauses to give other work a turn, and takes up again from its table.

Turns are measured in nodes and not in time, so with one thread a solve repeats exactly.
"""

from collections.abc import Iterator
from contextlib import AbstractContextManager

from games.base.position import Position
from solver.core.values import INFINITY
from solver.engine.threads import Team
from solver.support.watch import Watch


class PausingSearch:
    """Most of a ``Prover``. A subclass adds ``close_bounds`` and ``principal_variation``."""

    root: Position

    def __init__(self, team: Team) -> None:
        self.team, self.other_nodes = team, 0
        self.proven = -INFINITY, INFINITY
        """The root's bounds by the other work."""

    @property
    def nodes(self) -> int:
        return self.team.nodes + self.other_nodes

    @property
    def bounds(self) -> tuple[int, int]:
        return intersection(self.team.bounds, self.proven)

    def ready(self, watch: Watch) -> AbstractContextManager[object]:
        return self.team.ready(watch)

    def open(self, position: Position) -> None:
        self.root, self.proven = position, (-INFINITY, INFINITY)
        self.team.open(position)

    def is_open(self, alpha: int, beta: int, watch: Watch) -> bool:
        lower, upper = intersection(self.bounds, (alpha, beta))
        return lower < upper and not watch.stopped

    def pauses(
        self, alpha: int, beta: int, watch: Watch, first: int, growth: float
    ) -> Iterator[int]:
        """Search to the end, with ever rarer pauses. Each yields the nodes searched so far."""
        searched, nodes = 0, first
        while self.is_open(alpha, beta, watch):
            window = intersection((alpha, beta), self.proven)
            self.team.close_bounds(*window, watch, nodes - searched)
            searched, nodes = nodes, int(nodes * growth)
            if self.is_open(alpha, beta, watch):
                yield searched


def intersection(first: tuple[int, int], second: tuple[int, int]) -> tuple[int, int]:
    return max(first[0], second[0]), min(first[1], second[1])
