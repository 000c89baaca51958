"""Recording a user's kernel whose calls are not its tree, such as a best-first search.

The picture is then of the nodes that it passes to ``visit``, each drawn once. Their values are in
the kernel's own memory, so only the leaves that it scores and the root get one.
"""

from collections.abc import Callable
from itertools import pairwise
from types import CodeType, FunctionType

from games.base.errors import InputError
from solver.core import nodes
from solver.core.workspace import Node, Workspace
from solver.jit.snapshot import Traits
from solver.tools.trees.recording import HORIZON, SEARCHED, Recorder, Visit


class VisitRecorder(Recorder):
    _lines: dict[tuple[int, int], tuple[Visit, ...]]
    """For the node now at each ply and slot, the visits from the root down to it."""

    def _begin(self, work: Workspace) -> None:
        super()._begin(work)
        self.roots = [self._leaf(work, work.tree[0, 0])]
        self._lines = {(0, 0): (*self.roots,)}

    def _end(self, work: Workspace) -> None:
        if not work.nodes and not work.halted:
            name = self._algorithm.name
            raise InputError(f"{name} has no tree to draw: it must call visit at each node")
        (root,) = self.roots
        root.value = self.value
        if root.kind == HORIZON and not work.evaluations:
            root.kind = SEARCHED

    def _is_kernel(self, clone: FunctionType, traits: Traits) -> bool:
        return False

    def _notes(self) -> dict[CodeType, Callable[..., None]]:
        return super()._notes() | {
            nodes.make_child.__code__: self._note_child,
            nodes.final_score.__code__: self._note_score,
        }

    def _visit_of(self, node: Node) -> Visit:
        return self._lines[node.ply, node.slot][-1]

    def _leaf(self, work: Workspace, node: Node) -> Visit:
        visit = self._visit(work, node, None)
        visit.kind = HORIZON
        return visit

    def _note_child(self, child: Node, work: Workspace, node: Node, slot: int) -> None:
        line, made = self._lines[node.ply, node.slot], self._leaf(work, child)
        self._lines[child.ply, child.slot] = (*line, line[-1].child(made.move) or made)

    def _note_visit(self, goes_on: bool, work: Workspace, node: Node) -> None:
        line = self._lines[node.ply, node.slot]
        self._count_node(work, len(line) - 1)
        for parent, child in pairwise(line):
            if child not in parent.children:
                self._adopt(parent, child)
                parent.value = None

    def _note_score(self, score: int, work: Workspace, node: Node) -> None:
        visit = self._visit_of(node)
        visit.value = int(score) * (1 - 2 * visit.viewpoint)

    def _note_evaluation(self, value: int, work: Workspace, node: Node) -> None:
        if not (visit := self._visit_of(node)).children:
            visit.value = int(value)
