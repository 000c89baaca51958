"""Running the kernels as plain Python, and noting every call.

These are the very functions that are otherwise compiled. Only their private clones are wrapped,
so the compiled kernels know nothing of tracing, and a picture needs no compiling.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from types import FunctionType
from typing import Any

import numpy as np

from games.base.contract import Game, Heuristic, State
from games.base.errors import LimitError
from solver import kernels
from solver.core import nodes, rules
from solver.core.binding import Binding
from solver.core.workspace import Node, Workspace, layout
from solver.engine.search import Entry
from solver.jit.snapshot import Snapshot, Traits


class TooManyNodes(LimitError):
    """A picture would have more nodes than it may."""


@dataclass
class Visit:
    """One call of a kernel. Its numbers are the kernels' own, for the player ``viewpoint``."""

    state: State
    slot: int
    viewpoint: int
    window: tuple[int, int] | None
    value: int = 0
    moves: list[int] = field(default_factory=list)
    children: list["Visit"] = field(default_factory=list)
    best: "Visit | None" = None
    is_evaluated: bool = False
    is_table_hit: bool = False
    is_table_exact: bool = False


class Recorder(Binding):
    """A binding whose entry points keep the visits of their last search, up to ``max_nodes``."""

    def __init__(self, game: Game, heuristic: Heuristic | None, max_nodes: int) -> None:
        super().__init__(game, heuristic)
        self.layout = layout(game, is_compiled=False)
        self.roots: list[Visit] = []
        self.value = 0
        self._max_nodes, self._branches = max_nodes, 0
        self._path: list[Visit] = []

    def trace(self, entry: Entry) -> Entry:
        plain = Snapshot(self._wrap, {rules: self._names}, None).freeze(entry).value

        def traced(work: Workspace, depth: int, alpha: int, beta: int) -> int:
            self.roots, self._branches = [], 0
            with np.errstate(over="ignore"), self.explaining():
                self.value = int(plain(work, depth, alpha, beta))
            return self.value

        return traced

    def _wrap(self, clone: FunctionType, traits: Traits) -> Callable[..., Any]:
        if traits.module == kernels.__name__ and traits.is_recursive:
            return self._wrap_kernel(clone)
        notes: dict[object, Callable[[Visit, State, Any], None]] = {
            nodes.list_moves.__code__: self._note_moves,
            nodes.evaluate.__code__: self._note_evaluation,
            nodes.note_best.__code__: self._note_best,
        }
        if (note := notes.get(clone.__code__)) is None:
            return clone

        def step(work: Workspace, node: Node, *others: Any) -> Any:
            answer = clone(work, node, *others)
            note(self._path[-1], work.moves[node.ply], answer)
            return answer

        return step

    def _wrap_kernel(self, kernel: FunctionType) -> Callable[..., int]:
        has_window = "alpha" in inspect.signature(kernel).parameters
        is_for_first_player = kernel.__code__ is kernels.depth_limited_minimax.__code__

        def recorded(work: Workspace, node: Node, *others: int) -> int:
            if self._path and not self._path[-1].children:
                self._branches += len(self._path[-1].moves)  # Each is drawn, searched or not.
            if max(work.nodes, self._branches) >= self._max_nodes:
                raise TooManyNodes
            work.next_poll = 0  # Plain Python is slow, so look for Ctrl-C at every node.
            visit = Visit(
                state=node.state.copy(),
                slot=int(node.slot),
                viewpoint=0 if is_for_first_player else int(self.game.player(node.state)),
                window=(int(others[-2]), int(others[-1])) if has_window else None,
            )
            (self._path[-1].children if self._path else self.roots).append(visit)
            cutoffs = work.table.cutoffs
            self._path.append(visit)
            visit.value = int(kernel(work, node, *others))
            self._path.pop()
            visit.is_table_hit = not visit.children and bool(work.table.cutoffs > cutoffs)
            visit.is_table_exact = visit.is_table_hit and bool(node.lower == node.upper)
            return visit.value

        return recorded

    @staticmethod
    def _note_moves(visit: Visit, moves: State, count: int) -> None:
        visit.moves = moves[:count].tolist()

    @staticmethod
    def _note_evaluation(visit: Visit, moves: State, value: int) -> None:
        visit.is_evaluated = True

    @staticmethod
    def _note_best(visit: Visit, moves: State, nothing: None) -> None:
        visit.best = visit.children[-1]
