"""Proof-number search (Allis, van der Meulen and van den Herik, 1994), as a kernel of your own.

It grows a tree best first, always at the leaf that does the most to prove or disprove a goal. The
tree lives in a pool that the caller provides, and holds only numbers: the positions are made again
on the way down. Run this file to see it beside the built-in searches.
"""

from functools import partial

import numpy as np

import solver
from solver import steps

# The columns of the pool. A node's children are in consecutive rows.
PROOF, DISPROOF, PARENT, FIRST_CHILD, CHILDREN, IS_OR = range(6)
ENDLESS = 1 << 40


def new_pool(nodes=2_000_000):
    return np.zeros((nodes, 6), np.int64)


def proof_numbers(work, root, pool):
    """The outcome for the player to move: 1, 0 or -1."""
    if can_reach(work, root, 1, pool):
        return 1
    return 0 if can_reach(work, root, 0, pool) else -1


def can_reach(work, root, goal, pool):
    """Whether the player to move can be sure of a score of at least ``goal``."""
    used = 1
    add_leaf(work, root, steps.side(root), goal, pool[0])
    while pool[0, PROOF] and pool[0, DISPROOF]:
        # Select the most-proving node.
        node, row = root, 0
        count = steps.list_moves(work, node)
        while pool[row, CHILDREN]:
            slot = most_proving(pool, row)
            node, row = steps.make_child(work, node, slot), pool[row, FIRST_CHILD] + slot
            count = steps.list_moves(work, node)

        # Expand it.
        if used + count > len(pool):
            raise MemoryError("the pool of proof numbers is full")
        pool[row, FIRST_CHILD], pool[row, CHILDREN] = used, count
        for slot in range(count):
            add_leaf(work, steps.make_child(work, node, slot), steps.side(root), goal, pool[used])
            pool[used, PARENT] = row
            used += 1

        # Update its ancestors.
        while update(pool, row) and row:
            row = pool[row, PARENT]

    if pool[0, PROOF] == 0 and pool[0, CHILDREN]:
        steps.note_best(work, root, steps.make_child(work, root, most_proving(pool, 0)))
    return pool[0, PROOF] == 0


def add_leaf(work, node, prover, goal, leaf):
    """An open leaf starts at its number of moves for the side that must answer them all."""
    steps.visit(work, node)
    count = steps.list_moves(work, node)
    leaf[CHILDREN], leaf[IS_OR] = 0, steps.side(node) == prover
    if count:
        leaf[PROOF], leaf[DISPROOF] = (1, count) if leaf[IS_OR] else (count, 1)
    elif prover * steps.final_score(work, node) >= goal:
        leaf[PROOF], leaf[DISPROOF] = 0, ENDLESS
    else:
        leaf[PROOF], leaf[DISPROOF] = ENDLESS, 0


def most_proving(pool, row):
    """The slot of the child that is cheapest to settle as this node's mover would like."""
    first, column = pool[row, FIRST_CHILD], PROOF if pool[row, IS_OR] else DISPROOF
    return np.argmin(pool[first : first + pool[row, CHILDREN], column])


def update(pool, row):
    """Work out a node's numbers from its children's, and say whether they changed."""
    one, every = (PROOF, DISPROOF) if pool[row, IS_OR] else (DISPROOF, PROOF)
    children = pool[pool[row, FIRST_CHILD] : pool[row, FIRST_CHILD] + pool[row, CHILDREN]]
    before = pool[row, one], pool[row, every]
    pool[row, one], pool[row, every] = (
        children[:, one].min(),
        min(children[:, every].sum(), ENDLESS),
    )
    return (pool[row, one], pool[row, every]) != before


if __name__ == "__main__":
    searches = [partial(proof_numbers, pool=new_pool()), "alpha-beta", "solve"]
    print(
        solver.sweep(solver.load("mnk:3,4,3"), algorithms=searches, tables="1MB", policies="always")
    )
