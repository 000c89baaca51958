"""The graph of a game with chance, and its strongly connected components."""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from solver.graph.retrograde import Integers
from solver.jit.intrinsics import load_word
from solver.jit.records import Words

Floats = NDArray[np.float64]

EPSILON = 2.0**-52
_UNSEEN, _PLACED = 0, 2**31 - 1


class Graph(NamedTuple):
    starts: Words
    children: Integers
    """Those of row ``n`` lie from ``starts[n]`` to ``starts[n + 1]``."""
    weights: Integers
    """One for each of the children."""
    movers: NDArray[np.int8]


def find_components(
    graph: Graph, order: Integers, ends: Integers, scratch: Integers, stop: int
) -> int:
    """Tarjan's algorithm. List the rows by strongly connected component, and count those.

    A component comes after all that it leads to. Within one, rows are in the order that the
    depth-first search left them, so most children come before their parents there too.
    """
    path, waiting = scratch[0], scratch[1]  # Two stacks.
    arrival, low_link, moves_tried = scratch[2], scratch[3], scratch[4]  # For each row.
    arrivals = placed = components = waiters = 0
    for root in range(len(order)):
        path[0], depth = root, 0 if arrival[root] == _UNSEEN else -1
        while depth >= 0 and not load_word(stop):
            row = path[depth]
            if arrival[row] == _UNSEEN:
                arrival[row] = low_link[row] = arrivals = arrivals + 1
            edge = graph.starts[row] + moves_tried[row]
            if edge < graph.starts[row + 1]:
                child = graph.children[edge]
                if arrival[child] == _UNSEEN:
                    depth += 1
                    path[depth] = child
                else:
                    low_link[row] = min(low_link[row], low_link[child])
                    moves_tried[row] += 1
                continue

            waiting[waiters], waiters, depth = row, waiters + 1, depth - 1
            if low_link[row] == arrival[row]:  # It and the waiting rows below it are a component.
                first = waiters - 1
                while first and arrival[waiting[first - 1]] > arrival[row]:
                    first -= 1
                for member in waiting[first:waiters]:
                    order[placed], low_link[member], placed = member, _PLACED, placed + 1
                ends[components], components, waiters = placed, components + 1, first
    return components
