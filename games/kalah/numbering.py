"""The numbering of Kalah's positions in an endgame database.

A layer holds the positions with one total of seeds in play. It is a run of blocks, one for each
share of that total on the mover's side, from none to all. A block is a matrix: the mover's
side's rank picks the row and the other side's rank the column.

With running totals ``p[i] = pit 0 + ... + pit i``, a side's rank among those with as many seeds
is the sum of ``comb(p[i] + i, i + 1)`` over every pit but the last. Sowing within a side lowers
running totals, and so lowers its rank.
"""

from functools import partial
from math import comb

import numpy as np
from numpy.typing import NDArray

from games.base.contract import Endgames, State
from games.kalah.rules import EVERY_BYTE, OTHER, OWN, in_play, pit, seeds
from games.kalah.variants import Variant

_MAX_MARGIN = 127  # An entry is a signed byte.
_MAX_LAYER_BYTES = 1 << 42


def side_count(holes: int, total: int) -> int:
    """How many ways one side can hold ``total`` seeds."""
    return comb(total + holes - 1, holes - 1)


def layer_size(holes: int, level: int) -> int:
    """How many positions have ``level`` seeds in play, the finished ones included."""
    return side_count(2 * holes, level)


def max_level(holes: int) -> int:
    """The most seeds that a database for this board can hold."""
    return max(n for n in range(_MAX_MARGIN + 1) if layer_size(holes, n) <= _MAX_LAYER_BYTES)


def rank_terms(holes: int, most: int) -> NDArray[np.int64]:
    """``[i, p]`` is what a running total of ``p`` at pit ``i`` adds to a side's rank."""
    return np.array([[comb(p + i, i + 1) for p in range(most + 1)] for i in range(holes)], np.int64)


def block_starts(holes: int, most: int) -> NDArray[np.int64]:
    """``[own, other]`` is where the block with those totals starts in its layer."""
    counts = np.array([side_count(holes, total) for total in range(most + 1)])
    starts = np.zeros((most + 1, most + 1), np.int64)
    for level in range(most + 1):
        own = np.arange(level + 1)
        sizes = counts[own] * counts[level - own]
        starts[own, level - own] = np.cumsum(sizes) - sizes
    return starts


def endgames(holes: int, variant: Variant) -> Endgames:
    most = max_level(holes)
    terms, starts = rank_terms(holes, most), block_starts(holes, most)
    counts = np.array([side_count(holes, total) for total in range(most + 1)], np.int64)

    def rank(side: int) -> int:
        running_totals, total = side * EVERY_BYTE, 0
        for index in range(holes - 1):
            total += terms[index, pit(running_totals, index)]
        return total

    def index(state: State) -> int:
        own, other = seeds(state[OWN]), seeds(state[OTHER])
        return int(starts[own, other] + rank(state[OWN]) * counts[other] + rank(state[OTHER]))

    return Endgames(
        family="kalah",
        parameters={"holes": holes, "capture": variant.capture, **variant.departures()},
        max_level=most,
        layer_size=partial(layer_size, holes),
        level=in_play,
        index=index,
    )
