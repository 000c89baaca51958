"""``solver.solve_matrix``."""

import os
from dataclasses import dataclass
from fractions import Fraction
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from games.base.text import AsJson, InWords
from solver.special.matrix.gambit import is_gambit, read_gambit
from solver.special.matrix.linear import Floats, optimal_strategies
from solver.special.matrix.matrix import Labels, Matrix, from_array
from solver.special.matrix.matrix_csv import read_csv
from solver.special.matrix.rational import prove
from solver.support.files import PathLike, read_text
from solver.support.watch import Watch

_LONGEST_FRACTION_SHOWN = 30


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
    if isinstance(matrix, str | os.PathLike):
        text = read_text(matrix)
        game = read_gambit(text) if is_gambit(text) else read_csv(text)
    else:
        game = from_array(matrix)
    watch = Watch(progress=progress)
    return watch.run(lambda: _solve(game, watch))


def _solve(game: Matrix, watch: Watch) -> MatrixSolution:
    payoffs = game.cells.astype(np.float64)
    with watch.doing("solving the linear program"):
        rows, columns = optimal_strategies(payoffs, watch)
    with watch.doing("proving the value"):
        used = np.flatnonzero(rows).tolist(), np.flatnonzero(columns).tolist()
        proof = prove(game.cells, *used, lambda: watch.stopped)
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
