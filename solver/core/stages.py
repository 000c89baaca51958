"""Making a node's children only one at a time, where making them all has not been paying.

Making all of them buys enhanced transposition cutoffs and a better order. That is a loss where
refutations are small, those cutoffs rare, and mobility of no help. A proof with a learnt order
measures them at each *stage*: the nodes of one ply that are asked the same kind of question. A
stage's number is::

    11       5        4       0
     |  ply  |  wins  | reach |     wins: whether the mover is asked to win, and not to survive
                                    reach: the plies within which the window needs the game to end
"""

from games.base.contract import WIN
from solver.core import rules
from solver.core.nodes import make_child
from solver.core.ordering import next_slot
from solver.core.probing import apply_bounds, prefetch_entry
from solver.core.workspace import STAGES, Node, Workspace

BIT = 1 << 10  # A size is the logarithm of a number of nodes, in fixed point.
_MEMORY = 32  # A mean is of about so many of the latest, and is kept as that many times itself.
_FARTHEST, _A_PLY = 15, 32
_SAMPLE = 16  # One node in so many makes every child regardless, so that cutoffs are still counted.
# The mean size, and the percentage of cutoffs, from which making every child pays.
_SIZE, _CUTOFFS = 5 * BIT // 2, 15
_REACH = 3  # So near the end, mobility does not repay its cost.
_PATIENCE = 8  # Looks ahead in a row.


def has_stages() -> bool:
    """A game's own priority needs less help. A margin's sizes depend mostly on the window."""
    return rules.LEARNS_ORDER and rules.IS_WIN_LOSS and not rules.HAS_PRIORITY


def is_lazy(work: Workspace, node: Node, beta: int) -> bool:
    """Find the node's stage, and whether its children are to be made one at a time."""
    if not has_stages():
        return False
    node.stage = _A_PLY * min(node.ply, STAGES // _A_PLY - 1)
    reach = max(0, min(WIN - int(node.ply) - max(beta, 1 - beta), _FARTHEST))
    node.stage += (_FARTHEST + 1) * (beta > 0) + reach
    is_small, cutoffs = 0 < mean_size(work, node) < _SIZE, work.shortcuts[node.stage] // _MEMORY
    needs_no_look = reach <= _REACH or is_mobility_idle(work, node)
    return is_small and needs_no_look and cutoffs < _CUTOFFS and work.nodes % _SAMPLE != 0


def is_mobility_idle(work: Workspace, node: Node) -> bool:
    """Whether counting the children's replies has stopped changing the order at this ply."""
    return bool(work.idle_looks[node.ply] > _PATIENCE)


def make_next_child(work: Workspace, node: Node, beta: int, place: int, length: int) -> Node:
    """A lazy node's child at this place in its queue, ready to be searched."""
    node.beta, work.path[node.ply] = beta, node.slot
    child = make_child(work, node, next_slot(work, node, place, length))
    apply_bounds(child)
    prefetch_entry(work, child)
    return child


def note_shortcut(work: Workspace, node: Node, is_settled: bool) -> None:
    """After making every child: whether that settled the node."""
    if has_stages():
        work.shortcuts[node.stage] += 100 * is_settled - work.shortcuts[node.stage] // _MEMORY


def mean_size(work: Workspace, node: Node) -> int:
    """Of the refutations at the node's stage, or 0 if there have been none."""
    return int(work.sizes[node.stage]) // _MEMORY


def note_size(work: Workspace, node: Node, size: int) -> None:
    mean = mean_size(work, node)
    work.sizes[node.stage] += size - mean if mean else size * _MEMORY
