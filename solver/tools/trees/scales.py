"""Between the kernels' integers and the numbers that a picture shows."""

import math
from bisect import bisect_left
from numbers import Integral, Real

from games.base.contract import SCORE_LIMIT, WIN
from games.base.errors import InputError
from games.base.text import quoted
from games.tree import Branch
from solver.core.values import CERTAIN, INFINITY, as_fraction

_MAX_LEAF = 1e300


class Scale:
    """A depth-limited search's: guesses between -1 and 1, and beyond them wins by their ply."""

    def number(self, value: int) -> float:
        return math.copysign(math.inf, value) if abs(value) >= INFINITY else as_fraction(value)

    def label(self, value: int) -> str:
        if CERTAIN < abs(value) < INFINITY:
            return f"{'win' if value > 0 else 'loss'} at {WIN - abs(value)}"
        return written(round(self.number(value), 3))

    def window(self, alpha: int, beta: int, found: set[int]) -> str:
        """The ends of a test are too close to tell apart, so name the one that was ``found``."""
        low, high = self.label(alpha), self.label(beta)
        if beta - alpha == 1 and low == high:
            low, high = (low, f"{low}+ε") if alpha in found else (f"{high}-ε", high)
        return f"({low}, {high})"


class LeafScale(Scale):
    """A nested list's own numbers.

    Kernels take only small integers. A search only compares leaves, so others go by their rank.
    """

    def __init__(self, outline: list[Branch]) -> None:
        self.outline = outline
        self._leaves = sorted({_checked_leaf(node.leaf) for node in outline if not node.children})
        self._is_ranked = any(leaf % 1 or abs(leaf) > SCORE_LIMIT for leaf in self._leaves)
        self._zero = bisect_left(self._leaves, 0)

    def score(self, leaf: object) -> int:
        number = _checked_leaf(leaf)
        return bisect_left(self._leaves, number) - self._zero if self._is_ranked else int(number)

    def number(self, value: int) -> float:
        rank = value + self._zero
        if self._is_ranked:
            is_leaf = 0 <= rank < len(self._leaves)
            return self._leaves[rank] if is_leaf else math.copysign(math.inf, rank)
        return value if abs(value) <= SCORE_LIMIT + 1 else math.copysign(math.inf, value)

    def label(self, value: int) -> str:
        return written(self.number(value))


def _checked_leaf(leaf: object) -> float:
    if isinstance(leaf, Real) and not isinstance(leaf, bool):
        number = int(leaf) if isinstance(leaf, Integral) else leaf
        if -_MAX_LEAF < number < _MAX_LEAF:  # type: ignore[operator]
            return number if isinstance(number, int) else float(number)
    kind = "the text " if isinstance(leaf, str) else ""
    raise InputError(f"a leaf must be a number between -1e300 and 1e300, not {kind}{quoted(leaf)}")


def written(number: float) -> str:
    return f"{number + 0.0:.15g}".replace("inf", "∞")  # Adding zero turns -0.0 into 0.0.
