"""Repetition rules: comparing a position with those on the path to it.

A value may then depend on the path, so a table entry must not serve another: this is the
graph-history interaction problem. ``path_hash`` avoids it by making the path part of the key.

Within a search the first return to a position already counts as a draw. That changes no proven
value, because whoever can win after going round in a circle could have won without.
``work.past`` holds the states from before the root that may not come up again.

That argument needs the repeated position to be the same in full. A repetition rule may ignore part
of the state, such as a score, and then going round may have gained something. Such a game has
``COUNTS_APPEARANCES``: a line is drawn when the whole state returns, or when the compared part
appears for the third time. ``work.past`` then holds every state before the root.

A window that asks for a win within some plies needs no path at all, since a quickest win never
repeats a position. While ``work.forgets_history``, only the states in ``work.past`` are drawn, so
every path to a position shares one entry. If there are none, so do the position's symmetric twins.
"""

from games.base.contract import State
from solver.core import rules
from solver.core.workspace import Node, Workspace
from solver.jit.intrinsics import state_word


def is_drawn(work: Workspace, node: Node) -> bool:
    """Whether a rule ends the game here, although there are moves."""
    if rules.COUNTS_APPEARANCES:
        if _is_third_or_identical(work, node.state, node.ply):
            return True
    elif rules.REPETITION_DRAWS and _repeats(work, node.state, node.ply):
        return True
    return rules.is_drawn(node.state)


def drop_repeating(work: Workspace, node: Node, count: int) -> int:
    """Take the moves that bring back a position off the node's list, and return its new length."""
    moves, after, kept = work.moves[node.ply], work.scratch.state, 0
    for slot in range(count):
        rules.successor(node.state, moves[slot], after)
        if rules.is_repetition(after, node.state) or not _repeats(work, after, node.ply + 1):
            moves[kept] = moves[slot]
            kept += 1
    return kept


def path_hash(work: Workspace, node: Node) -> tuple[int, int]:
    """A hash of as much of the past as can still matter. The parent must have been hashed."""
    if work.forgets_history:
        return ~work.past_hash, work.second_past_hash
    if rules.reversible(node.state) == 0:
        return 0, 0
    if node.ply == 0:
        return work.past_hash, work.second_past_hash
    parent = work.tree[node.ply - 1, work.path[node.ply - 1]]
    return parent.hash, parent.second_hash


def has_twins(work: Workspace) -> bool:
    """Whether symmetric positions have the same value. With different histories they may not."""
    return not rules.REPETITION_DRAWS or (work.forgets_history != 0 and work.past_length == 0)


def _repeats(work: Workspace, state: State, ply: int) -> bool:
    first = ply - rules.reversible(state)
    for earlier in range(max(0, first), 0 if work.forgets_history else ply):
        if rules.is_repetition(state, work.tree[earlier, work.path[earlier]].state):
            return True
    for index in range(work.past_length if first < 0 else 0):
        if rules.is_repetition(state, work.past[index].state):
            return True
    return False


def _is_third_or_identical(work: Workspace, state: State, ply: int) -> bool:
    first, appearances = ply - rules.reversible(state), 1
    for earlier in range(max(0, first), ply):
        other = work.tree[earlier, work.path[earlier]].state
        if are_identical(state, other):
            return True
        appearances += rules.is_repetition(state, other)
    for index in range(work.past_length if first < 0 else 0):
        appearances += rules.is_repetition(state, work.past[index].state)
    return appearances >= 3


def are_identical(state: State, other: State) -> bool:
    difference = 0
    for word in range(rules.STATE_WORDS):
        difference |= state_word(state, word) ^ state_word(other, word)
    return difference == 0
