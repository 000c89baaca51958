"""The scale of the kernels' integer values.

::

    0 .. MOST_SCORE         a score, in the game's own unit
    0 .. CERTAIN - 1        in a depth-limited search: a heuristic's guess, times CERTAIN
    above CERTAIN .. WIN    a win, in WIN - value plies
    INFINITY                better than anything

Negative values mirror these.
"""

from games.bits import word
from games.game import MOST_PLIES, WIN

CERTAIN = 498_960  # Has many divisors, so that simple fractions are exact.
SLOWEST_WIN = WIN - MOST_PLIES
INFINITY = (1 << 19) - 1

# Two depths that mean "to the end of the game". A proof's wins carry their distance and a
# textbook kernel's do not, so the table must keep them apart.
TO_THE_END = 254
PROOF = 255
MOST_DEPTH = 250

SPREAD = word(0x9E3779B97F4A7C15)  # Multiplying by this scatters small numbers over a word.


def sign(value: int) -> int:
    return int(value > 0) - int(value < 0)


def delayed(value: int, plies: int) -> int:
    """The value of the same result, coming ``plies`` later."""
    return value - plies * sign(value) if CERTAIN < abs(value) < INFINITY else value


def as_fraction(value: int) -> float:
    """A depth-limited search's value, from -1 to 1."""
    return max(-1.0, min(value / CERTAIN, 1.0))


def one_less(depth: int) -> int:
    """The depth left for a node's children."""
    return depth if depth == TO_THE_END else depth - 1
