"""Every move of one side of a Kalah board, tabulated on the side's rank.

What a move does to the *other* side depends only on how far its seeds reach, and on whether the
last one lands alone. Moves that agree in these form a group, which a sweep handles at once.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.kalah.numbering import rank_terms, side_count
from games.kalah.rules import ADD_OTHER, ADD_OWN, EVERY_BYTE, LAST, STORED, tabulate_sowing

# The columns of ``Side.groups``.
BEGIN, END, LEFT, SOWN, GAIN, FACING, AGAIN = range(7)
NO_PIT = -1


class Side(NamedTuple):
    """All the ways for one side to hold ``total`` seeds, and their moves."""

    total: int
    pits: NDArray[np.int64]
    """Each arrangement as a word, by rank."""
    moves: NDArray[np.uint32]
    """The side's rank before and after each move that stores a seed, group by group."""
    groups: NDArray[np.int64]
    """A group's range of ``moves``, the seeds it leaves, the word it sows on the other side,
    the seeds it stores, the pit it may capture, and whether the mover goes again."""
    quiet: NDArray[np.uint32]
    """The ranks before and after each move that stores nothing, by rank before."""
    quiet_needs: NDArray[np.int8]
    """The other side's pit that must be empty for such a move to be quiet, or ``holes``."""
    quiet_by_need: NDArray[np.uint32]
    """``quiet`` again, sorted by need."""
    need_starts: NDArray[np.int64]


def tabulate(holes: int, capture: str, total: int) -> Side:
    pits, sowings = arrangements(holes, total), tabulate_sowing(holes)
    counts = _bytes(pits)[:, :holes]
    before, start = np.nonzero(counts)
    count = counts[before, start]
    reach = start + count
    after, last = pits[before] + sowings[start, count, ADD_OWN], sowings[0, reach, LAST]
    landing = 8 * np.minimum(last, holes - 1)
    may_capture = (last < holes) & (after >> landing & 255 == 1) & (capture != "none")

    is_quiet = (reach < holes) & ~(may_capture & (capture == "empty"))
    quiet = _pairs(before[is_quiet], _ranks(holes, total, after[is_quiet]))
    needs = np.where(may_capture, holes - 1 - last, holes)[is_quiet].astype(np.int8)
    by_need, need_starts = _sorted(quiet, needs, holes + 1)

    stores = (reach >= holes) | may_capture
    after -= may_capture.astype(np.int64) << landing
    kinds = (2 * reach + may_capture)[stores].astype(np.int16)
    moves = _pairs(before[stores], _ranks(holes, total, after[stores]))
    moves, starts = _sorted(moves, kinds, 2 * (holes + total))

    groups = []
    for kind in np.flatnonzero(np.diff(starts)):
        sowing, captures = sowings[0, kind // 2], kind % 2
        gain = sowing[STORED] + captures
        left = total - gain - _bytes(sowing[ADD_OTHER : ADD_OTHER + 1]).sum(dtype=np.int64)
        facing = holes - 1 - sowing[LAST] if captures else NO_PIT
        again = sowing[LAST] == holes
        groups.append((*starts[kind : kind + 2], left, sowing[ADD_OTHER], gain, facing, again))
    return Side(total, pits, moves, np.array(groups, np.int64), quiet, needs, by_need, need_starts)


def arrangements(holes: int, total: int) -> NDArray[np.int64]:
    """In rank order. The last pit empties first, so each list starts with the one before it."""
    running = np.zeros(1, np.int64)  # The running totals of the pits so far, a byte each.
    for index in range(holes - 1):
        sizes = [side_count(index + 1, seeds) for seeds in range(total + 1)]
        running = np.concatenate([running[:n] | s << 8 * index for s, n in enumerate(sizes)])
    running = running | total << 8 * (holes - 1)
    return running - ((running & (1 << 8 * (holes - 1)) - 1) << 8)


def _ranks(holes: int, max_total: int, sides: NDArray[np.int64]) -> NDArray[np.int64]:
    terms, running = rank_terms(holes, max_total), _bytes(sides * EVERY_BYTE)
    ranks = np.zeros(len(sides), np.int64)
    for index in range(holes - 1):
        ranks += terms[index].take(running[:, index])
    return ranks


def _bytes(words: NDArray[np.int64]) -> NDArray[np.uint8]:
    return words.astype("<i8", copy=False).view(np.uint8).reshape(-1, 8)


def _pairs(before: NDArray[np.int64], after: NDArray[np.int64]) -> NDArray[np.uint32]:
    return np.stack([before, after], axis=1, dtype=np.uint32, casting="unsafe")


def _sorted(
    rows: NDArray[np.uint32], kinds: NDArray[np.integer], kind_count: int
) -> tuple[NDArray[np.uint32], NDArray[np.int64]]:
    """The rows by kind, and where each kind starts."""
    starts = np.concatenate([[0], np.cumsum(np.bincount(kinds, minlength=kind_count))])
    return rows.take(np.argsort(kinds, kind="stable"), axis=0), starts
