"""Mixed strategies in files: ``a1,...,ak,probability`` on each line."""

import numpy as np
from numpy.typing import ArrayLike, NDArray

from games.base.errors import InputError
from games.base.text import quoted, whole_number
from games.blotto import MAX_UNITS, Plans, checked_size
from solver.special.blotto.columns import find_columns, numbers_in
from solver.support.files import PathLike, writing
from solver.support.tables import Number, Row, Source, read_rows

_TOLERANCE = 0.02  # For probabilities that were rounded.
_FLOAT_TOLERANCE = 1e-12  # Within this, scaling would only disturb the last bits.


def read_mixture(
    path_or_rows: Source, *, units: int | None = None
) -> tuple[Plans, NDArray[np.float64]]:
    """The plans, one a row, and their probabilities, scaled to sum to 1."""
    columns, rows = find_columns(read_rows(path_or_rows))
    if len(columns) < 2:
        raise InputError("found no mixed strategy; each line should be like 3,0,2,0.25")
    if units is not None:
        units = whole_number(units, "units", 0, MAX_UNITS)
    plans, chances = [], []
    for row in rows:
        plan, chance = _entry(row, columns)
        units = sum(plan) if units is None else units
        if sum(plan) != units:
            raise InputError(f"line {row.line}: the plan uses {sum(plan)} units, not {units}")
        plans.append(plan)
        chances.append(chance)
    checked_size(sum(plans[0]), len(plans[0]))
    return np.array(plans, np.int64), _normalised(chances)


def write_mixture(path: PathLike, plans: ArrayLike, probabilities: ArrayLike) -> None:
    """Write a file that ``read_mixture`` reads back to the last bit."""
    rows, chances = np.asarray(plans).tolist(), np.asarray(probabilities, np.float64).tolist()
    lines = [[*(f"field {n}" for n in range(1, len(rows[0]) + 1)), "probability"]]
    lines += [[*plan, chance] for plan, chance in zip(rows, chances, strict=True)]
    text = "".join(",".join(map(str, line)) + "\n" for line in lines)
    with writing(path) as file:
        file.write(text.encode())


def _entry(row: Row, columns: range) -> tuple[list[int], Number]:
    numbers = numbers_in(row, columns)
    if isinstance(numbers, str):
        raise InputError(f"line {row.line}: {numbers}")
    *shares, chance = numbers
    for share, cell in zip(shares, row.cells[columns.start :], strict=False):
        if share.denominator != 1 or share > MAX_UNITS:
            span = f"a whole number from 0 to {MAX_UNITS:,}"
            raise InputError(f"line {row.line}: a field's units must be {span}, not {quoted(cell)}")
    if chance > 100:
        raise InputError(f"line {row.line}: {quoted(row.cells[columns[-1]])} is no probability")
    return [*map(int, shares)], chance


def _normalised(chances: list[Number]) -> NDArray[np.float64]:
    values = np.array([*map(float, chances)])
    total = float(values.sum())
    if abs(total - 1) > _TOLERANCE and abs(total / 100 - 1) > _TOLERANCE:
        raise InputError(f"the probabilities, last on each line, sum to {total:.6g} and not to 1")
    return values if abs(total - 1) <= _FLOAT_TOLERANCE else values / total
