"""The expected score of every reachable position, in a game with chance.

Positions are valued after their children, which is backward induction. Where play can cycle there
is no such order, so each strongly connected component is solved by *interval iteration* (Haddad
and Monmege): value iteration from below and from above, until neither bound moves.

The lower bound counts a game that never ends as the first player's worst score, and the upper as
the best. Every mean is rounded outwards. So the two enclose the value at every moment.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from games.base.contract import CHANCE, FIRST, Game
from games.base.errors import LimitError
from solver.core import rules
from solver.core.nodes import finish
from solver.core.position_sets import Rows, StateSpace
from solver.core.workspace import Workspace
from solver.db.retrograde import Integers, describe, explore
from solver.jit.compiler import compile_function
from solver.jit.intrinsics import load_word
from solver.jit.records import Words
from solver.support.memory import require_memory
from solver.support.watch import COMPILING, Watch

Floats = NDArray[np.float64]

TOLERANCE = 1e-9
"""Bounds have met if they are no further apart than this share of ``max_score``."""
MAX_SWEEPS = 10_000_000
_EPSILON = 2.0**-52
_UNSEEN, _PLACED = 0, 2**31 - 1


class Expectations(NamedTuple):
    rows: Rows
    lower: Floats
    """The first player can be sure of expecting this much."""
    upper: Floats
    """The second can hold the first to this."""
    best: Words
    """The slot of a move that achieves the mover's bound."""


class _Graph(NamedTuple):
    starts: Words
    children: Integers
    """Those of row ``n`` lie from ``starts[n]`` to ``starts[n + 1]``."""
    weights: Integers
    """One for each of the children."""
    movers: Integers


class _Bounds(NamedTuple):
    lower: Floats
    upper: Floats
    best: Words


def expect(game: Game, roots: NDArray[np.generic], watch: Watch) -> Expectations | None:
    """Value all that these states lead to. A stop leaves wider bounds, or at first ``None``."""
    solved = _solve(game, roots, watch)
    return solved and solved[0]


def is_sound(game: Game, stored: Expectations, watch: Watch) -> bool:
    """Whether solving these positions again confirms their bounds and their best moves."""
    if not (solved := _solve(game, stored.rows["state"], watch)) or watch.stopped:
        return True
    (rows, lower, upper, _), graph = solved
    if not np.array_equal(rows, stored.rows):
        return False
    degrees = np.diff(graph.starts)
    choosers = np.flatnonzero((graph.movers != CHANCE) & (degrees > 0))
    slots = stored.best[choosers]
    if ((slots < 0) | (slots >= degrees[choosers])).any():
        return False
    chosen, is_first = (
        graph.children[graph.starts[choosers] + slots],
        graph.movers[choosers] == FIRST,
    )
    regret = np.where(is_first, lower[choosers] - lower[chosen], upper[chosen] - upper[choosers])
    errors = stored.lower - lower, stored.upper - upper, regret
    return all((abs(error) <= TOLERANCE * game.max_score).all() for error in errors)


def _solve(
    game: Game, roots: NDArray[np.generic], watch: Watch
) -> tuple[Expectations, _Graph] | None:
    integers = numba.int32[::1]
    with watch.doing(COMPILING):
        space = StateSpace(game)
        describe_rows = space.binding.compile(describe, space.rows_type, integers, integers)
        weigh = space.binding.compile(_weigh, space.rows_type, integers, integers)
        find_components, iterate = _graph_kernels()
    watch.start_clock()

    # Step 1. Go forwards, to find every position and move.
    try:
        rows, links = explore(space, space.rows_of(roots), watch, game.max_plies)
        moves = sum(len(each.children) for each in links)
        require_memory(8 * moves + 120 * len(rows), f"solving {len(rows):,} positions")
    except LimitError as error:
        advice = "start from a later position, or use search for an estimate"
        raise LimitError(f"{game.name} does not fit: {error}; {advice}") from None
    starts, (movers, scores) = np.zeros(len(rows) + 1, np.int64), np.zeros((2, len(rows)), np.int32)
    graph, move = _Graph(starts, np.empty(moves, np.int32), np.empty(moves, np.int32), movers), 0
    for first, degrees, children in links:
        if watch.stopped:
            return None
        part, edges = slice(first, first + len(degrees)), slice(move, move := move + len(children))
        starts[1:][part], graph.children[edges] = degrees, children
        describe_rows(space.work, rows[part], movers[part], scores[part])
        weigh(space.work, rows[part], degrees, graph.weights[edges])
    links.clear()
    is_over, widest = starts[1:] == 0, float(game.max_score)
    np.cumsum(starts, out=starts)

    # Step 2. Go backwards from the finished games, one component at a time.
    lower, upper = np.where(is_over, scores, -widest), np.where(is_over, scores, widest)
    bounds = _Bounds(lower, upper, np.zeros(len(rows), np.int64))
    (order, ends), scratch = np.empty((2, len(rows)), np.int32), np.zeros((5, len(rows)), np.int32)
    ends = ends[: find_components(graph, order, ends, scratch, watch.stop_address)]
    if watch.stopped:
        return None
    iterate(graph, bounds, order, ends, widest * _EPSILON, watch.stop_address)
    return Expectations(rows, *bounds), graph


@functools.cache
def _graph_kernels() -> tuple[Callable[..., int], Callable[..., None]]:
    """They know nothing of the game, so one compilation serves all."""
    integers, floats, words = numba.int32[::1], numba.float64[::1], numba.int64[::1]
    graph = numba.types.NamedTuple([words, integers, integers, integers], _Graph)
    bounds = numba.types.NamedTuple([floats, floats, words], _Bounds)
    lists, scratch, stop = [integers, integers], numba.int32[:, ::1], numba.int64
    return (
        compile_function(_components, [graph, *lists, scratch, stop]),
        compile_function(_interval_iteration, [graph, bounds, *lists, numba.float64, stop]),
    )


def _weigh(work: Workspace, rows: Rows, degrees: Integers, weights: Integers) -> None:
    """Write the weight of each move of each position. A player's moves have none."""
    moves, edge = work.moves[0], 0
    for row in range(len(rows)):
        state = rows[row].state
        is_chance = rules.is_chance(state)
        if is_chance:
            rules.moves(state, moves)
        for slot in range(degrees[row]):
            weights[edge] = rules.weight(state, moves[slot]) if is_chance else 0
            edge += 1
    finish(work, 0)


def _components(
    graph: _Graph, order: Integers, ends: Integers, scratch: Integers, stop: int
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


def _interval_iteration(
    graph: _Graph, bounds: _Bounds, order: Integers, ends: Integers, negligible: float, stop: int
) -> None:
    """Sweep each component, in place (Gauss-Seidel), until no bound moves more than negligibly."""
    first = 0
    for end in ends:
        for _ in range(MAX_SWEEPS):
            moved = 0.0
            for place in range(first, end):
                if load_word(stop):
                    return
                moved = max(moved, _update(graph, bounds, order[place]))
            if moved <= negligible:
                break
        first = end


def _update(graph: _Graph, bounds: _Bounds, row: int) -> float:
    """Tighten a position's bounds from its children's, and return by how much."""
    first, end = graph.starts[row], graph.starts[row + 1]
    if first == end:
        return 0.0
    if graph.movers[row] == CHANCE:
        lower, upper = _mean(graph, bounds, first, end)
    elif graph.movers[row] == FIRST:
        lower, upper = _choose(graph, bounds.lower, bounds.upper, bounds.best, row, 1.0)
    else:
        upper, lower = _choose(graph, bounds.upper, bounds.lower, bounds.best, row, -1.0)
    rise, fall = lower - bounds.lower[row], bounds.upper[row] - upper
    bounds.lower[row] = max(bounds.lower[row], lower)
    bounds.upper[row] = min(bounds.upper[row], upper)
    return float(max(rise, fall))


def _mean(graph: _Graph, bounds: _Bounds, first: int, end: int) -> tuple[float, float]:
    """The weighted means of the outcomes' bounds, widened by all that rounding can have lost."""
    lower = upper = total = 0.0
    least, most = np.inf, -np.inf
    for edge in range(first, end):
        child, weight = graph.children[edge], float(graph.weights[edge])
        lower, upper = lower + weight * bounds.lower[child], upper + weight * bounds.upper[child]
        least, most = min(least, bounds.lower[child]), max(most, bounds.upper[child])
        total += weight
    error = (end - first + 1) * _EPSILON * max(-least, most)
    return max(lower / total - error, least), min(upper / total + error, most)


def _choose(
    graph: _Graph, sure: Floats, hoped: Floats, best: Words, row: int, side: float
) -> tuple[float, float]:
    """The most that the mover is sure of, and can hope for, as the first player counts them.

    The best move changes only for a gain. A move that ties might lead round in a circle for ever.
    """
    most_sure, most_hoped, first = side * sure[row], -np.inf, graph.starts[row]
    for edge in range(first, graph.starts[row + 1]):
        child = graph.children[edge]
        most_hoped = max(most_hoped, side * hoped[child])
        if side * sure[child] > most_sure:
            most_sure, best[row] = side * sure[child], edge - first
    return side * most_sure, side * most_hoped
