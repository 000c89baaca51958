"""The scale of the kernels' integer values.

::

    0 .. SCORE_LIMIT        a score, in the game's own unit; or where only winning counts:
    0 .. CERTAIN - 1        in a depth-limited search: a heuristic's value, times CERTAIN
    above CERTAIN .. WIN    a win, in WIN - value plies from the root (mate-distance scoring)
    INFINITY                better than anything

Negative values mirror these.
"""

import math
from typing import Annotated

from games.base.bits import word
from games.base.contract import PLIES_LIMIT, WIN
from solver.core import rules

CERTAIN = 498_960  # Has many divisors, so that simple fractions are exact.
SLOWEST_WIN = WIN - PLIES_LIMIT
INFINITY = (1 << 30) - 1

# Two depths that mean "to the end of the game". A proof's wins carry their distance and a
# textbook kernel's do not, so the table must keep them apart.
TO_THE_END = 254
PROOF = 255
USERS_PROOF = 253  # PROOF as a user's kernel stores it, so that ``solve`` never trusts the entry.
MAX_DEPTH = 250

FirstPlayerValue = Annotated[int, "for the first player"]
"""The return annotation of a kernel whose values are not for the player to move."""

SPREAD = word(0x9E3779B97F4A7C15)  # Fibonacci hashing: a product scatters small numbers.


def sign(value: float) -> int:
    return int(value > 0) - int(value < 0)


def add_distance(value: int, plies: int) -> int:
    """The value of the same win or loss, coming ``plies`` later. A score is no such value."""
    return value - plies * sign(value) if CERTAIN < abs(value) < INFINITY else value


def as_fraction(value: int) -> float:
    """A depth-limited search's value, from -1 to 1."""
    return max(-1.0, min(value / CERTAIN, 1.0))


def from_fraction(fraction: float) -> int:
    """An estimate from -1 to 1 on this scale, where it never reaches a win or a loss."""
    return round(max(1.0 - CERTAIN, min(CERTAIN * fraction, CERTAIN - 1.0)))


def window_in_units(alpha: float, beta: float, unit: int) -> tuple[int, int]:
    """The narrowest window of whole values that holds this one, where 1 is worth ``unit``."""
    low, high = max(-INFINITY, min(alpha * unit, INFINITY - 1)), beta * unit
    return math.floor(low), math.ceil(max(1 - INFINITY, min(high, INFINITY)))


def rounded_mean(weighted_sum: int, total_weight: int) -> int:
    """The nearest whole value. A half is rounded up."""
    return (weighted_sum + total_weight // 2) // total_weight


def least_sum(mean: int, total_weight: int) -> int:
    """The least weighted sum whose ``rounded_mean`` is ``mean``."""
    near = max(-2 * CERTAIN, min(mean, 2 * CERTAIN))  # As good as infinite, with no overflow.
    return near * total_weight - total_weight // 2


def quickest_beta(lower: int, upper: int) -> int:
    """The null window that asks for the quickest win, or loss, that is still possible."""
    return upper if upper > -lower else lower + 1


def next_beta(lower: int, upper: int, guess: int, windows: int) -> int:
    """Where to set the next null window: above ``lower``, and at most ``upper``.

    For a margin it is at ``guess``, the last result, as in MTD(f). In a win/loss game it first
    asks who wins, and then how soon. ``windows`` is how many have been tried.
    """
    if rules.IS_WIN_LOSS and rules.REPETITION_DRAWS:
        # Play can go round and round. Asking for the quickest win or loss that is still possible
        # keeps every search shallow.
        guess = quickest_beta(lower, upper)
    elif rules.IS_WIN_LOSS:
        # Bisect the distance. But without the game's bounds, refuting too quick a win costs far
        # more than proving a slow one. Then stay within a stride of the slow end, and double that
        # every six windows.
        slowest = max(SLOWEST_WIN, WIN - rules.MAX_PLIES - 1)
        stride = INFINITY if rules.HAS_BOUNDS else 1 << min(windows // 6, 16)
        if lower > 0:  # The mover wins.
            guess = min((max(lower, slowest) + upper + 1) // 2, lower + stride)
        elif upper < 0:  # The mover loses.
            guess = max((lower + min(upper, -slowest) + 1) // 2, upper + 1 - stride)
        else:  # Is it a win? If not, the next window is clamped to 0, and asks if it is a draw.
            guess = 1
    return max(lower + 1, min(guess, upper))
