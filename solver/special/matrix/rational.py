"""A matrix game's exact equilibrium, found and proved in integer arithmetic.

Floating point only suggests which strategies matter. The game among those is solved exactly, and
any strategy of the whole game that does better against the answer joins them, until none does.
"""

import math
from collections.abc import Callable, Iterable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from solver.special.matrix.matrix import exact_number

Integers = NDArray[Any]  # Of Python's own integers, which never overflow.

MAX_CELLS = 250_000
MAX_STRATEGIES = 64
MAX_DIGITS = 700  # Strategies in use times a payoff's digits: about the length of a determinant.


class Proof(NamedTuple):
    value: Fraction
    strategies: tuple[tuple[Fraction, ...], tuple[Fraction, ...]]


def prove(
    cells: NDArray[Any], rows: list[int], columns: list[int], is_stopped: Callable[[], bool]
) -> Proof | None:
    """Start from these rows and columns. ``None`` if the game is beyond the limits, or stopped."""
    if cells.size > MAX_CELLS or max(len(rows), len(columns)) > MAX_STRATEGIES:
        return None
    if (scaled := _in_integers(cells)) is None:
        return None
    payoffs, denominator = scaled
    most = min(MAX_STRATEGIES, MAX_DIGITS // len(str(np.abs(payoffs).max())))
    while max(len(rows), len(columns)) <= most:
        if (weights := _simplex(payoffs[np.ix_(rows, columns)], is_stopped)) is None:
            break
        row_weights, column_weights = weights
        by_column, by_row = row_weights @ payoffs[rows], payoffs[:, columns] @ column_weights
        lower = Fraction(by_column.min(), row_weights.sum())
        upper = Fraction(by_row.max(), column_weights.sum())
        if lower == upper:  # This is the whole proof: neither player has a better reply.
            row_mix = _mix(row_weights, rows, len(by_row))
            column_mix = _mix(column_weights, columns, len(by_column))
            return Proof(lower / denominator, (row_mix, column_mix))
        rows = sorted({*rows, int(by_row.argmax())})
        columns = sorted({*columns, int(by_column.argmin())})
    return None


def _in_integers(cells: NDArray[Any]) -> tuple[Integers, int] | None:
    """The payoffs over their common denominator, unless that is too long."""
    numbers: list[Any] = [exact_number(cell) for cell in cells.flat]
    denominator, too_long = 1, 10**MAX_DIGITS
    for factor in {number.denominator for number in numbers}:
        if (denominator := math.lcm(denominator, factor)) >= too_long:
            return None
    numerators = [number.numerator * (denominator // number.denominator) for number in numbers]
    return np.array(numerators, object).reshape(cells.shape), denominator


def _mix(weights: Integers, used: Iterable[int], count: int) -> tuple[Fraction, ...]:
    by_strategy, total = dict(zip(used, weights, strict=True)), weights.sum()
    return tuple(Fraction(by_strategy.get(strategy, 0), total) for strategy in range(count))


def _simplex(payoffs: Integers, is_stopped: Callable[[], bool]) -> tuple[Integers, Integers] | None:
    """Weights in proportion to both players' optimal probabilities.

    With the payoffs A made positive, this maximises sum(y) under A y <= 1. The tableau is
    [[A, 1], [-1, 0]] times the last pivot, which keeps it in integers. Variables are numbered by
    strategy, the rows' slacks first.
    """
    height, width = payoffs.shape
    tableau = np.ones((height + 1, width + 1), object)
    tableau[:-1, :-1] = payoffs - payoffs.min() + 1
    tableau[-1] = [-1] * width + [0]
    basic, free = [*range(height)], [*range(height, height + width)]
    divisor, is_stalled = 1, False
    while gaining := [column for column in range(width) if tableau[-1, column] < 0]:
        if is_stopped():
            return None
        # The steepest column is quickest, but only Bland's lowest number is sure not to cycle.
        column = min(gaining, key=lambda at: free[at] if is_stalled else tableau[-1, at])
        ratio, _, row = min(
            (Fraction(tableau[at, -1], tableau[at, column]), basic[at], at)
            for at in range(height)
            if tableau[at, column] > 0
        )
        across, down, pivot = tableau[row], tableau[:, column], tableau[row, column]
        tableau = (tableau * pivot - np.outer(down, across)) // divisor
        tableau[row], tableau[:, column], tableau[row, column] = across, -down, divisor
        basic[row], free[column] = free[column], basic[row]
        divisor, is_stalled = pivot, ratio == 0
    duals, primals = np.zeros((2, height + width), object)
    duals[free], primals[basic] = tableau[-1, :-1], tableau[:-1, -1]
    return duals[:height], primals[height:]
