"""Running the kernels as plain Python, and noting every call.

These are the very functions that are otherwise compiled. Only their private clones are wrapped,
so the compiled kernels know nothing of tracing, and a picture needs no compiling.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from games.base.bits import word
from games.base.contract import Game, Heuristic, State
from games.base.errors import LimitError
from games.tree import MAX_DEPTH
from solver import kernels
from solver.core import nodes, rules, table
from solver.core.binding import Binding
from solver.core.workspace import Node, Workspace, layout
from solver.jit.snapshot import Snapshot, Traits

# The kinds of node. The last three come only in a proof.
SEARCHED, END, HORIZON, TABLE, PRUNED = "searched", "end", "horizon", "table", "pruned"
BOUNDS, ETC, EXCLUDED = "bounds", "etc", "excluded"


class TooLarge(LimitError):
    """A picture would be larger than it may. The message is the limit."""

    @classmethod
    def in_nodes(cls, max_nodes: int) -> "TooLarge":
        return cls(f"{max_nodes:,} nodes, searched or pruned")


@dataclass
class Visit:
    """One call of a kernel. Its numbers are the kernels' own, for the player ``viewpoint``."""

    state: State
    slot: int
    viewpoint: int
    window: tuple[int, int] | None
    value: int | None = None
    kind: str = END
    is_exact: bool = False
    """Whether the value was looked up whole, and so is no bound even outside the window."""
    is_entered: bool = True
    """False if a proof settled the node from its parent, with no call."""
    moves: list[int] = field(default_factory=list)
    excluded: list[int] = field(default_factory=list)
    """The legal moves that are not among the game's candidates."""
    children: list["Visit"] = field(default_factory=list)
    best: "Visit | None" = None


class Recorder(Binding):
    """A binding whose entry points keep the visits of their last search, up to ``max_nodes``."""

    def __init__(self, game: Game, heuristic: Heuristic | None, max_nodes: int) -> None:
        super().__init__(game, heuristic)
        self.layout = layout(game, is_compiled=False)
        self.roots: list[Visit] = []
        self.value = 0
        self._max_nodes, self._branches = max_nodes, 0
        self._path: list[Visit] = []

    def trace(self, entry: Callable[..., int]) -> Callable[..., int]:
        plain = Snapshot(self._wrap, {rules: self._names}, None).freeze(entry).value

        def traced(work: Workspace, *numbers: int) -> int:
            self.roots, self._branches = [], 0
            with np.errstate(over="ignore"), self.explaining():
                self.value = int(plain(work, *numbers))
            return self.value

        return traced

    def _wrap(self, clone: FunctionType, traits: Traits) -> Callable[..., Any]:
        if traits.module == kernels.__name__ and traits.is_recursive:
            return self._wrap_kernel(clone)
        if clone.__code__ is table.mix.__code__:  # Python's integers do not wrap by themselves.
            return lambda hashed, key_word: clone(hashed, word(key_word))
        note = self._notes().get(clone.__code__)
        return self._noted(clone, note) if note else clone

    def _notes(self) -> dict[CodeType, Callable[..., None]]:
        return {
            nodes.list_moves.__code__: self._note_moves,
            nodes.evaluate.__code__: self._note_evaluation,
            nodes.note_best.__code__: self._note_best,
        }

    def _wrap_kernel(self, kernel: FunctionType) -> Callable[..., Any]:
        has_window = "alpha" in inspect.signature(kernel).parameters
        is_for_first_player = (
            kernel.__code__ is inspect.unwrap(kernels.depth_limited_minimax).__code__
        )

        def recorded(work: Workspace, node: Node, *others: int) -> int:
            if self._path and not self._path[-1].children:
                self._path[-1].kind = SEARCHED
                self._count_branches(len(self._path[-1].moves))
            window = (int(others[-2]), int(others[-1])) if has_window else None
            visit, cutoffs = self._enter(work, node, window), work.table.cutoffs
            if is_for_first_player:
                visit.viewpoint = 0
            visit.value = int(kernel(work, node, *others))
            self._path.pop()
            if not visit.children and work.table.cutoffs > cutoffs:
                visit.kind, visit.is_exact = TABLE, bool(node.lower == node.upper)
            return visit.value

        return recorded

    @staticmethod
    def _noted(step: FunctionType, note: Callable[..., None]) -> Callable[..., Any]:
        """The step, followed by a note of its answer and its arguments."""

        def noted(*arguments: Any) -> Any:
            answer = step(*arguments)
            note(answer, *arguments)
            return answer

        return noted

    def _visit(self, node: Node, window: tuple[int, int] | None) -> Visit:
        return Visit(node.state.copy(), int(node.slot), int(self.game.player(node.state)), window)

    def _enter(self, work: Workspace, node: Node, window: tuple[int, int] | None) -> Visit:
        """Put a new visit at the end of the path. The caller takes it off."""
        if work.nodes >= self._max_nodes:
            raise TooLarge.in_nodes(self._max_nodes)
        if len(self._path) > MAX_DEPTH:
            raise TooLarge(f"{MAX_DEPTH} levels below its root")
        work.next_poll = 0  # Plain Python is slow, so look for Ctrl-C at every node.
        visit = self._visit(node, window)
        (self._path[-1].children if self._path else self.roots).append(visit)
        self._path.append(visit)
        return visit

    def _count_branches(self, count: int) -> None:
        """Each move of a node that is searched is drawn, even if it is pruned."""
        self._branches += count
        if self._branches >= self._max_nodes:
            raise TooLarge.in_nodes(self._max_nodes)

    def _note_moves(self, count: int, work: Workspace, node: Node) -> None:
        self._path[-1].moves = work.moves[node.ply, :count].tolist()

    def _note_evaluation(self, value: int, work: Workspace, node: Node) -> None:
        self._path[-1].kind = HORIZON

    def _note_best(self, nothing: None, work: Workspace, node: Node, child: Node) -> None:
        self._path[-1].best = self._path[-1].children[-1]
