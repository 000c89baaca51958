"""Selective search: which lines are followed further than the depth says, and which less far.

No move is ever skipped without the heuristic standing in for it. So a win or a loss that a
selective search finds is real, although a quicker one may exist.
"""

from games.base.bits import bit_length
from solver.core import rules
from solver.core.misuse import move_at
from solver.core.probing import apply_bounds
from solver.core.values import INFINITY, MAX_DEPTH, SLOWEST_WIN
from solver.core.workspace import Node, Workspace

UNDECIDED = INFINITY
_FULL_DEPTH_MOVES = 3


def may_stand_pat(node: Node) -> bool:
    """Whether the mover may take the heuristic's value instead of moving: not if in check."""
    return node.ply >= MAX_DEPTH or not rules.is_forced(node.state)


def extension(work: Workspace, child: Node, depth: int, moves: int) -> int:
    """The one-reply and check extensions: a ply more for an only move, or a forcing one."""
    has_room = child.ply <= 2 * work.depth and child.ply + depth < MAX_DEPTH
    return int(work.is_selective and has_room and (moves == 1 or rules.is_forced(child.state)))


def late_move_reduction(work: Workspace, node: Node, child: Node, depth: int, place: int) -> int:
    """Plies fewer for a quiet move that comes late in the order, and so is probably poor."""
    if not work.is_selective or place < _FULL_DEPTH_MOVES or depth < 3 or child.sign > 0:
        return 0
    if rules.is_forced(node.state) or rules.is_forced(child.state):
        return 0
    if rules.is_noisy(node.state, move_at(work, node, child.slot)):
        return 0
    return min((bit_length(depth) * bit_length(place) + 2) // 6, depth - 2)


def recognise(node: Node) -> int:
    """An interior-node recogniser: the value if the game's bounds settle it, or ``UNDECIDED``."""
    if not rules.HAS_BOUNDS or node.ply == 0:
        return UNDECIDED
    apply_bounds(node)
    if node.lower > 0:
        return int(node.lower if rules.IS_WIN_LOSS else SLOWEST_WIN - node.ply)
    if node.upper < 0:
        return int(node.upper if rules.IS_WIN_LOSS else node.ply - SLOWEST_WIN)
    return 0 if node.lower == node.upper else UNDECIDED
