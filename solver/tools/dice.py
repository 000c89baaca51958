"""A roll of the dice, for the tools' compiled code."""

from solver.core.nodes import is_chance, total_weight, weight
from solver.core.workspace import Node, Workspace
from solver.jit.intrinsics import multiply_high


def random_slot(work: Workspace, node: Node, count: int, luck: int) -> int:
    """The move that a random word picks: by weight for chance, and evenly for a player."""
    if not is_chance(node):
        return multiply_high(luck, count)
    rest = multiply_high(luck, total_weight(work, node, count))
    for slot in range(count - 1):
        rest -= weight(work, node, slot)
        if rest < 0:
            return slot
    return count - 1
