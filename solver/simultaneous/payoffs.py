"""Blotto written out in full: every plan, and what each pair of plans pays."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from games import blotto
from games.errors import InputError
from games.text import big_number, quoted
from solver.memory import require_memory

OBJECTIVES = ("score", "win")
_MOST_WEIGHT = 1e9


def strategies(units: int, fields: int) -> blotto.Plans:
    """Every plan in order, one a row."""
    count = blotto.count(units, fields)
    require_memory(8 * count * int(fields), f"a list of {big_number(count)} plans")
    plans, row = np.empty((count, int(fields)), np.int64), 0
    for chunk in blotto.chunks(units, fields):
        plans[row : row + len(chunk)] = chunk
        row += len(chunk)
    return plans


def payoff_matrix(
    units: int,
    weights: Iterable[float],
    *,
    opponent_units: int | None = None,
    objective: str = "score",
) -> NDArray[np.float64]:
    """What the row's plan wins against the column's.

    A field goes to whoever sends more. ``score`` pays the margin in weight, and ``win`` its sign.
    """
    values = checked_weights(weights)
    if objective not in OBJECTIVES:
        raise InputError(
            f"objective must be one of {', '.join(OBJECTIVES)}, not {quoted(objective)}"
        )
    budgets = units, units if opponent_units is None else opponent_units
    height, width = (blotto.count(budget, len(values)) for budget in budgets)
    require_memory(8 * height * width, f"a matrix of {big_number(height)} by {big_number(width)}")
    rows, columns = (strategies(budget, len(values)) for budget in budgets)
    matrix = np.empty((height, width))
    for row, plan in enumerate(rows):
        matrix[row] = np.sign(plan - columns) @ values
    return np.sign(matrix, out=matrix) if objective == "win" else matrix


def checked_weights(weights: Iterable[float]) -> NDArray[np.float64]:
    try:
        values = np.array([*weights], np.float64)
    except (TypeError, ValueError, OverflowError):
        values = np.empty(0)
    if values.ndim != 1 or not len(values) or not np.all((values >= 0) & (values <= _MOST_WEIGHT)):
        raise InputError(f"weights must be a list of numbers from 0 to {_MOST_WEIGHT:,.0f}")
    return values
