"""Which child to search first, and which question to ask next."""

from games.bits import select, shift_right
from games.game import MOST_MOVES, WIN
from solver.steps import rules
from solver.steps.nodes import make_child
from solver.steps.values import SLOWEST_WIN, SPREAD
from solver.steps.workspace import MERITS, Node, Workspace

_HINTED = 1 << 50
_WORTH_CHOOSING = 12  # Once this many moves have failed, the rest are likely to.
_MOST_PRIORITY, _MOST_MERIT = 1 << 29, 1 << 20


def enqueue(work: Workspace, node: Node, child: Node, length: int) -> None:
    """Insert a child among the first ``length`` of the node's queue, the most promising first."""
    move = work.moves[node.ply, child.slot]
    if rules.HAS_PRIORITY:
        priority = rules.priority(node.state, move, child.state)
    else:
        priority = work.merit[_merit_index(node, move)]
    item = _item(select(child.slot == node.hint, _HINTED, priority), child.slot)
    queue = work.queue[node.ply]
    for place in range(length):
        queue[place], item = max(queue[place], item), min(queue[place], item)
    queue[length] = item


def _item(priority: int, slot: int) -> int:
    """A move in a queue. Higher is sooner, and ties keep the game's order."""
    return (priority + 1) * MOST_MOVES - 1 - slot


def _slot_of(item: int) -> int:
    return ~item & MOST_MOVES - 1


def queued_child(work: Workspace, node: Node, place: int) -> Node:
    return work.tree[node.ply + 1, _slot_of(work.queue[node.ply, place])]


def rank_moves(work: Workspace, node: Node, count: int, only_noisy: bool) -> int:
    """Queue a node's moves, unsorted, and return how many. Past refutations break ties."""
    length = 0
    for slot in range(count):
        move, state = work.moves[node.ply, slot], node.state
        if only_noisy and not rules.is_noisy(state, move):
            continue
        after = make_child(work, node, slot).state if rules.PRIORITY_SEES_CHILD else state
        priority = max(-_MOST_PRIORITY, min(rules.priority(state, move, after), _MOST_PRIORITY))
        is_killer = move == work.killers[node.ply]
        merit = _MOST_MERIT - 1 if is_killer else work.merit[_merit_index(node, move)]
        priority = _HINTED if slot == node.hint else priority * _MOST_MERIT + merit
        work.queue[node.ply, length] = _item(priority, slot)
        length += 1
    return length


def next_child(work: Workspace, node: Node, place: int, length: int) -> Node:
    """Play the best move left in an unsorted queue. Most nodes need only the first."""
    queue = work.queue[node.ply]
    best = queue[place]
    for other in range(place + 1, length if place < _WORTH_CHOOSING else 0):
        best, queue[other] = max(best, queue[other]), min(best, queue[other])
    return make_child(work, node, _slot_of(best))


def reward(work: Workspace, node: Node, child: Node, weight: int) -> None:
    """Note that a move refuted its position, so that it is tried sooner in others."""
    move = work.moves[node.ply, child.slot]
    if not rules.is_noisy(node.state, move):
        index = _merit_index(node, move)
        work.killers[node.ply] = move
        work.merit[index] = min(work.merit[index] + weight, _MOST_MERIT - 2)


def note_refutation(work: Workspace, node: Node, child: Node, place: int) -> None:
    """Note the child that answered a proof's question, after ``place`` others had failed to.

    A game with no ``priority`` is ordered by this alone: the move gains what the others lose.
    """
    node.hint = child.slot
    if not rules.HAS_PRIORITY:
        work.merit[_merit_index(node, work.moves[node.ply, child.slot])] += place
        for earlier in range(place):
            move = work.moves[node.ply, _slot_of(work.queue[node.ply, earlier])]
            work.merit[_merit_index(node, move)] -= 1


def _merit_index(node: Node, move: int) -> int:
    return shift_right((2 * move + rules.player(node.state)) * SPREAD, 32) & MERITS - 1


def next_question(lower: int, upper: int, guess: int) -> int:
    """The ``beta``, above ``lower`` and at most ``upper``, that is best asked next.

    For a margin it is MTD(f)'s: the last answer. For a win or a loss it is first whether there
    is one, and then the distance halfway between the bounds. But where play can go round and
    round, it is the quickest win or loss still possible, so that every search is shallow.
    """
    if rules.IS_WIN_LOSS and rules.REPETITION_DRAWS:
        guess = upper if upper > -lower else lower + 1
    elif rules.IS_WIN_LOSS:
        slowest = max(SLOWEST_WIN, WIN - rules.MAX_PLIES - 1)
        if lower > 0:
            guess = (max(lower, slowest) + upper + 1) // 2
        elif upper < 0:
            guess = (lower + min(upper, -slowest) + 1) // 2
        else:
            guess = 1
    return max(lower + 1, min(guess, upper))
