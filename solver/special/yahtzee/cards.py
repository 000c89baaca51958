"""The cards that can follow from one, and sharing the work on them among threads."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from games import yahtzee
from games.yahtzee import BOX_COUNT, HOLDS_FIFTY, OPEN_SHIFT, UPPER_BOXES, UPPER_TOTAL, YAHTZEE
from solver.support.watch import Watch, parallel_map

Cards = NDArray[np.int64]
Worth = Callable[[int, int], float]
"""The value of ending the first turn with this card, having gained these points."""

CARD_LIMIT = 1 << OPEN_SHIFT + BOX_COUNT
_SHARES_A_THREAD = 8


def layers_from(card: int) -> list[Cards]:
    """The cards after no turns, one turn and so on until the card is full, each layer in order."""
    boxes = card >> OPEN_SHIFT
    totals = {left: _totals(card, left) for left in range(UPPER_BOXES + 1) if left & boxes == left}
    layers: list[list[Cards]] = [[] for _ in range(boxes.bit_count() + 1)]
    for left in range(boxes + 1):
        if left & boxes == left:
            filled = boxes ^ left
            cards = totals[left & UPPER_BOXES] + (left << OPEN_SHIFT | card & HOLDS_FIFTY)
            layers[filled.bit_count()].append(cards)
            if filled >> YAHTZEE & 1:
                layers[filled.bit_count()].append(cards + HOLDS_FIFTY)
    return [np.concatenate(layer) for layer in layers]


def _totals(card: int, left: int) -> Cards:
    totals = yahtzee.upper_totals(card >> OPEN_SHIFT & ~left, card & UPPER_TOTAL)
    return np.array(sorted({yahtzee.settled(left, total) for total in totals}), np.int64)


class Crew:
    """Runs a job on slices of a layer, and tells the watch how far it has got."""

    def __init__(self, threads: int, watch: Watch, positions: int) -> None:
        self._threads, self._watch, self._done = threads, watch, 0
        watch.activity, watch.unit = "solving", "positions"
        watch.report = lambda: (self._done, f"{self._done / max(positions, 1):.0%}")

    def share(self, job: Callable[[slice], None], cards: int, positions_each: int = 1) -> None:
        step = -(-cards // (self._threads * _SHARES_A_THREAD))
        parts = [slice(start, min(start + step, cards)) for start in range(0, cards, step)]
        for part, _ in zip(parts, parallel_map(job, parts, self._threads), strict=True):
            self._done += (part.stop - part.start) * positions_each
        if self._watch.stopped:
            raise KeyboardInterrupt
