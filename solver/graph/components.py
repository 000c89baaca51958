"""The graph of a game with chance, and its strongly connected components."""

from functools import partial
from itertools import pairwise
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from solver.graph.position_sets import batches
from solver.graph.retrograde import Integers
from solver.jit.compiler import compiled
from solver.jit.intrinsics import load_word
from solver.jit.records import Words
from solver.support.watch import Watch, parallel_do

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


_INTEGERS = numba.int32[::1]
GRAPH = numba.types.NamedTuple([numba.int64[::1], _INTEGERS, _INTEGERS, numba.int8[::1]], Graph)
_WORTH_THREADS, _SHARES = 1 << 12, 8  # Rows of one height, and the pieces that they are cut into.


class Components(NamedTuple):
    """The rows by component. A component comes after all that it leads to."""

    order: Integers
    ends: Integers
    """Where each component ends in that order."""
    stages: list[list[range]]
    """The components again, in pieces. No piece leads to another of the same stage."""


def components_of(graph: Graph, watch: Watch) -> Components | None:
    """``None`` after a stop."""
    size, find = len(graph.movers), compiled(_find_components, GRAPH, *_FIND_TYPES)
    order, heights = np.empty(size, np.int32), np.zeros(size, np.int32)
    is_last = np.zeros(size, bool)
    find(graph, order, heights, is_last, np.zeros((4, size), np.int32), watch.stop_address)
    if watch.stopped:
        return None
    heights = heights.astype(np.min_scalar_type(heights.max()))[order]
    by_height = np.argsort(heights, kind="stable")
    ends = (np.flatnonzero(is_last[by_height]) + 1).astype(np.int32)
    return Components(order[by_height], ends, _stages(ends, np.bincount(heights)))


def _stages(ends: Integers, sizes: Words) -> list[list[range]]:
    """``sizes`` counts the rows of each height. Small heights are joined, for one thread to do."""
    stages, done, tops = list[list[range]](), 0, np.cumsum(sizes)
    for height in np.flatnonzero(sizes >= _WORTH_THREADS):
        rows = np.linspace(tops[height] - sizes[height], tops[height], _SHARES + 1)
        cuts = np.unique(ends.searchsorted(rows.astype(np.int32), "right")).tolist()
        stages += [range(done, cuts[0])], [range(*each) for each in pairwise(cuts)]
        done = cuts[-1]
    return [stage for stage in [*stages, [range(done, len(ends))]] if stage[0]]


def renumbered(graph: Graph, order: Integers, places: Integers, threads: int) -> Graph:
    """With its rows in this order, so that sweeping a component reads memory in order.

    ``places`` is the inverse of the order.
    """
    starts = np.r_[0, np.cumsum(np.diff(graph.starts).astype(np.int16)[order])]
    new = Graph(
        starts, np.empty_like(graph.children), np.empty_like(graph.weights), graph.movers[order]
    )
    copy = compiled(_copy_moves, GRAPH, GRAPH, _INTEGERS, _INTEGERS, numba.int64, numba.int64)
    copy_rows = partial(copy, graph, new, order, places)
    parallel_do(lambda rows: copy_rows(rows.start, rows.stop), batches(0, len(order)), threads)
    return new


# The rest is compiled.


def _copy_moves(
    old: Graph, new: Graph, order: Integers, places: Integers, first: int, end: int
) -> None:
    for row in range(first, end):
        shift = old.starts[order[row]] - new.starts[row]
        for edge in range(new.starts[row], new.starts[row + 1]):
            new.children[edge] = places[old.children[edge + shift]]
            new.weights[edge] = old.weights[edge + shift]


_FIND_TYPES = _INTEGERS, _INTEGERS, numba.boolean[::1], numba.int32[:, ::1], numba.int64


def _find_components(
    graph: Graph,
    order: Integers,
    heights: Integers,
    is_last: NDArray[np.bool_],
    scratch: Integers,
    stop: int,
) -> None:
    """Tarjan's algorithm. List the rows by strongly connected component, and mark each one's last.

    A row's *height* is the most components that can follow its own. Within a component, rows are in
    the order that the depth-first search left them, so most children come before their parents.
    """
    arrival, low_link, moves_tried = scratch[0], scratch[1], scratch[2]  # For each row.
    # Two stacks. The rows that are left but not yet placed wait at the far end of ``order``.
    path, last = scratch[3], len(order) - 1
    arrivals = placed = waiters = 0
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
                    heights[row] = max(heights[row], heights[child] + (low_link[child] == _PLACED))
                    moves_tried[row] += 1
                continue

            order[last - waiters], waiters, depth = row, waiters + 1, depth - 1
            if low_link[row] == arrival[row]:  # It and the waiting rows below it are a component.
                size = 1
                while size < waiters and arrival[order[last - waiters + 1 + size]] > arrival[row]:
                    size += 1
                _reverse(order[last - waiters + 1 :][:size])
                for member in order[last - waiters + 1 :][:size]:
                    order[placed], low_link[member], heights[member] = member, _PLACED, heights[row]
                    placed += 1
                is_last[placed - 1], waiters = True, waiters - size


def _reverse(rows: Integers) -> None:
    for at in range(len(rows) // 2):
        rows[at], rows[-1 - at] = rows[-1 - at], rows[at]
