"""Running the kernels as plain Python, and noting every call.

These are the very functions that are otherwise compiled. Only their private clones are wrapped,
so the compiled kernels know nothing of tracing, and a picture needs no compiling.
"""

import inspect
from collections.abc import Callable
from dataclasses import dataclass, field
from numbers import Real
from types import CodeType, FunctionType
from typing import Any

import numpy as np

from games.base.contract import Game, Heuristic, State
from games.base.errors import InputError, LimitError
from games.base.position import Position, viewpoint
from games.tree import MAX_DEPTH
from solver.binding.binding import Binding
from solver.core import nodes, rules
from solver.core.table import Table
from solver.core.values import INFINITY
from solver.core.workspace import Node, Workspace, layout, new_workspace
from solver.engine.algorithms import Algorithm
from solver.jit.snapshot import Snapshot, Substitutes, Traits

# The kinds of node. The last three come only in a proof.
SEARCHED, END, HORIZON, TABLE, PRUNED = "searched", "end", "horizon", "table", "pruned"
BOUNDS, ETC, EXCLUDED = "bounds", "etc", "excluded"


class TooLarge(LimitError):
    """A picture would be larger than it may. The message is the limit."""

    @classmethod
    def in_nodes(cls, max_nodes: int) -> "TooLarge":
        return cls(f"{max_nodes:,} nodes, searched or pruned")


class NoTreeOfCalls(InputError):
    """A user's kernel does not make one call for each node, from its parent's call."""


@dataclass(eq=False)
class Visit:
    """One call of a kernel. Its numbers are the kernels' own, for the player ``viewpoint``."""

    state: State
    move: int
    """The one that leads here. It means nothing at a root."""
    viewpoint: int
    window: tuple[int, int] | None
    value: float | None = None
    """A whole number, unless it is a mean in a game with chance."""
    kind: str = SEARCHED
    is_exact: bool = False
    """Whether the value was looked up whole, and so is no bound even outside the window."""
    is_entered: bool = True
    """False if a proof settled the node from its parent, with no call."""
    moves: list[int] = field(default_factory=list)
    excluded: list[int] = field(default_factory=list)
    """The legal moves that are not among the game's candidates."""
    children: list["Visit"] = field(default_factory=list)
    best: "Visit | None" = None

    def child(self, move: int) -> "Visit | None":
        """The latest visit after this move."""
        return next((child for child in reversed(self.children) if child.move == move), None)


class _Wrapping(Snapshot):
    def __init__(self, wrap: Callable[[FunctionType, Traits], Any], names: Substitutes) -> None:
        super().__init__(names)
        self._wrap = wrap

    def function(self, clone: FunctionType, traits: Traits) -> Any:
        return self._wrap(clone, traits)


class Recorder:
    """Makes entry points that keep the visits of their last search, up to ``max_nodes``."""

    def __init__(
        self, game: Game, heuristic: Heuristic | None, algorithm: Algorithm, max_nodes: int
    ) -> None:
        self.game, self._binding = game, Binding(game, heuristic)
        self.roots: list[Visit] = []
        self.value: float = 0
        self._algorithm, self._max_nodes = algorithm, max_nodes
        self._nodes = self._branches = 0
        self._path: list[Visit] = []

    def workspace(self, table: Table) -> Workspace:
        return new_workspace(layout(self.game, is_compiled=False), table)

    def trace(self, entry: Callable[..., float]) -> Callable[..., int]:
        own, extras = self._algorithm.own, self._algorithm.checked_extras({})
        snapshot = _Wrapping(self._wrap, {rules: self._binding.names(own)})
        plain = self._binding.explained(snapshot.freeze(entry).value, own)

        def traced(work: Workspace, *numbers: int) -> int:
            self._begin(work)
            self.value = 0
            with np.errstate(over="ignore"):
                rounded = round(float(plain(work, *numbers, *extras)))
            if not self.value % 1:  # Otherwise ``_note_result`` has kept a mean's fraction.
                self.value = rounded
            self._end(work)
            return rounded

        return traced

    def _begin(self, work: Workspace) -> None:
        self.roots, self._branches = [], 0

    def _end(self, work: Workspace) -> None:
        if not self.roots and not work.halted:
            raise NoTreeOfCalls

    # Wrapping the kernel and its steps.

    def _wrap(self, clone: FunctionType, traits: Traits) -> Callable[..., Any]:
        if self._is_kernel(clone, traits):
            return self._wrap_kernel(clone)
        note = self._notes().get(clone.__code__)
        return self._noted(clone, note) if note else clone

    def _is_kernel(self, clone: FunctionType, traits: Traits) -> bool:
        """Whether its calls are nodes."""
        return traits.is_recursive

    def _wrap_kernel(self, kernel: FunctionType) -> Callable[..., Any]:
        signature = inspect.signature(kernel)

        def recorded(*listed: Any, **named: Any) -> Any:
            call = signature.bind(*listed, **named)
            call.apply_defaults()
            work, node = (_record_with(name, call.args) for name in ("tree", "ply"))
            # A helper, or a kernel that takes over the same node, as a quiescence search does.
            if work is None or node is None or self._visit_of(node):
                return kernel(*call.args)
            visit, cutoffs = self._enter(work, node, _window(call.arguments)), work.table.cutoffs
            if self._algorithm.is_for_first_player:
                visit.viewpoint = 0
            result = kernel(*call.args)
            self._path.pop()
            visit.value = _as_mean(result)
            if not visit.children and work.table.cutoffs > cutoffs:
                visit.kind, visit.is_exact = TABLE, bool(node.lower == node.upper)
            return result

        return recorded

    @staticmethod
    def _noted(step: FunctionType, note: Callable[..., None]) -> Callable[..., Any]:
        """The step, followed by a note of its answer and its arguments."""

        def noted(*listed: Any, **named: Any) -> Any:
            answer = step(*listed, **named)
            note(answer, *listed, **named)
            return answer

        return noted

    # Growing the tree.

    def _visit(self, work: Workspace, node: Node, window: tuple[int, int] | None) -> Visit:
        state = node.state.copy()
        return Visit(state, _move_to(work, node), viewpoint(Position(self.game, state)), window)

    def _visit_of(self, node: Node) -> Visit | None:
        """The current call's, unless this is another node, such as a child that it looks at."""
        return self._path[-1] if self._path and node.ply == len(self._path) - 1 else None

    def _enter(self, work: Workspace, node: Node, window: tuple[int, int] | None) -> Visit:
        """Put a new visit at the end of the path. The caller takes it off."""
        if node.ply != len(self._path):
            raise NoTreeOfCalls
        self._count_node(work, node.ply)
        visit = self._visit(work, node, window)
        if self._path:
            self._adopt(self._path[-1], visit)
        else:
            self.roots.append(visit)
        self._path.append(visit)
        return visit

    def _adopt(self, parent: Visit, child: Visit) -> None:
        if not parent.children:
            parent.kind = SEARCHED
            self._count_branches(len(parent.moves))
        parent.children.append(child)

    def _count_node(self, work: Workspace, ply: int) -> None:
        self._nodes += 1
        if self._nodes > self._max_nodes:
            raise TooLarge.in_nodes(self._max_nodes)
        if ply > MAX_DEPTH:
            raise TooLarge(f"{MAX_DEPTH} levels below its root")
        work.next_poll = 0  # Plain Python is slow, so look for Ctrl-C at every node.

    def _count_branches(self, count: int) -> None:
        """Each move of a node that is searched is drawn, even if it is pruned."""
        self._branches += count
        if self._branches >= self._max_nodes:
            raise TooLarge.in_nodes(self._max_nodes)

    # What the steps tell of a node.

    def _notes(self) -> dict[CodeType, Callable[..., None]]:
        lists = nodes.list_legal, nodes.list_moves, nodes.list_candidates
        return {
            **{step.__code__: self._note_moves for step in lists},
            nodes.visit.__code__: self._note_visit,
            nodes.evaluate.__code__: self._note_evaluation,
            nodes.note_best.__code__: self._note_best,
            nodes.finish.__code__: self._note_result,
        }

    def _note_visit(self, goes_on: bool, work: Workspace, node: Node) -> None:
        if work.nodes > self._max_nodes:
            raise TooLarge.in_nodes(self._max_nodes)
        if node.ply > 0 and not self._visit_of(node):
            raise NoTreeOfCalls

    def _note_moves(self, count: int, work: Workspace, node: Node) -> None:
        if visit := self._visit_of(node):
            visit.moves = work.moves[node.ply, :count].tolist()
            visit.kind = visit.kind if count else END

    def _note_evaluation(self, value: int, work: Workspace, node: Node) -> None:
        if (visit := self._visit_of(node)) and not visit.children:
            visit.kind = HORIZON

    def _note_best(self, nothing: None, work: Workspace, node: Node, child: Node) -> None:
        if visit := self._visit_of(node):
            visit.best = visit.child(_move_to(work, child))

    def _note_result(self, result: float, *arguments: Any) -> None:
        self.value = float(result)


class RootRecorder(Recorder):
    """For a kernel that plays the root's moves itself, and leaves the rest to a recursive one."""

    def _is_kernel(self, clone: FunctionType, traits: Traits) -> bool:
        return traits.is_recursive or clone.__code__ is self._algorithm.function.__code__

    def _end(self, work: Workspace) -> None:
        if not work.nodes and not work.halted:
            raise NoTreeOfCalls


def _move_to(work: Workspace, node: Node) -> int:
    return int(work.moves[node.ply - 1, node.slot]) if node.ply else 0


def _record_with(name: str, arguments: tuple[Any, ...]) -> Any:
    """The first argument that is a record with this field."""
    records = (each for each in arguments if isinstance(each, np.void))
    return next((each for each in records if name in (each.dtype.names or ())), None)


def _window(arguments: dict[str, Any]) -> tuple[int, int] | None:
    """A ``beta`` with no ``alpha`` is a null window."""
    if "beta" not in arguments:
        return None
    beta = _as_value(arguments["beta"])
    return _as_value(arguments.get("alpha", beta - 1)), beta


def _as_value(number: Any) -> int:
    return int(_as_mean(number))


def _as_mean(number: Any) -> float:
    if not isinstance(number, Real):
        raise NoTreeOfCalls
    mean = float(np.clip(float(number), -INFINITY, INFINITY))
    return int(mean) if mean.is_integer() else mean
