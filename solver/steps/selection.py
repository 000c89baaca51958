"""Selective depth: which lines a search follows further than it was asked to, and which less far.

No move is ever skipped without a guess standing in for it. So a win or a loss that a selective
search finds is real, although a quicker one may exist.
"""

from games.bits import bit_length
from solver.steps import rules
from solver.steps.knowledge import apply_bounds
from solver.steps.values import INFINITY, MOST_DEPTH, SLOWEST_WIN
from solver.steps.workspace import Node, Workspace

UNDECIDED = INFINITY
_FULL_DEPTH_MOVES = 3


def is_calm(node: Node) -> bool:
    """Whether the mover could as well leave the position as it stands."""
    return node.ply >= MOST_DEPTH or not rules.is_forced(node.state)


def extension(work: Workspace, child: Node, depth: int, moves: int) -> int:
    """A ply more for an only move, or for one that forces the reply."""
    has_room = child.ply <= 2 * work.depth and child.ply + depth < MOST_DEPTH
    return int(work.is_selective and has_room and (moves == 1 or rules.is_forced(child.state)))


def reduction(work: Workspace, node: Node, child: Node, depth: int, place: int) -> int:
    """Plies fewer for a quiet move that is late in the order, and so probably poor."""
    if not work.is_selective or place < _FULL_DEPTH_MOVES or depth < 3 or child.sign > 0:
        return 0
    if rules.is_forced(node.state) or rules.is_forced(child.state):
        return 0
    if rules.is_noisy(node.state, work.moves[node.ply, child.slot]):
        return 0
    return min((bit_length(depth) * bit_length(place) + 2) // 6, depth - 2)


def verdict(node: Node) -> int:
    """The value, if the game's own bounds already say who wins, or else ``UNDECIDED``."""
    if not rules.HAS_BOUNDS or node.ply == 0:
        return UNDECIDED
    apply_bounds(node)
    if node.lower > 0:
        return int(node.lower if rules.IS_WIN_LOSS else SLOWEST_WIN - node.ply)
    if node.upper < 0:
        return int(node.upper if rules.IS_WIN_LOSS else node.ply - SLOWEST_WIN)
    return 0 if node.lower == node.upper else UNDECIDED
