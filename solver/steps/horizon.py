"""Proving by deepening, in games whose lines can be far longer than any proof needs.

A table entry serves only one route to a position (see ``history``), so it says little about which
move to try. But the move that did well by one route usually does well by another. ``work.hints``
keeps it by the position alone: it only orders moves, so a stale or colliding hint does no harm.
"""

from solver import table
from solver.jit.intrinsics import state_word
from solver.steps import rules
from solver.steps.workspace import HINTS, Node, Workspace

_MASK = 1 << 62  # So that an unused hint, which is 0, is not the move 0.


def recall_hint(work: Workspace, node: Node, count: int, is_prover: bool) -> None:
    """Point ``node.hint`` at the move that last did well in this position, if it is legal now."""
    hinted, node.hint = work.hints[_hint_index(node, is_prover)], table.NO_HINT
    for slot in range(count):
        if work.moves[node.ply, slot] ^ _MASK == hinted:
            node.hint = slot


def keep_hint(work: Workspace, node: Node, slot: int, is_prover: bool) -> None:
    """Note a move that did well."""
    node.hint = slot
    work.hints[_hint_index(node, is_prover)] = work.moves[node.ply, slot] ^ _MASK


def _hint_index(node: Node, is_prover: bool) -> int:
    """Proving a bound and holding out to the horizon call for different moves."""
    hashed = (-1, int(is_prover))
    for index in range(rules.STATE_WORDS):
        hashed = table.absorb(hashed, state_word(node.state, index))
    return hashed[0] & HINTS - 1
