"""Finding best play once a value is proven. This is compiled with the kernels that it calls."""

from solver.core import rules
from solver.core.nodes import list_candidates, side
from solver.core.ordering import queued_child
from solver.core.probing import beta_for_child, prefetch_entry, probe_proof
from solver.core.workspace import Node, Workspace
from solver.kernels import enhanced_transposition_cutoffs, null_window, null_window_to_horizon


def best_move(work: Workspace, node: Node, value: int) -> int:
    """The slot of a move that is worth at least ``value``, or -1 if there is none.

    Cost: next to nothing while the table still holds the proof.
    """
    prefetch_entry(work, node)
    probe_proof(work, node)
    best, undecided = enhanced_transposition_cutoffs(work, node, list_candidates(work, node), value)
    if best >= value:
        return node.table_move
    for place in range(undecided):
        child = queued_child(work, node, place)
        bound = child.sign * null_window(work, child, beta_for_child(child, value))
        if work.halted:
            break
        if bound >= value:
            return int(child.slot)
    return -1


def best_move_to_horizon(work: Workspace, node: Node, value: int) -> int:
    """Like ``best_move``, for a node known to be worth ``value``.

    Cost: that of proving the value again, which is what names a move.
    """
    prefetch_entry(work, node)
    node.lower = value - 1  # Forget the value, or the search would end before it tried a move.
    node.table_move, horizon = -1, int(node.ply)  # It stays -1 if the game is over.
    while node.lower < value <= node.upper and not work.halted:
        horizon += 1
        null_window_to_horizon(work, node, value, side(node), horizon)
    slot = node.table_move if node.lower >= value else -1
    node.lower = value
    return slot


def principal_variation(work: Workspace, node: Node, value: int, max_length: int) -> None:
    """Find best play from a root that is worth ``value``, for up to ``max_length`` moves.

    The moves' slots go in ``work.path``, from ply 1 to ``work.line_length``.
    """
    work.line_length = 0
    while work.line_length < max_length:
        if rules.NEEDS_HORIZON:
            slot = best_move_to_horizon(work, node, value)
        else:
            slot = best_move(work, node, value)
        if slot < 0:
            return
        work.line_length += 1
        work.path[work.line_length] = slot
        node = work.tree[node.ply + 1, slot]
        value *= node.sign
