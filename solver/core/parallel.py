"""Sharing a proof between threads, by simplified ABDADA with Young Brothers Wait.

Every thread searches the same root, and they share only the table and an array of claims. Neither
of these rules can change a value:

- Once a node's first child has failed low, its other children are probably all needed. A thread
  then claims the one that it searches, and puts off those that other threads have claimed.
- A thread that finds one of its ancestors settled in the table has been *overtaken*. It unwinds
  to that node and goes on from there.
"""

from solver.core.ordering import queued_child
from solver.core.probing import beta_for_child, probe_proof
from solver.core.table import NO_HASH
from solver.core.values import SPREAD
from solver.core.workspace import OVERTAKEN, RUNNING, Node, Workspace
from solver.jit.intrinsics import load_word, store_word

CLAIMS_SIZE = 1 << 12
_WORTH_SHARING = 24  # Nodes. A claim costs the other threads a cache miss.


def claim_next_child(work: Workspace, node: Node, beta: int, place: int, length: int) -> Node:
    """The child to search at this place in the queue. With one thread, the queue never changes."""
    if work.claims:
        node.beta, work.path[node.ply] = beta, node.slot
        node.deferred = node.deferred if place > 0 else 0
        queue = work.queue[node.ply]
        while place < length - node.deferred and not _claim(work, node, place):
            taken = queue[place]
            for later in range(place + 1, length):
                queue[later - 1] = queue[later]
            queue[length - 1] = taken
            node.deferred += 1
    return queued_child(work, node, place)


def _claim(work: Workspace, node: Node, place: int) -> bool:
    """Take on a child, unless another thread has. A claim is a hash of the child and its window."""
    child = queued_child(work, node, place)
    if child.hash == NO_HASH:  # Nothing that another thread found there could be shared.
        return True
    claim = child.hash ^ SPREAD * beta_for_child(child, node.beta)
    address = work.claims + 8 * (claim & CLAIMS_SIZE - 1)
    if load_word(address) == claim:
        return False
    if node.deferred or work.nodes - node.nodes_before > _WORTH_SHARING:
        store_word(address, claim)
    return True


def halt_if_overtaken(work: Workspace, plies: int) -> None:
    """Look for the highest ancestor of the current node that another thread has settled."""
    for ply in range(plies):
        node = work.tree[ply, work.path[ply]]
        probe_proof(work, node)
        if not node.lower < node.beta <= node.upper:
            work.halted, work.overtaken_ply = OVERTAKEN, ply
            return


def unwind(work: Workspace, node: Node) -> int:
    """Leave a node in a halted search. If it is the one that was settled, resume with its bound."""
    if work.halted == OVERTAKEN and work.overtaken_ply == node.ply:
        work.halted = RUNNING
    return node.lower if node.lower >= node.beta else node.upper
