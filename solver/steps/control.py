"""Counting nodes, noticing a stop, and sharing a proof between threads.

Threads that prove the same root share the table and otherwise run alone. Two rules keep them out
of each other's way, and neither can change a value:

- once a node's first child has failed, threads claim the others, and leave claimed ones till last;
- a thread that finds one of its open questions answered in the table drops the work below it.
"""

from solver.jit.intrinsics import load, store
from solver.steps import rules
from solver.steps.halts import OUT_OF_NODES, OVERTAKEN, RUNNING, STOPPED, TOO_DEEP
from solver.steps.knowledge import consult
from solver.steps.values import SPREAD
from solver.steps.workspace import Node, Workspace

NODES_A_POLL = 256
MARKS = 1 << 12
_WORTH_SHARING = 24  # Nodes. A claim costs the other threads a cache miss.


def visit(work: Workspace, node: Node) -> bool:
    """Count a node. Returns whether the search may go on."""
    work.nodes += 1
    if rules.IS_ESTIMATING:
        work.line_lengths[node.ply] = 0
    if node.ply > rules.MAX_PLIES:
        work.halted = TOO_DEEP
    elif work.nodes >= work.next_poll and not work.halted:
        work.next_poll = work.nodes + NODES_A_POLL
        if load(work.stop):
            work.halted = STOPPED
        elif work.nodes >= work.node_limit:
            work.halted = OUT_OF_NODES
        elif work.marks:
            _check_if_overtaken(work, node.ply)
    return not work.halted


def ask(work: Workspace, node: Node, beta: int) -> None:
    """Note the question being put to a node, so that teammates can be told."""
    node.beta, work.path[node.ply] = beta, node.slot


def _check_if_overtaken(work: Workspace, plies: int) -> None:
    """Give up on the first open question above the current node that now has an answer."""
    for ply in range(plies):
        node = work.tree[ply, work.path[ply]]
        consult(work, node)
        if not node.lower < node.beta <= node.upper:
            work.halted, work.overtaken_ply = OVERTAKEN, ply
            return


def claim(work: Workspace, child: Node, beta: int, effort: int, is_shared: bool) -> bool:
    """Take on a question, unless a teammate has. ``effort`` is the nodes that its siblings took."""
    if not work.marks:
        return True
    mark = child.hash ^ SPREAD * beta
    address = work.marks + 8 * (mark & MARKS - 1)
    if load(address) == mark:
        return False
    if is_shared or effort >= _WORTH_SHARING:
        store(address, mark)
    return True


def unwind(work: Workspace, node: Node) -> int:
    """Leave a node in a halted search. If a teammate answered this one, go on with that answer."""
    if work.halted == OVERTAKEN and work.overtaken_ply == node.ply:
        work.halted = RUNNING
    return int(node.lower if node.lower >= node.beta else node.upper)
