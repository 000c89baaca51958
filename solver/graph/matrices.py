"""The matrix game at one position: a mix for each player, and the bounds that those prove.

Each cell is known only between two bounds. The rows' mix is tested against the lower and the
columns' against the upper, with every sum rounded outwards. So a poor mix can only widen the
result. The mixes come from a saddle point, or else the simplex method, or failing that from HiGHS.
"""

from collections.abc import Callable
from typing import NamedTuple

import numba
import numpy as np
from numpy.typing import NDArray

from solver.graph.components import EPSILON, Floats
from solver.jit.compiler import compiled

# As shares of the largest cell: what rounding may account for, and what a solution may lose.
_NOISE, SLACK = 2e-14, 1e-12
_LEAST_PIVOT = 1e-9
_PIVOTS_A_STRATEGY = 10  # After that many, a degenerate game is taken to be cycling.


class Matrix(NamedTuple):
    """Room for one game at a time. The rows' player maximises, and cells lie row by row."""

    lower: Floats
    upper: Floats
    rows: Floats
    """The rows' probabilities."""
    columns: Floats
    tableau: Floats
    basis: NDArray[np.int64]


MATRIX = numba.types.NamedTuple([*[numba.float64[::1]] * 5, numba.int64[::1]], Matrix)


def new_matrix(cells: int) -> Matrix:
    lower, upper, rows, columns = np.empty((4, cells))
    tableau, basis = np.empty(2 * cells + 2), np.empty(cells + 1, np.int64)
    return Matrix(lower, upper, rows, columns, tableau, basis)


class Mixes(NamedTuple):
    rows: Floats
    columns: Floats
    lower: float
    """What the rows' mix is sure of."""
    upper: float
    """What the columns' mix holds the rows to."""


def mixes_of(lower: Floats, upper: Floats) -> Mixes:
    """Solve one game, given as two arrays of bounds."""
    (height, width), matrix = lower.shape, new_matrix(lower.size)
    matrix.lower[:], matrix.upper[:] = lower.ravel(), upper.ravel()
    rows, columns = matrix.rows[:height], matrix.columns[:width]
    sure, hoped, is_solved = _entry(solve_matrix)(matrix, height, width)
    if is_solved:
        return Mixes(rows, columns, sure, hoped)

    from solver.support.linear_programs import optimal_strategies  # HiGHS is slow to import.

    ours = Mixes(rows.copy(), columns.copy(), sure, hoped)
    rows[:], columns[:] = optimal_strategies(lower)[0], optimal_strategies(upper)[1]
    theirs = Mixes(rows, columns, *_entry(_proven)(matrix, height, width))
    for_rows = max(ours, theirs, key=lambda each: each.lower)
    for_columns = min(ours, theirs, key=lambda each: each.upper)
    return for_rows._replace(columns=for_columns.columns, upper=for_columns.upper)


def _entry(function: Callable[..., object]) -> Callable[..., tuple[float, ...]]:
    return compiled(function, MATRIX, numba.int64, numba.int64)


# The rest is compiled.


def solve_matrix(matrix: Matrix, height: int, width: int) -> tuple[float, float, bool]:
    """Find both mixes. Returns their bounds, and whether those are as close as the cells allow."""
    largest = doubt = 0.0
    for cell in range(height * width):
        largest = max(largest, -matrix.lower[cell], matrix.upper[cell])
        doubt = max(doubt, matrix.upper[cell] - matrix.lower[cell])
    are_alike = doubt <= SLACK * largest
    _optimise(matrix, matrix.lower, height, width, largest, True, are_alike)
    if not are_alike:
        _optimise(matrix, matrix.upper, height, width, largest, are_alike, not are_alike)
    sure, hoped = _proven(matrix, height, width)
    return sure, hoped, hoped - sure <= doubt + SLACK * largest


def _proven(matrix: Matrix, height: int, width: int) -> tuple[float, float]:
    sure = _guarantee(matrix.lower, matrix.rows[:height], width, 1, width, 1.0)
    return sure, -_guarantee(matrix.upper, matrix.columns[:width], 1, width, height, -1.0)


def _guarantee(
    cells: Floats, mix: Floats, own_step: int, reply_step: int, replies: int, side: float
) -> float:
    """The least that a mix earns against any reply, less all that rounding can have added."""
    worst = np.inf
    for reply in range(replies):
        earned = total = size = 0.0
        least = np.inf
        for own in range(len(mix)):
            cell = side * cells[own * own_step + reply * reply_step]
            earned, total = earned + mix[own] * cell, total + mix[own]
            size, least = size + mix[own] * abs(cell), min(least, cell if mix[own] else np.inf)
        worst = min(worst, max((earned - (len(mix) + 1) * EPSILON * size) / total, least))
    return worst


def _optimise(
    matrix: Matrix,
    cells: Floats,
    height: int,
    width: int,
    largest: float,
    sets_rows: bool,
    sets_columns: bool,
) -> None:
    """Set either mix, or both, to an optimal one for these cells."""
    maximin, row = _safest(cells, height, width, width, 1, 1.0)
    minimax, column = _safest(cells, width, height, 1, width, -1.0)
    if sets_rows:
        _set_pure(matrix.rows[:height], row)
    if sets_columns:
        _set_pure(matrix.columns[:width], column)
    if -minimax - maximin <= _NOISE * largest:  # A saddle point.
        return
    tableau, basis = matrix.tableau, matrix.basis
    _simplex(tableau, basis, cells, height, width, largest)
    if sets_rows:  # Theirs are the dual's variables, in the last row.
        _read_mix(
            matrix.rows[:height], 0, basis[height:][:width], tableau[height * (width + 1) :], 1
        )
    if sets_columns:
        _read_mix(matrix.columns[:width], height, basis[:height], tableau[width:], width + 1)


def _safest(
    cells: Floats, moves: int, replies: int, own_step: int, reply_step: int, side: float
) -> tuple[float, int]:
    """The most that one move is sure of, and that move."""
    best, chosen = -np.inf, 0
    for own in range(moves):
        worst = np.inf
        for reply in range(replies):
            worst = min(worst, side * cells[own * own_step + reply * reply_step])
        if worst > best:
            best, chosen = worst, own
    return best, chosen


def _set_pure(mix: Floats, chosen: int) -> None:
    for move in range(len(mix)):
        mix[move] = move == chosen


def _read_mix(
    mix: Floats, first: int, variables: NDArray[np.int64], values: Floats, step: int
) -> None:
    """Its variables are numbered from ``first``. If none is positive, the mix is left as it is."""
    total = 0.0
    for place in range(len(variables)):
        if 0 <= variables[place] - first < len(mix) and values[place * step] > _NOISE:
            if total == 0:
                _set_pure(mix, -1 - place)
            mix[variables[place] - first] = values[place * step]
            total += values[place * step]
    for move in range(len(mix) if total else 0):
        mix[move] /= total


def _simplex(
    tableau: Floats,
    basis: NDArray[np.int64],
    cells: Floats,
    height: int,
    width: int,
    largest: float,
) -> None:
    """With the cells A made positive, maximise sum(y) under A y <= 1, from [[A, 1], [-1, 0]].

    ``basis`` names the variable of each row and then of each column: the rows' slacks are first.
    """
    span, scale = width + 1, 1 / largest
    goal = tableau[height * span :]
    for row in range(height):
        for column in range(width):
            tableau[row * span + column] = cells[row * width + column] * scale + 2
        tableau[row * span + width] = 1
    for column in range(span):
        goal[column] = -1 if column < width else 0
    for variable in range(height + width):
        basis[variable] = variable

    for _ in range(_PIVOTS_A_STRATEGY * (height + width)):
        entering, steepest = -1, -_NOISE
        for column in range(width):
            if goal[column] < steepest:
                entering, steepest = column, goal[column]
        leaving = _ratio_test(tableau, height, width, entering) if entering >= 0 else -1
        if leaving < 0:
            return
        _pivot(tableau, height + 1, span, leaving, entering)
        basis[leaving], basis[height + entering] = basis[height + entering], basis[leaving]


def _ratio_test(tableau: Floats, height: int, width: int, entering: int) -> int:
    """Harris's: of the rows that all but tie, that with the largest pivot, which is steadiest."""
    span, limit = width + 1, np.inf
    for row in range(height):
        if tableau[row * span + entering] > _LEAST_PIVOT:
            room = max(tableau[row * span + width], 0.0) + _NOISE
            limit = min(limit, room / tableau[row * span + entering])
    leaving, pivot = -1, _LEAST_PIVOT
    for row in range(height):
        entry = tableau[row * span + entering]
        if entry > pivot and tableau[row * span + width] <= limit * entry:
            leaving, pivot = row, entry
    return leaving


def _pivot(tableau: Floats, rows: int, span: int, leaving: int, entering: int) -> None:
    across = tableau[leaving * span :][:span]
    inverse, across[entering] = 1 / across[entering], 1
    for column in range(span):
        across[column] *= inverse
    for row in range(rows):
        line = tableau[row * span :][:span]
        if row != leaving and line[entering] != 0:
            factor, line[entering] = line[entering], 0
            for column in range(span):
                line[column] -= factor * across[column]
