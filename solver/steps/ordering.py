"""Which child to search first, and which question to ask next."""

from games.game import MOST_MOVES, WIN
from solver.steps import rules
from solver.steps.values import SLOWEST_WIN
from solver.steps.workspace import Node, Workspace

_HINTED = 1 << 48


def enqueue(work: Workspace, node: Node, child: Node, length: int) -> None:
    """Insert a child among the first ``length`` of the node's queue, the most promising first.

    An item is ``priority * MOST_MOVES + (MOST_MOVES - 1 - slot)``, so ties keep the game's order.
    """
    priority = _HINTED
    if child.slot != node.hint:
        priority = rules.priority(node.state, work.moves[node.ply, child.slot], child.state)
    item = (priority + 1) * MOST_MOVES - 1 - child.slot
    queue, place = work.queue[node.ply], length
    while place > 0 and queue[place - 1] < item:
        queue[place] = queue[place - 1]
        place -= 1
    queue[place] = item


def queued_child(work: Workspace, node: Node, place: int) -> Node:
    return work.tree[node.ply + 1, ~work.queue[node.ply, place] & MOST_MOVES - 1]


def next_question(lower: int, upper: int, guess: int) -> int:
    """The ``beta``, above ``lower`` and at most ``upper``, that is best asked next.

    For a margin it is MTD(f)'s: the last answer. For a win or a loss it is first whether there
    is one, and then the distance halfway between the bounds.
    """
    if rules.IS_WIN_LOSS:
        slowest = max(SLOWEST_WIN, WIN - rules.MAX_PLIES - 1)
        if lower > 0:
            guess = (max(lower, slowest) + upper + 1) // 2
        elif upper < 0:
            guess = (lower + min(upper, -slowest) + 1) // 2
        else:
            guess = 1
    return max(lower + 1, min(guess, upper))
