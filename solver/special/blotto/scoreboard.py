"""One plan's margins against a whole crowd of plans, kept up to date as the plan changes.

Shares and weights become small integers that compare exactly as the originals do. A change to
one field is then one pass of vector instructions over the crowd.
"""

import math
from collections.abc import Iterable
from fractions import Fraction
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.base.errors import InputError
from solver.special.blotto.contest import checked_weights

Integers = NDArray[np.signedinteger[Any]]

_NARROW, _WIDE = 1 << 14, 1 << 61  # Twice as much still fits in 16 and in 64 bits.
_SIMPLE_DENOMINATOR = 10**6


class Scoreboard(NamedTuple):
    crowd: Integers  # [field, opponent]
    weights: Integers  # [field]
    shares: Integers  # [field]: the plan being scored.
    margins: Integers  # [opponent]: the weight that it wins, less the weight that it loses.


class Best(NamedTuple):
    """The best plan that a search has met."""

    plan: Integers
    half_points: Integers  # One number.


def whole_weights(weights: Iterable[float] | None, fields: int) -> list[int]:
    """Integers in the same proportions, so that 0.1 and 0.2 together tie with 0.3."""
    if weights is None:
        return [*range(1, fields + 1)]
    exact = [*map(_as_typed, checked_weights(weights).tolist())]
    if len(exact) != fields:
        raise InputError(f"the plans have {fields} fields, but there are {len(exact)} weights")
    scale = Fraction(math.lcm(*(weight.denominator for weight in exact)))
    if sum(exact) * scale > _WIDE:
        scale = Fraction(_WIDE, sum(exact))
    whole = [round(weight * scale) for weight in exact]
    common = math.gcd(*whole) or 1
    return [weight // common for weight in whole]


def _as_typed(weight: float) -> Fraction:
    simple = Fraction(weight).limit_denominator(_SIMPLE_DENOMINATOR)
    return simple if float(simple) == weight else Fraction(repr(weight))


def new_scoreboard(crowd: Integers, weights: list[int], most_share: int) -> Scoreboard:
    """A board whose plan is below every share, and so loses every field."""
    fields, opponents = crowd.shape
    kind = np.int16 if max(sum(weights), most_share, opponents) < _NARROW else np.int64
    return Scoreboard(
        np.ascontiguousarray(crowd, kind),
        np.array(weights, kind),
        np.full(fields, -1, kind),
        np.full(opponents, -sum(weights), kind),
    )


def set_share(board: Scoreboard, field: int, share: int) -> None:
    """Change one field of the plan, and every margin with it."""
    # Each cast keeps the arithmetic in narrow lanes, where Numba would widen it to 64 bits.
    narrow = board.margins.dtype.type
    old, new, weight = board.shares[field], narrow(share), board.weights[field]
    if new == old:
        return
    board.shares[field] = new
    low, high, step = min(old, new), max(old, new), narrow(weight if new > old else -weight)
    crowd, margins, zero = board.crowd, board.margins, narrow(0)
    for opponent in range(len(margins)):
        theirs = crowd[field, opponent]
        # Passing a share is two steps: from a loss to a tie, and from the tie to a win.
        reached = step if (low < theirs) & (theirs <= high) else zero
        passed = step if (low <= theirs) & (theirs < high) else zero
        margins[opponent] = narrow(margins[opponent] + narrow(reached + passed))


def count_above(board: Scoreboard, margin: int) -> int:
    """How many opponents the plan leads by more than ``margin``."""
    narrow = board.margins.dtype.type
    margins, least, count = board.margins, narrow(margin), narrow(0)
    for opponent in range(len(margins)):
        count = narrow(count + narrow(margins[opponent] > least))
    return int(count)


def score(board: Scoreboard, plan: Integers) -> int:
    """Two for each win and one for each tie, against a crowd that is counted in half units."""
    for field in range(len(plan)):
        set_share(board, field, 2 * plan[field])
    return count_above(board, 0) + count_above(board, -1)


def offer(best: Best, plan: Integers, half_points: int) -> None:
    """Keep the plan if it is the best yet."""
    if half_points > best.half_points[0]:
        best.half_points[0] = half_points
        for field in range(len(plan)):
            best.plan[field] = plan[field]
