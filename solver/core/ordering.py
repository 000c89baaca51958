"""Move ordering: which child to search first.

The table move always leads. A proof then goes by the game's own ``priority``, or as ``learning.py``
describes. A depth-limited search goes by the priority, and breaks ties by killer moves and the
history heuristic. The order changes a search's cost, but only a selective search's value.

Each ply has a queue of words, which sort as plain integers::

    63                  12       0
     |  priority + 1   | ~slot  |      higher is sooner, and ties keep the game's order
"""

from games.base.bits import select, shift_right
from games.base.contract import MOVES_LIMIT
from solver.core import rules
from solver.core.misuse import move_at
from solver.core.table import NO_MOVE, SEED, mix
from solver.core.values import SPREAD
from solver.core.workspace import HISTORY_SIZE, Node, Workspace
from solver.jit.intrinsics import state_word

_TABLE_MOVE = 1 << 50
_MAX_PRIORITY, _MAX_HISTORY = 1 << 29, 1 << 20
_WORTH_SELECTING = 12  # After this many moves fail low, a cutoff is unlikely, so stop sorting.
_IN_USE = 1 << 62  # Marks a refutation, so that an empty entry is not taken for the move 0.


def _queue_item(priority: int, slot: int) -> int:
    return (priority + 1) * MOVES_LIMIT - 1 - slot


def _slot_of(item: int) -> int:
    return ~item & MOVES_LIMIT - 1


def _history_index(node: Node, move: int) -> int:
    return shift_right((2 * move + node.player) * SPREAD, 32) & HISTORY_SIZE - 1


# In a proof, every child has been made already, and the queue is kept sorted.


def enqueue(work: Workspace, node: Node, child: Node, length: int) -> None:
    """Add a child to the node's queue, which has ``length`` already."""
    if rules.LEARNS_ORDER:  # The whole queue is sorted later.
        work.queue[node.ply, length] = _queue_item(0, child.slot)
    else:
        priority = rules.priority(node.state, move_at(work, node, child.slot), child.state)
        insert(work, node, child, length, priority)


def insert(work: Workspace, node: Node, child: Node, length: int, priority: int) -> None:
    """Put a child in its place among the first ``length`` of the queue."""
    item = _queue_item(select(child.slot == node.table_move, _TABLE_MOVE, priority), child.slot)
    queue = work.queue[node.ply]
    for place in range(length):  # An insertion sort with no branch to mispredict.
        queue[place], item = max(queue[place], item), min(queue[place], item)
    queue[length] = item


def put(work: Workspace, node: Node, slot: int, priority: int) -> None:
    """Queue a move whose child has not been made, unsorted, for ``next_slot`` to pick."""
    priority = select(slot == node.table_move, _TABLE_MOVE, priority)
    work.queue[node.ply, slot] = _queue_item(priority, slot)


def queued_child(work: Workspace, node: Node, place: int) -> Node:
    return work.tree[node.ply + 1, _slot_of(work.queue[node.ply, place])]


def note_refutation(work: Workspace, node: Node, child: Node, place: int) -> None:
    """Note the child that failed high, after ``place`` others had failed low."""
    node.table_move = child.slot
    work.cutoffs += 1
    work.first_move_cutoffs += place == 0


# In a depth-limited search most nodes need only their first child, so each is picked on demand.


def rank_moves(work: Workspace, node: Node, count: int, only_noisy: bool) -> int:
    """Queue a node's moves, unsorted, and return how many."""
    length = 0
    for slot in range(count):
        move, after = move_at(work, node, slot), work.scratch.state
        if only_noisy and not rules.is_noisy(node.state, move):
            continue
        if rules.PRIORITY_SEES_CHILD:
            rules.successor(node.state, move, after)
        priority = max(-_MAX_PRIORITY, min(rules.priority(node.state, move, after), _MAX_PRIORITY))
        is_killer = move == work.killers[node.ply]
        history = _MAX_HISTORY - 1 if is_killer else work.history[_history_index(node, move)]
        priority = _TABLE_MOVE if slot == node.table_move else priority * _MAX_HISTORY + history
        work.queue[node.ply, length] = _queue_item(priority, slot)
        length += 1
    return length


def next_slot(work: Workspace, node: Node, place: int, length: int) -> int:
    """The best move left in an unsorted queue: one pass of a selection sort."""
    queue = work.queue[node.ply]
    best = queue[place]
    for other in range(place + 1, length if place < _WORTH_SELECTING else 0):
        best, queue[other] = max(best, queue[other]), min(best, queue[other])
    queue[place] = best
    return _slot_of(best)


def note_cutoff(work: Workspace, node: Node, child: Node, depth: int) -> None:
    """Make a quiet move that failed high its ply's killer, and raise its history score."""
    move = move_at(work, node, child.slot)
    if not rules.is_noisy(node.state, move):
        index = _history_index(node, move)
        work.killers[node.ply] = move
        work.history[index] = min(work.history[index] + depth * depth, _MAX_HISTORY - 2)


# With a horizon, a table entry serves only one path to a position (see ``repetition.py``), so it
# seldom has a move to offer. But what refutes on one path usually refutes on another. So a separate
# refutation table keeps that move by the position alone, where a stale entry does no harm.


def recall_refutation(work: Workspace, node: Node, count: int, is_attacker: bool) -> None:
    """Make the position's last refutation its table move, if that is legal now."""
    refutation = work.refutations[_refutation_index(work, node, is_attacker)]
    node.table_move = NO_MOVE
    for slot in range(count):
        if work.moves[node.ply, slot] ^ _IN_USE == refutation:
            node.table_move = slot


def share_refutation(work: Workspace, node: Node, slot: int, is_attacker: bool) -> None:
    node.table_move, index = slot, _refutation_index(work, node, is_attacker)
    work.refutations[index] = work.moves[node.ply, slot] ^ _IN_USE


def _refutation_index(work: Workspace, node: Node, is_attacker: bool) -> int:
    """A hash of the position and the mover's role, since attack and defence need other moves."""
    hashed = (SEED[0], int(is_attacker))
    for index in range(rules.STATE_WORDS):
        hashed = mix(hashed, state_word(node.state, index))
    return hashed[0] & len(work.refutations) - 1
