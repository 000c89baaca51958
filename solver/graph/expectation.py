"""The expected score of every reachable position, in a game with chance.

Positions are valued after their children, which is backward induction. Where play can cycle there
is no such order, so each strongly connected component is solved by *interval iteration* (Haddad
and Monmege): value iteration from below and from above, until neither bound moves. Where they
only creep, ``leaping.py`` takes over.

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
from solver.core.workspace import Workspace
from solver.graph.components import EPSILON, Floats, Graph, find_components
from solver.graph.leaping import VECTORS, Leap, leap
from solver.graph.position_sets import Rows, StateSpace
from solver.graph.retrograde import Integers, describe, explore
from solver.jit.compiler import compile_function
from solver.jit.intrinsics import load_word
from solver.jit.records import Words
from solver.support.memory import require_memory
from solver.support.watch import COMPILING, Watch

TOLERANCE = 1e-9
"""Bounds have met if they are no further apart than this share of ``max_score``."""

# A component's *pace* is its widest gap over the most that a sweep moves a bound. No later sweep
# moves one further, so closing the gap takes at least half as many sweeps as that.
_WORTH_A_LEAP, _WORTH_WAITING = 100.0, 1000.0
_SWEEPS_A_LOOK = 32
_SPARE_WORK = (
    200_000_000  # The moves that a whole solve may look at, in sweeps that may be in vain.
)
_LEAST_LEAP = 800  # Sweeps.

_INTEGERS, _FLOATS, _WORDS = numba.int32[::1], numba.float64[::1], numba.int64[::1]


class Expectations(NamedTuple):
    rows: Rows
    lower: Floats
    """The first player can be sure of expecting this much."""
    upper: Floats
    """The second can hold the first to this."""
    best: Words
    """The slot of a move that achieves the mover's bound."""


class _Bounds(NamedTuple):
    lower: Floats
    upper: Floats
    best: Words


_GRAPH = numba.types.NamedTuple([_WORDS, _INTEGERS, _INTEGERS, _INTEGERS], Graph)
_BOUNDS = numba.types.NamedTuple([_FLOATS, _FLOATS, _WORDS], _Bounds)


def _ignore(positions: int) -> None:
    pass


def expect(
    game: Game,
    roots: NDArray[np.generic],
    watch: Watch,
    on_found: Callable[[int], object] = _ignore,
) -> Expectations | None:
    """Value all that these states lead to. A stop leaves wider bounds, or at first ``None``.

    ``on_found`` is told the number of positions, even then.
    """
    solved = _solve(game, roots, watch, on_found)
    return solved and solved[0]


def is_sound(game: Game, stored: Expectations, watch: Watch) -> bool:
    """Whether solving these positions again confirms their bounds and their best moves."""
    if not (solved := _solve(game, stored.rows["state"], watch, _ignore)) or watch.stopped:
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
    game: Game, roots: NDArray[np.generic], watch: Watch, on_found: Callable[[int], object]
) -> tuple[Expectations, Graph] | None:
    with watch.doing(COMPILING):
        space = StateSpace(game)
        describe_rows = space.binding.compile(describe, space.rows_type, _INTEGERS, _INTEGERS)
        weigh = space.binding.compile(_weigh, space.rows_type, _INTEGERS, _INTEGERS)
        list_components, _ = _graph_kernels()
    watch.start_clock()

    # Step 1. Go forwards, to find every position and move.
    try:
        rows, links = explore(space, space.rows_of(roots), watch, game.max_plies)
        on_found(len(rows))
        moves = sum(len(each.children) for each in links)
        require_memory(8 * moves + 120 * len(rows), f"solving {len(rows):,} positions")
    except LimitError as error:
        advice = "start from a later position, or use search for an estimate"
        raise LimitError(f"{game.name} does not fit: {error}; {advice}") from None
    starts, (movers, scores) = np.zeros(len(rows) + 1, np.int64), np.zeros((2, len(rows)), np.int32)
    graph, move = Graph(starts, np.empty(moves, np.int32), np.empty(moves, np.int32), movers), 0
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
    ends = ends[: list_components(graph, order, ends, scratch, watch.stop_address)]
    if watch.stopped:
        return None
    _tighten(graph, bounds, order, ends, widest * EPSILON, watch)
    return Expectations(rows, *bounds), graph


def _tighten(
    graph: Graph, bounds: _Bounds, order: Integers, ends: Integers, negligible: float, watch: Watch
) -> None:
    """Iterate each component. Leap where that is slow, and if that fails, iterate a while more."""
    _, iterate = _graph_kernels()
    leaper, spare, stop = (
        _Leaper(graph, bounds, negligible / 4, watch),
        _SPARE_WORK,
        watch.stop_address,
    )
    slow = -1
    while True:
        slow = iterate(graph, bounds, order, ends, slow + 1, negligible, _WORTH_A_LEAP, 0, stop)
        if slow == len(ends) or watch.stopped:
            return
        rows = order[ends[slow - 1] if slow else 0 : ends[slow]]
        sweeps = spare // int((graph.starts[rows + 1] - graph.starts[rows]).sum())
        if not leaper.settle(rows, max(_LEAST_LEAP, sweeps)):
            up_to_it = ends[: slow + 1]
            iterate(graph, bounds, order, up_to_it, slow, negligible, _WORTH_WAITING, sweeps, stop)
            spare //= 2


class _Leaper:
    """Few games need it, so it takes no memory and compiles nothing until one does."""

    def __init__(self, graph: Graph, bounds: _Bounds, toll: float, watch: Watch) -> None:
        self._graph, self._bounds, self._toll, self._watch = graph, bounds, toll, watch

    def settle(self, rows: Integers, sweeps: int) -> bool:
        """Whether both bounds of a component got to where iteration would take them."""
        lower, upper, _ = self._bounds
        rows = np.sort(rows)[::-1].copy()  # Still children first, as a rule, and kinder to caches.
        has_risen = self._leap(rows, 1.0, lower, upper, 0.5, sweeps)
        # The upper bound is likely to end beside the lower, or else to fail as that did.
        boldness, sweeps = (1.0, sweeps) if has_risen else (0.5, sweeps // 4)
        return self._leap(rows, -1.0, upper, lower, boldness, sweeps) and has_risen

    def _leap(
        self, rows: Integers, side: float, sure: Floats, hoped: Floats, boldness: float, sweeps: int
    ) -> bool:
        """A bold guess is quicker, but may fail where play can go on for ever."""
        task = Leap(self._graph, rows, side, sure, hoped, *self._scratch, self._watch.stop_address)
        attempt = functools.partial(self._kernel, task, self._bounds.best)
        return attempt(boldness, self._toll, sweeps) or attempt(0.0, self._toll, sweeps // 4)

    @functools.cached_property
    def _scratch(self) -> tuple[Integers, Floats]:
        size = len(self._graph.movers)
        require_memory((4 + 8 * VECTORS) * size, f"solving {size:,} positions")
        return np.zeros(size, np.int32), np.zeros((VECTORS, size))

    @functools.cached_property
    def _kernel(self) -> Callable[..., bool]:
        real, whole = numba.float64, numba.int64
        kinds = [_GRAPH, _INTEGERS, real, _FLOATS, _FLOATS, _INTEGERS, real[:, ::1], whole]
        with self._watch.doing(COMPILING):
            task = numba.types.NamedTuple(kinds, Leap)
            return compile_function(leap, [task, _WORDS, real, real, whole])


@functools.cache
def _graph_kernels() -> tuple[Callable[..., int], Callable[..., int]]:
    """They know nothing of the game, so one compilation serves all."""
    lists, real, whole = [_INTEGERS, _INTEGERS], numba.float64, numba.int64
    settings = [whole, real, real, whole, whole]
    return (
        compile_function(find_components, [_GRAPH, *lists, numba.int32[:, ::1], whole]),
        compile_function(_interval_iteration, [_GRAPH, _BOUNDS, *lists, *settings]),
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


def _interval_iteration(
    graph: Graph,
    bounds: _Bounds,
    order: Integers,
    ends: Integers,
    start: int,
    negligible: float,
    slowest_pace: float,
    least_sweeps: int,
    stop: int,
) -> int:
    """Sweep each component, in place (Gauss-Seidel), until no bound moves more than negligibly.

    Returns the first that is too slow for that, or else their number.
    """
    for component in range(start, len(ends)):
        rows = order[ends[component - 1] if component else 0 : ends[component]]
        sweeps, moved, moved_before = 0, np.inf, np.inf
        while moved > negligible:
            sweeps, moved = sweeps + 1, 0.0
            for row in rows:
                if load_word(stop):
                    return component
                moved = max(moved, _update(graph, bounds, row))
            if sweeps % _SWEEPS_A_LOOK == 0:
                is_creeping = sweeps > least_sweeps and moved > moved_before / 2
                if is_creeping and _widest_gap(bounds, rows) > slowest_pace * moved:
                    return component
                moved_before = moved
    return len(ends)


def _widest_gap(bounds: _Bounds, rows: Integers) -> float:
    gap = 0.0
    for row in rows:
        gap = max(gap, bounds.upper[row] - bounds.lower[row])
    return gap


def _update(graph: Graph, bounds: _Bounds, row: int) -> float:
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


def _mean(graph: Graph, bounds: _Bounds, first: int, end: int) -> tuple[float, float]:
    """The weighted means of the outcomes' bounds, widened by all that rounding can have lost."""
    lower = upper = total = 0.0
    least, most = np.inf, -np.inf
    for edge in range(first, end):
        child, weight = graph.children[edge], float(graph.weights[edge])
        lower, upper = lower + weight * bounds.lower[child], upper + weight * bounds.upper[child]
        least, most = min(least, bounds.lower[child]), max(most, bounds.upper[child])
        total += weight
    error = (end - first + 1) * EPSILON * max(-least, most)
    return max(lower / total - error, least), min(upper / total + error, most)


def _choose(
    graph: Graph, sure: Floats, hoped: Floats, best: Words, row: int, side: float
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
