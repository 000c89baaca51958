"""From an entry of a Kalah database back to its position: the numbering, reversed."""

from collections.abc import Callable

import numpy as np

from games.base.contract import Endgames, State
from games.kalah.numbering import block_starts, rank_terms, side_count
from games.kalah.rules import OTHER, OWN

Unrank = Callable[[int, int, State], None]
"""Given a level and an index in its layer, make a state into that position."""


def make_unrank(endgames: Endgames) -> Unrank:
    holes, most = int(endgames.parameters["holes"]), endgames.max_level
    terms, starts = rank_terms(holes, most), block_starts(holes, most)
    counts = np.array([side_count(holes, total) for total in range(most + 1)], np.int64)

    def side(total: int, rank: int) -> int:
        """From the last pit down, each running total is the largest that the rank allows."""
        pits = 0
        for index in range(holes - 2, -1, -1):
            running_total = total
            while terms[index, running_total] > rank:
                running_total -= 1
            pits = pits << 8 | total - running_total
            total, rank = running_total, rank - terms[index, running_total]
        return pits << 8 | total

    def unrank(level: int, index: int, state: State) -> None:
        own = level
        while starts[own, level - own] > index:
            own -= 1
        row, column = divmod(index - starts[own, level - own], counts[level - own])
        state[OWN], state[OTHER] = side(own, row), side(level - own, column)

    return unrank
