"""Recording the production proof: parts 3 and 4 of ``kernels.py``.

A proof settles most children without a call, while it makes and probes them for its enhanced
transposition cutoffs. So the steps that give a child its bounds are noted too.
"""

import inspect
from collections.abc import Callable
from types import CodeType, FunctionType
from typing import Any

from games.base.contract import WIN, Game
from games.base.position import Position
from solver import kernels
from solver.binding.binding import set_root
from solver.core import nodes, probing
from solver.core.values import INFINITY, add_distance
from solver.core.workspace import Node, Workspace
from solver.engine.algorithms import SOLVE
from solver.jit.snapshot import Traits
from solver.tools.trees.recording import BOUNDS, END, ETC, HORIZON, SEARCHED, TABLE, Recorder, Visit


def _prove(work: Workspace, alpha: int, beta: int) -> int:
    root = work.tree[0, 0]
    probing.open_root(work, root)
    work.deepening.turn_ends = 0  # A window that is broken off would make no tree.
    kernels.close_bounds(work, root, alpha, beta)
    return nodes.finish(work, root.lower)


class ProofRecorder(Recorder):
    """Its visits have a null window, and no value if a horizon left them undecided."""

    _work: Workspace

    def __init__(self, game: Game, max_nodes: int) -> None:
        super().__init__(game, None, SOLVE, max_nodes)
        self._settled: dict[int, Visit] = {}
        """By slot, the children of the current node that need no search."""
        self._beta = 0

    def prove(self, work: Workspace, start: Position) -> None:
        """Close in on the value, and on a win's distance, as ``solver.solve`` does."""
        self._work = work
        set_root(work, start)
        self.trace(_prove)(work, -INFINITY, INFINITY)
        for root in self.roots:
            if root.value != self.value:  # Its move was only good enough for a lower window.
                root.best = None
        if not self.roots:
            kind = END if start.is_over else BOUNDS
            self.roots = [Visit(start.state, 0, start.player, None, self.value, kind)]

    def _end(self, work: Workspace) -> None:
        """The game's bounds may leave nothing to search."""

    def _adopt(self, parent: Visit, child: Visit) -> None:
        parent.children.append(child)  # Its branches were counted before they were all made.

    def _wrap(self, clone: FunctionType, traits: Traits) -> Callable[..., Any]:
        if clone.__code__ is inspect.unwrap(kernels.enhanced_transposition_cutoffs).__code__:
            return self._wrap_cutoffs(clone)
        return super()._wrap(clone, traits)

    def _notes(self) -> dict[CodeType, Callable[..., None]]:
        return {
            probing.apply_bounds.__code__: self._note_bounds,
            probing.probe_proof.__code__: self._note_probe,
            nodes.list_candidates.__code__: self._note_candidates,
            nodes.score_with_distance.__code__: self._note_score,
        }

    def _wrap_kernel(self, kernel: FunctionType) -> Callable[..., Any]:
        def recorded(work: Workspace, node: Node, beta: int, *horizon: int) -> int:
            visit = self._enter(work, node, (int(beta) - 1, int(beta)))
            visit.kind = TABLE  # Unless it gets as far as listing its moves.
            bound: int = kernel(work, node, beta, *horizon)
            self._path.pop()
            # With a horizon the answer, if there is one, is in the node's own bounds.
            visit.value = _beside(beta, node.lower, node.upper) if horizon else int(bound)
            if visit.kind == TABLE and visit.value is None:
                visit.kind = HORIZON
            visit.is_exact = visit.kind == TABLE and bool(node.lower == node.upper)
            if visit.children and visit.value is not None and visit.value >= beta:
                visit.best = visit.children[-1]
            return bound

        return recorded

    def _wrap_cutoffs(self, cutoffs: FunctionType) -> Callable[..., Any]:
        def recorded(work: Workspace, node: Node, count: int, beta: int) -> tuple[int, int]:
            self._settled, self._beta = {}, int(beta)
            best, undecided = cutoffs(work, node, count, beta)
            slots = [int(node.table_move)] if best >= beta else sorted(self._settled)
            self._path[-1].children += [self._settled[slot] for slot in slots]
            return best, undecided

        return recorded

    # Each step may be taken on the current node, or on one of its children.

    def _note_bounds(self, nothing: None, node: Node) -> None:
        self._settle(node, BOUNDS, node.lower, node.upper)

    def _note_probe(self, nothing: None, work: Workspace, node: Node) -> None:
        self._settle(node, ETC, node.lower, node.upper)

    def _note_score(self, score: int, work: Workspace, node: Node) -> None:
        self._settle(node, END, score, score)

    def _note_candidates(self, count: int, work: Workspace, node: Node) -> None:
        if not self._is_child(node):
            visit = self._path[-1]
            visit.kind = SEARCHED if count else END
            visit.moves = work.moves[node.ply, :count].tolist()
            if count and self._binding.names().get("HAS_CANDIDATES"):
                legal = Position(self.game, visit.state).moves.values()
                visit.excluded = [move for move in legal if move not in visit.moves]
            self._count_branches(count + len(visit.excluded))
        elif count and self.game.is_win_loss:  # Mate-distance pruning: it cannot end before then.
            soonest = add_distance(WIN, node.ply + 1)
            self._settle(node, BOUNDS, -soonest, soonest)

    def _is_child(self, node: Node) -> bool:
        return 0 < node.ply == len(self._path)

    def _settle(self, node: Node, kind: str, lower: int, upper: int) -> None:
        """Note a child whose bounds lie on one side of its window."""
        beta = probing.beta_for_child(node, self._beta)
        if self._is_child(node) and (value := _beside(beta, lower, upper)) is not None:
            visit = self._settled[int(node.slot)] = self._visit(self._work, node, (beta - 1, beta))
            visit.kind, visit.value, visit.is_exact = kind, value, bool(lower == upper)
            visit.is_entered = False


def _beside(beta: int, lower: int, upper: int) -> int | None:
    """The bound that answers a null window, if either does."""
    return int(lower) if lower >= beta else int(upper) if upper < beta else None
