"""A game of Blotto as one player sees it: its plans, and what they pay against each other."""

from collections.abc import Iterable
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from games import blotto
from games.base.errors import InputError
from games.base.text import big_number, quoted
from solver.support.memory import require_memory

Floats = NDArray[np.float64]

OBJECTIVES = ("score", "win", "lottery")
_MAX_WEIGHT = 1e9
# A margin below this share of the total weight is a tie, so that 0.1 + 0.2 ties with 0.3.
_ROUNDING = 1e-13


class Mixture(NamedTuple):
    """A mixed strategy."""

    plans: blotto.Plans
    probabilities: Floats


class Contest(NamedTuple):
    units: int
    opponent_units: int
    weights: Floats
    objective: str

    @property
    def fields(self) -> int:
        return len(self.weights)

    @property
    def tie(self) -> float:
        """A margin this small is rounding error, and counts as a tie."""
        return _ROUNDING * float(self.weights.sum())

    @property
    def stakes(self) -> float:
        """The most that a player can win."""
        return 1.0 if self.objective == "win" else float(self.weights.sum())

    def swapped(self) -> "Contest":
        """The same game for the opponent."""
        return self._replace(units=self.opponent_units, opponent_units=self.units)

    def duel(self, own: NDArray[np.int64], other: NDArray[np.int64]) -> Floats:
        """The expected margin on a field of weight 1."""
        if self.objective == "lottery":
            return np.asarray((own**2 - other**2) / np.maximum(1, own**2 + other**2), np.float64)
        return np.asarray(np.sign(own - other), np.float64)

    def payoffs(self, plans: blotto.Plans, rivals: blotto.Plans) -> Floats:
        """What each plan, a row, wins against each rival, a column."""
        matrix = np.empty((len(plans), len(rivals)))
        for row, plan in enumerate(plans):
            margins = self.duel(plan, rivals) @ self.weights
            signs = np.sign(margins) * (abs(margins) > self.tie)
            matrix[row] = signs if self.objective == "win" else margins
        return matrix


def checked_contest(
    units: int,
    opponent_units: int | None,
    weights: Iterable[float],
    objective: str,
    fields: int | None = None,
) -> Contest:
    values = checked_weights(weights)
    if fields not in (None, len(values)):
        raise InputError(f"the plans have {fields} fields, but there are {len(values)} weights")
    if objective not in OBJECTIVES:
        known = ", ".join(OBJECTIVES)
        raise InputError(f"objective must be one of {known}, not {quoted(objective)}")
    units, _ = blotto.checked_size(units, len(values))
    other, _ = blotto.checked_size(units if opponent_units is None else opponent_units, len(values))
    return Contest(units, other, values, objective)


def checked_weights(weights: Iterable[float]) -> Floats:
    try:
        values = np.array([] if isinstance(weights, str) else [*weights], np.float64)
    except (TypeError, ValueError, OverflowError):
        values = np.empty(0)
    if values.ndim != 1 or not len(values) or not np.all((values >= 0) & (values <= _MAX_WEIGHT)):
        raise InputError(f"weights must be a list of numbers from 0 to {_MAX_WEIGHT:,.0f}")
    return values


def mixture_of(plans: blotto.Plans, masses: Floats) -> Mixture:
    """Merge equal plans, drop those with no mass, and put the likeliest first."""
    distinct, which = np.unique(plans, axis=0, return_inverse=True)
    totals = np.bincount(which.ravel(), np.maximum(masses, 0), len(distinct))
    order = np.argsort(-totals, kind="stable")[: np.count_nonzero(totals > 1e-14)]
    return Mixture(distinct[order], totals[order] / totals[order].sum())


def apportion(shares: Floats, units: int) -> blotto.Plans:
    """For each row, a plan that is as nearly in proportion as rounding its running total allows."""
    running = np.cumsum(shares, axis=1)
    return np.asarray(np.diff(np.rint(units * running / running[:, -1:]), prepend=0), np.int64)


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
