"""Blotto written out in full: every plan, and what each pair of plans pays."""

from collections.abc import Iterable

import numpy as np
from numpy.typing import NDArray

from games import blotto
from games.base.text import big_number
from solver.special.blotto.contest import checked_contest
from solver.support.memory import require_memory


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
    ``lottery`` pays the expected margin if ``a`` beats ``b`` with chance a^2 / (a^2 + b^2).
    """
    contest = checked_contest(units, opponent_units, weights, objective)
    budgets = contest.units, contest.opponent_units
    height, width = (blotto.count(budget, contest.fields) for budget in budgets)
    require_memory(8 * height * width, f"a matrix of {big_number(height)} by {big_number(width)}")
    return contest.payoffs(*(strategies(budget, contest.fields) for budget in budgets))
