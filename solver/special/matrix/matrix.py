"""A constant-sum game's payoffs, kept as exactly as they were given."""

import re
from dataclasses import dataclass
from decimal import Decimal
from fractions import Fraction
from numbers import Rational
from typing import Any

import numpy as np
from numpy.typing import NDArray

from games.base.errors import InputError, LimitError
from games.base.text import big_number, quoted
from solver.support.memory import require_memory

Exact = int | Fraction
Labels = tuple[str, ...]

MAX_CELLS = 10_000_000
MAX_PAYOFF = 10**300
PAYOFF_RULE = "a number such as -2, 0.5 or 1/3, between -1e300 and 1e300"
_BYTES_A_CELL = 200  # HiGHS keeps several copies.
_INTEGER = re.compile(r"[+-]?[0-9]{1,300}")
_RATIONAL = re.compile(r"[+-]?([0-9]+/0*[1-9][0-9]*|([0-9]+\.?[0-9]*|\.[0-9]+)([eE][+-]?\d{1,3})?)")
_LONGEST_NUMBER = 400


@dataclass(frozen=True, eq=False)
class Matrix:
    """What the row player wins, as NumPy's numbers or as objects that are ``Exact``."""

    cells: NDArray[Any]
    row_labels: Labels = ()
    column_labels: Labels = ()

    @property
    def labels(self) -> tuple[Labels, Labels]:
        """Each player's strategies by name, or else by number."""
        height, width = self.cells.shape
        return _named(self.row_labels, height), _named(self.column_labels, width)


def _named(labels: Labels, count: int) -> Labels:
    given = labels or ("",) * count
    return tuple(" ".join(label.split()) or str(n) for n, label in enumerate(given, start=1))


def require_room(height: int, width: int) -> None:
    what = f"a matrix of {big_number(height)} by {big_number(width)}"
    if height * width > MAX_CELLS:
        raise LimitError(f"{what} is over the limit of {MAX_CELLS:,} payoffs")
    require_memory(_BYTES_A_CELL * height * width, what)


def exact_number(given: object) -> Exact | None:
    """A payoff, or ``None`` if it is not one. A float means the decimal that it prints as.

    >>> exact_number(0.1), exact_number("-2/6"), exact_number("nan")
    (Fraction(1, 10), Fraction(-1, 3), None)
    """
    if isinstance(given, str | float | np.floating | Decimal):
        text = str(given).strip()
        if _INTEGER.fullmatch(text):
            return int(text)
        if len(text) > _LONGEST_NUMBER or not _RATIONAL.fullmatch(text):
            return None
        number: Exact = Fraction(text)
    elif isinstance(given, int | np.integer | np.bool_):
        number = int(given)
    elif isinstance(given, Rational):
        number = Fraction(given)
    else:
        return None
    return number if abs(number.numerator) <= MAX_PAYOFF * number.denominator else None


def from_array(given: Any) -> Matrix:
    """Check an array, or a list of rows."""
    try:
        # NumPy would round a list that mixes floats with large integers.
        cells = np.asarray(given, object if isinstance(given, list | tuple) else None)
    except (TypeError, ValueError):
        cells = np.empty(0)
    if cells.ndim != 2 or not cells.size or np.ma.is_masked(given):
        raise InputError("a matrix is a file's path, or rows of numbers that are all of one length")
    require_room(*cells.shape)
    if cells.dtype.kind in "iub":
        return Matrix(cells)
    if cells.dtype.kind == "f":
        checked, is_bad = cells, ~(np.abs(cells) <= np.float64(MAX_PAYOFF))
    else:
        checked = np.frompyfunc(exact_number, 1, 1)(cells)
        is_bad = np.equal(checked, np.array(None))
    if is_bad.any():
        row, column = np.unravel_index(is_bad.argmax(), cells.shape)
        shown = quoted(cells[row, column])
        raise InputError(f"row {row + 1}, column {column + 1}: {shown} is not {PAYOFF_RULE}")
    return Matrix(checked)
