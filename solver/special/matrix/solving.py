"""``solver.solve_matrix``: a linear program finds an equilibrium, and integers prove it.

Floating point only suggests which strategies matter. The game among those is solved exactly, and
any strategy of the whole game that does better against the answer joins them, until none does.
A game too large for that gets bounds that allow for rounding.
"""

import math
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike, NDArray

from games.base.text import AsJson, InWords
from solver.special.matrix.reading import Labels, Matrix, exact_number, read_matrix
from solver.support.files import PathLike
from solver.support.linear_programs import Floats, optimal_strategies
from solver.support.watch import Watch

_LONGEST_FRACTION_SHOWN = 30


Integers = NDArray[Any]  # Of Python's own integers, which never overflow.

MAX_EXACT_CELLS = 250_000
MAX_STRATEGIES = 64
MAX_DIGITS = 700  # Strategies in use times a payoff's digits: about the length of a determinant.


@dataclass(frozen=True, kw_only=True)
class MatrixSolution(InWords, AsJson):
    """An equilibrium. Values are the row player's, and each pair has the rows first."""

    value: float
    lower: float
    upper: float
    exact: bool
    strategies: tuple[tuple[float, ...], tuple[float, ...]]
    fraction: Fraction | None
    strategy_fractions: tuple[tuple[Fraction, ...], tuple[Fraction, ...]] | None
    labels: tuple[Labels, Labels]

    def _json(self) -> dict[str, Any]:
        """The fields as JSON holds them, with fractions as text."""
        if self.strategy_fractions is None:
            return dict(vars(self))
        mixes = [[*map(str, mix)] for mix in self.strategy_fractions]
        return vars(self) | {"fraction": str(self.fraction), "strategy_fractions": mixes}

    def __str__(self) -> str:
        height, width = map(len, self.labels)
        lines = [f"The {height} by {width} game is worth {_shown(self.fraction or self.value)}"]
        if self.fraction is None:
            lines[0] += f" to the row player: from {self.lower!r} to {self.upper!r}."
        else:
            lines[0] += " to the row player, proved in exact arithmetic."
        mixes = self.strategy_fractions or self.strategies
        for player, labels, mix in zip(("row", "column"), self.labels, mixes, strict=True):
            used = [(label, chance) for label, chance in zip(labels, mix, strict=True) if chance]
            widest = max(len(label) for label, _ in used)
            lines.append(f"The {player} player chooses:")
            lines += [f"  {label:{widest}}  {_shown(chance)}" for label, chance in used]
        return "\n".join(lines)


def _shown(number: Any) -> str:
    decimal = f"{float(number):.10g}"
    is_readable = isinstance(number, Fraction) and len(str(number)) <= _LONGEST_FRACTION_SHOWN
    return f"{number} ({decimal})" if is_readable and str(number) != decimal else decimal


def solve_matrix(matrix: ArrayLike | PathLike, *, progress: bool = True) -> MatrixSolution:
    """Solve the game whose cells the row player wins: an array, or a CSV or ``.nfg`` file.

    >>> solve_matrix([[2, 0], [0, 1]]).fraction
    Fraction(2, 3)
    """
    game, watch = read_matrix(matrix), Watch(progress=progress)
    return watch.run(lambda: _solve(game, watch))


def _solve(game: Matrix, watch: Watch) -> MatrixSolution:
    payoffs = game.cells.astype(np.float64)
    with watch.doing("solving the linear program"):
        rows, columns = optimal_strategies(payoffs, watch)
    with watch.doing("proving the value"):
        used = np.flatnonzero(rows).tolist(), np.flatnonzero(columns).tolist()
        proof = exact_equilibrium(game.cells, *used, lambda: watch.stopped)
    if proof:
        rows, columns = (np.array(mix, np.float64) for mix in proof.strategies)
        lower = upper = float(proof.value)
    else:
        lower, upper = _guarantee(rows, payoffs), -_guarantee(columns, -payoffs.T)
    return MatrixSolution(
        value=(lower + upper) / 2,
        lower=lower,
        upper=upper,
        exact=proof is not None,
        strategies=(tuple(rows.tolist()), tuple(columns.tolist())),
        fraction=proof.value if proof else None,
        strategy_fractions=proof.strategies if proof else None,
        labels=game.labels,
    )


def _guarantee(mix: Floats, payoffs: Floats) -> float:
    """What a mix of rows earns against the best reply, less all that rounding could have added."""
    roundings = np.count_nonzero(mix) + 2
    error = roundings * np.finfo(np.float64).eps * (mix @ np.abs(payoffs))
    return float((mix @ payoffs - error).min())


# In exact arithmetic.


class ExactEquilibrium(NamedTuple):
    value: Fraction
    strategies: tuple[tuple[Fraction, ...], tuple[Fraction, ...]]


def exact_equilibrium(
    cells: NDArray[Any], rows: list[int], columns: list[int], is_stopped: Callable[[], bool]
) -> ExactEquilibrium | None:
    """Start from these rows and columns. ``None`` if the game is beyond the limits, or stopped."""
    if cells.size > MAX_EXACT_CELLS or max(len(rows), len(columns)) > MAX_STRATEGIES:
        return None
    if (scaled := _in_integers(cells)) is None:
        return None
    payoffs, denominator = scaled
    max_used = min(MAX_STRATEGIES, MAX_DIGITS // len(str(np.abs(payoffs).max())))
    while max(len(rows), len(columns)) <= max_used:
        if (weights := _simplex(payoffs[np.ix_(rows, columns)], is_stopped)) is None:
            break
        row_weights, column_weights = weights
        by_column, by_row = row_weights @ payoffs[rows], payoffs[:, columns] @ column_weights
        lower = Fraction(by_column.min(), row_weights.sum())
        upper = Fraction(by_row.max(), column_weights.sum())
        if lower == upper:  # This is the whole proof: neither player has a better reply.
            row_mix = _mix(row_weights, rows, len(by_row))
            column_mix = _mix(column_weights, columns, len(by_column))
            return ExactEquilibrium(lower / denominator, (row_mix, column_mix))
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
