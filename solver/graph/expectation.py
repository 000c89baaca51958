"""The expected score of every reachable position, in a game with chance.

Positions are valued after their children, which is backward induction. Where play can cycle there
is no such order, so each strongly connected component is solved by *interval iteration* (Haddad
and Monmege): value iteration from below and from above, until neither bound moves. Where they
only creep, ``leaping.py`` takes over.

The lower bound counts a game that never ends as the first player's worst score, and the upper as
the best. Every mean is rounded outwards. So the two enclose the value at every moment.

Where both players choose at once, a position is worth its matrix game: see ``matrices.py``.
"""

import functools
from collections.abc import Callable
from typing import Any, NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from games.base.contract import CHANCE, FIRST, SCORE_LIMIT, SECOND
from games.base.errors import LimitError
from solver.core.workspace import TOO_LONG
from solver.graph.components import (
    EPSILON,
    GRAPH,
    Components,
    Floats,
    Graph,
    components_of,
    renumbered,
)
from solver.graph.leaping import VECTORS, Leap, leap
from solver.graph.matrices import MATRIX, SLACK, Matrix, mixes_of, new_matrix, solve_matrix
from solver.graph.position_sets import PositionSet, breadth_first
from solver.graph.retrograde import Integers
from solver.graph.state_space import EVERYTHING
from solver.graph.twins import Spotter
from solver.jit.compiler import compiled
from solver.jit.intrinsics import load_word
from solver.support.memory import require_memory
from solver.support.watch import COMPILING, Watch, parallel_map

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

_EXTRA_BYTES = 70  # For each position, roughly, besides its place in the set.

_INTEGERS, _FLOATS, _SHORTS = numba.int32[::1], numba.float64[::1], numba.int16[::1]


class Bounds(NamedTuple):
    lower: Floats
    """The first player can be sure of expecting this much."""
    upper: Floats
    """The second can hold the first to this."""
    best: NDArray[np.int16]
    """The slot of a move that achieves the mover's bound."""


class Expectations(NamedTuple):
    """These number the positions in an order of their own."""

    graph: Graph
    bounds: Bounds
    places: Integers
    """For each row of the set, its number here."""
    gains: Integers
    """As in ``Rounds``, or empty."""


class Rounds(NamedTuple):
    """What a game with simultaneous moves adds to its graph. Any other compiles without it."""

    gains: Integers
    """What each move banks. The bounds then leave out what is banked already."""
    matrix: Matrix
    """One thread's."""
    toll: float
    """Taken from a matrix's bounds in a cycle, so that a mix that only goes round falls short."""


_BOUNDS = numba.types.NamedTuple([_FLOATS, _FLOATS, _SHORTS], Bounds)
_ROUNDS = numba.types.NamedTuple([_INTEGERS, MATRIX, numba.float64], Rounds)


def expect(
    found: PositionSet, spotter: Spotter, on_found: Callable[[int], object] = int
) -> Expectations | None:
    """Value all that a set's positions lead to. A stop leaves wider bounds, or at first ``None``.

    ``on_found`` is told the number of positions, even then.
    """
    game, watch = found.space.game, found.space.watch
    with watch.doing(COMPILING):
        _iteration(found.space.has_rounds)
        found.space.compile_for(found.packing)
    watch.start_clock()

    # Step 1. Go forwards, to find every position and move.
    try:
        graph, scores, gains = explore(found, spotter)
    except LimitError as error:
        advice = "; use search for an estimate" * (not game.is_simultaneous)
        raise type(error)(f"{game.name} does not fit: {error}{advice}") from None
    on_found(len(found))
    if watch.stopped:
        return None

    # Step 2. Go backwards from the finished games, one component at a time.
    watch.activity, threads = "working back from the ends", found.space.threads
    if not (components := components_of(graph, watch)):
        return None
    order, places = components.order, np.arange(len(found), dtype=np.int32)
    if len(components.ends) < len(order):  # Some component will be swept many times.
        components = components._replace(order=places.copy())
        places[order] = components.order
        if len(gains):
            gains = renumbered(graph._replace(weights=gains), order, places, threads).weights
        graph, scores = renumbered(graph, order, places, threads), scores[order]
    is_over, widest = np.diff(graph.starts) == 0, float(game.max_score)
    most = widest + SCORE_LIMIT * bool(len(gains) and game.banked)
    lower, upper = np.where(is_over, scores, -most), np.where(is_over, scores, most)
    bounds = Bounds(lower, upper, np.zeros(len(order), np.int16))
    rounds = gains if found.space.has_rounds else None
    _tighten(graph, bounds, rounds, components, widest, threads, watch)
    return Expectations(graph, bounds, places, gains)


def explore(found: PositionSet, spotter: Spotter) -> tuple[Graph, Integers, Integers]:
    """With the first player's score in each finished game, and any gains."""
    watch, pieces, ply = found.space.watch, list[list[Any]](), 0
    watch.activity, watch.unit = "finding every position", "positions"
    watch.report = lambda: (len(found), f"ply {ply}")
    for layer in breadth_first(found, wanted=EVERYTHING, extra_bytes=_EXTRA_BYTES):
        if (ply := layer.ply) > found.space.game.max_plies:
            raise LimitError(TOO_LONG)
        for batch in layer.batches:
            spotter.watch_over(found, batch)
            _, (degrees, movers, scores, _, weights, gains, *_), children = batch
            scores = np.where(movers == SECOND, -scores, scores)
            by_move = children.view(np.int32), weights.copy(), gains.copy()
            pieces.append([degrees, *by_move, movers, scores])
    found.members.drop_index()
    moves = sum(len(piece[1]) for piece in pieces)  # They are held twice while being renumbered.
    require_memory(_EXTRA_BYTES * len(found) + 8 * moves, f"solving {len(found):,} positions")
    columns: list[Any] = [[*column] for column in zip(*pieces, strict=True)] or [[np.zeros(0)]] * 6
    del pieces
    joined = (np.concatenate(columns.pop(0)) for _ in range(6))
    degrees, edges, weights, gains, movers, scores = joined
    return Graph(np.r_[0, np.cumsum(degrees)], edges, weights, movers), scores, gains


def _tighten(
    graph: Graph,
    bounds: Bounds,
    gains: Integers | None,
    components: Components,
    max_score: float,
    threads: int,
    watch: Watch,
) -> None:
    """Iterate each component. Leap where that is slow, and if that fails, iterate a while more."""
    (order, ends, stages), spare, negligible = components, _SPARE_WORK, max_score * EPSILON
    leaper = _Leaper(graph, bounds, negligible / 4, watch)
    cells = 0 if gains is None else int(np.diff(graph.starts).max())

    def rounds() -> Rounds | None:
        return None if gains is None else Rounds(gains, new_matrix(cells), SLACK * max_score)

    def settle(rows: Integers, sweeps: int) -> bool:
        if own := rounds():  # Leaps know nothing of matrices.
            return _settle_by_highs(graph, bounds, own, rows)
        return leaper.settle(rows, max(_LEAST_LEAP, sweeps))

    def iterate(piece: range, pace: float = _WORTH_A_LEAP, sweeps: int = 0) -> range:
        """Returns the rest of the piece, from the first component that is too slow or hard."""
        settings = piece.start, negligible, pace, sweeps, watch.stop_address
        task = graph, bounds, rounds(), order, ends[: piece.stop]
        return range(_iteration(gains is not None)(*task, *settings), piece.stop)

    for stage in stages:
        for rest in [*parallel_map(iterate, stage, threads)]:
            while rest and not watch.stopped:
                rows = order[ends[rest.start - 1] if rest.start else 0 : ends[rest.start]]
                sweeps = spare // int((graph.starts[rows + 1] - graph.starts[rows]).sum())
                if not settle(rows, sweeps):
                    iterate(rest[:1], _WORTH_WAITING, sweeps)
                    spare //= 2
                rest = iterate(rest[1:])


def _settle_by_highs(graph: Graph, bounds: Bounds, rounds: Rounds, rows: Integers) -> bool:
    """Whether a component is a single hard matrix, which then gets its bounds."""
    if len(rows) > 1 or _leads_to_itself(graph, row := rows[0]):
        return False
    height, width = compiled(_fill, GRAPH, _BOUNDS, _ROUNDS, numba.int64)(
        graph, bounds, rounds, row
    )
    cells = (each[: height * width].reshape(height, width) for each in rounds.matrix[:2])
    *_, lower, upper = mixes_of(*cells)
    lower, upper = (lower, upper) if graph.movers[row] == FIRST else (-upper, -lower)
    bounds.lower[row], bounds.upper[row] = lower, upper
    return True


class _Leaper:
    """Few games need it, so it takes no memory and compiles nothing until one does."""

    def __init__(self, graph: Graph, bounds: Bounds, toll: float, watch: Watch) -> None:
        self._graph, self._bounds, self._toll, self._watch = graph, bounds, toll, watch

    def settle(self, rows: Integers, sweeps: int) -> bool:
        """Whether both bounds of a component got to where iteration would take them."""
        lower, upper, _ = self._bounds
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
        kinds = [GRAPH, _INTEGERS, real, _FLOATS, _FLOATS, _INTEGERS, real[:, ::1], whole]
        with self._watch.doing(COMPILING):
            task = numba.types.NamedTuple(kinds, Leap)
            return compiled(leap, task, _SHORTS, real, real, whole)


def _iteration(has_rounds: bool) -> Callable[..., int]:
    real, whole, rounds = numba.float64, numba.int64, _ROUNDS if has_rounds else numba.none
    settings = whole, real, real, whole, whole
    return compiled(_interval_iteration, GRAPH, _BOUNDS, rounds, _INTEGERS, _INTEGERS, *settings)


def _interval_iteration(
    graph: Graph,
    bounds: Bounds,
    rounds: Rounds | None,
    order: Integers,
    ends: Integers,
    start: int,
    negligible: float,
    slowest_pace: float,
    least_sweeps: int,
    stop: int,
) -> int:
    """Sweep each component, in place (Gauss-Seidel), until no bound moves more than negligibly.

    Returns the first that is too slow for that, or is a hard matrix, or else their number.
    """
    for component in range(start, len(ends)):
        rows = order[ends[component - 1] if component else 0 : ends[component]]
        sweeps, moved, moved_before = 0, np.inf, np.inf
        if len(rows) == 1 and not _leads_to_itself(graph, rows[0]):
            if not _update(graph, bounds, rounds, rows[0], 0.0)[1] or load_word(stop):
                return component
            continue
        while moved > negligible:
            sweeps, moved = sweeps + 1, 0.0
            for row in rows:
                if load_word(stop):
                    return component
                moved = max(moved, _update(graph, bounds, rounds, row, 1.0)[0])
            if sweeps % _SWEEPS_A_LOOK == 0:
                is_creeping = sweeps > least_sweeps and moved > moved_before / 2
                if is_creeping and _widest_gap(bounds, rows) > slowest_pace * moved:
                    return component
                moved_before = moved
    return len(ends)


def _leads_to_itself(graph: Graph, row: int) -> bool:
    loops = 0
    for edge in range(graph.starts[row], graph.starts[row + 1]):
        loops += graph.children[edge] == row
    return loops > 0


def _widest_gap(bounds: Bounds, rows: Integers) -> float:
    gap = 0.0
    for row in rows:
        gap = max(gap, bounds.upper[row] - bounds.lower[row])
    return gap


def _update(
    graph: Graph, bounds: Bounds, rounds: Rounds | None, row: int, tolls: float
) -> tuple[float, bool]:
    """Tighten a position's bounds from its children's. Returns by how much, and if in full."""
    first, end, is_solved = graph.starts[row], graph.starts[row + 1], True
    if first == end:
        return 0.0, True
    if graph.movers[row] == CHANCE:
        lower, upper = _mean(graph, bounds, rounds, first, end)
    elif rounds is not None and graph.weights[first]:
        lower, upper, is_solved = _mix(graph, bounds, rounds, row, tolls)
    elif graph.movers[row] == FIRST:
        lower, upper = _choose(graph, bounds.lower, bounds.upper, bounds.best, rounds, row, 1.0)
    else:
        upper, lower = _choose(graph, bounds.upper, bounds.lower, bounds.best, rounds, row, -1.0)
    rise, fall = lower - bounds.lower[row], bounds.upper[row] - upper
    bounds.lower[row] = max(bounds.lower[row], lower)
    bounds.upper[row] = min(bounds.upper[row], upper)
    return float(max(rise, fall)), is_solved


def _after(graph: Graph, bound: Floats, rounds: Rounds | None, edge: int, outwards: float) -> float:
    """The bound of a move's child, plus what the move banks."""
    value = bound[graph.children[edge]]
    if rounds is None:
        return float(value)
    total = value + rounds.gains[edge]
    return float(total + outwards * EPSILON * abs(total) * (rounds.gains[edge] != 0))


def _mean(
    graph: Graph, bounds: Bounds, rounds: Rounds | None, first: int, end: int
) -> tuple[float, float]:
    """The weighted means of the outcomes' bounds, widened by all that rounding can have lost."""
    lower = upper = total = 0.0
    least, most = np.inf, -np.inf
    for edge in range(first, end):
        low = _after(graph, bounds.lower, rounds, edge, -1.0)
        high, weight = _after(graph, bounds.upper, rounds, edge, 1.0), float(graph.weights[edge])
        lower, upper, total = lower + weight * low, upper + weight * high, total + weight
        least, most = min(least, low), max(most, high)
    error = (end - first + 1) * EPSILON * max(-least, most)
    return max(lower / total - error, least), min(upper / total + error, most)


def _choose(
    graph: Graph,
    sure: Floats,
    hoped: Floats,
    best: NDArray[np.int16],
    rounds: Rounds | None,
    row: int,
    side: float,
) -> tuple[float, float]:
    """The most that the mover is sure of, and can hope for, as the first player counts them.

    The best move changes only for a gain. A move that ties might lead round in a circle for ever.
    """
    most_sure, most_hoped, first = side * sure[row], -np.inf, graph.starts[row]
    for edge in range(first, graph.starts[row + 1]):
        most_hoped = max(most_hoped, side * _after(graph, hoped, rounds, edge, side))
        assured = side * _after(graph, sure, rounds, edge, -side)
        if assured > most_sure:
            most_sure, best[row] = assured, edge - first
    return side * most_sure, side * most_hoped


def _mix(
    graph: Graph, bounds: Bounds, rounds: Rounds | None, row: int, tolls: float
) -> tuple[float, float, bool]:
    """As ``solve_matrix``, for the first player."""
    if rounds is None:
        return 0.0, 0.0, True
    height, width = _fill(graph, bounds, rounds, row)
    lower, upper, is_solved = solve_matrix(rounds.matrix, height, width)
    lower, upper = (lower, upper) if graph.movers[row] == FIRST else (-upper, -lower)
    return lower - tolls * rounds.toll, upper + tolls * rounds.toll, is_solved


def _fill(graph: Graph, bounds: Bounds, rounds: Rounds, row: int) -> tuple[int, int]:
    """Write a round's matrix as its mover sees it, and return the height and the width."""
    first, cells = graph.starts[row], graph.starts[row + 1] - graph.starts[row]
    for cell in range(cells):
        low = _after(graph, bounds.lower, rounds, first + cell, -1.0)
        high = _after(graph, bounds.upper, rounds, first + cell, 1.0)
        low, high = (low, high) if graph.movers[row] == FIRST else (-high, -low)
        rounds.matrix.lower[cell], rounds.matrix.upper[cell] = low, high
    return cells // graph.weights[first], int(graph.weights[first])
