"""The compiled sweep that values two mirror blocks of a Kalah layer, 64 positions at a time.

``games.kalah.numbering`` describes the blocks. A position's value is the best of its moves:

1. A move that stores a seed leads to a finished layer, so these can be tried in any order.
   After the turn passes, the mover's rank picks a *column* of the child's block. So for a strip
   of 64 of our columns, the children's rows are transposed into a scratch strip, and then each
   move is a single vector subtraction and maximum.
2. A quiet move leads to the mirror block, where the sides are swapped, and lowers the mover's
   rank. One pass in rank order settles both blocks.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.kalah.rules import EVERY_BYTE, pit, seeds
from solver.db.kalah.moves import AGAIN, BEGIN, END, FACING, GAIN, LEFT, NO_PIT, SOWN, Side
from solver.db.kalah.transpose import LANES, TILE, transpose_tile
from solver.jit.intrinsics import load_byte, load_word, prefetch
from solver.jit.snapshot import out_of_line

Bytes = NDArray[np.int8]
WORST, BEST = -128, 127
_LOOK_AHEAD = 192  # Bytes. Sixty-four streams are more than the processor follows unaided.


class Board(NamedTuple):
    """The rules, and where the blocks are."""

    holes: int
    captures_empty: bool
    terms: NDArray[np.int64]
    counts: NDArray[np.int64]
    """How many arrangements a side has, by its total."""
    blocks: NDArray[np.int64]
    """The address of each block, by the mover's total and the other's."""
    stop: int
    """The address of a word that is set to abandon the sweep."""


class Scratch(NamedTuple):
    best: Bytes
    """A strip: a row for each of the mover's ranks, and ``LANES`` columns."""
    children: Bytes
    """Another."""
    sources: NDArray[np.int64]
    """For each lane, the address that its children are read from."""
    gains: Bytes
    caps: Bytes
    """For each lane, ``WORST`` if the move is not of this group there, or else ``BEST``."""
    turned: Bytes
    """The mirror block, transposed."""
    allowed: Bytes
    """``[need, column]``: caps for quiet moves."""


def sweep_pair(
    board: Board, own: Side, other: Side, block: Bytes, mirror: Bytes, scratch: Scratch
) -> None:
    """Fill the block where ``own`` moves and its mirror, which may be the same block."""
    _try_storing_moves(board, own, other, block, scratch)
    if own.total != other.total:
        _try_storing_moves(board, other, own, mirror, scratch)
    _transpose(board, mirror, scratch.turned, scratch)
    _settle_quiet_moves(board, own, other, block, scratch)
    if own.total != other.total:
        _transpose(board, scratch.turned, mirror, scratch)


@out_of_line
def _try_storing_moves(
    board: Board, own: Side, other: Side, block: Bytes, scratch: Scratch
) -> None:
    best, children, gains, caps = scratch.best, scratch.children, scratch.gains, scratch.caps
    for first in range(0, len(other.pits), LANES):
        if load_word(board.stop):
            return
        for row in range(len(own.pits)):
            for lane in range(LANES):
                best[row, lane] = WORST
        for group in own.groups:
            _fetch_children(board, group, other.pits[first : first + LANES], scratch)
            for before, after in own.moves[group[BEGIN] : group[END]]:
                for lane in range(LANES):
                    value = min(np.int8(gains[lane] - children[after, lane]), caps[lane])
                    best[before, lane] = max(best[before, lane], value)
        _copy_strip(best, block, first)


def _fetch_children(
    board: Board, group: NDArray[np.int64], others: NDArray[np.int64], scratch: Scratch
) -> None:
    """Fill ``children[rank after the move, lane]`` with the child's value for the opponent."""
    left, sources, width = group[LEFT], scratch.sources, 0
    for lane in range(LANES):
        other = others[min(lane, len(others) - 1)] + group[SOWN]
        taken, cap = 0, BEST
        if group[FACING] != NO_PIT:
            taken = pit(other, group[FACING])
            other -= taken << 8 * group[FACING]
            cap = BEST if taken or board.captures_empty else WORST
        scratch.gains[lane], scratch.caps[lane] = group[GAIN] + taken, cap
        total, rank = seeds(other), _rank(board, other)
        if group[AGAIN]:
            sources[lane], width = board.blocks[left, total] + rank, board.counts[total]
        else:
            sources[lane] = board.blocks[total, left] + rank * board.counts[left]

    if not group[AGAIN]:
        _gather_rows(scratch.children, sources, board.counts[left])
    elif group[SOWN] == 0 and len(others) == LANES:  # The columns are side by side already.
        for row in range(board.counts[left]):
            source = sources[0] + row * width
            prefetch(source + TILE * width + LANES - 1)
            for lane in range(LANES):
                scratch.children[row, lane] = -load_byte(source + lane)
    else:
        for row in range(board.counts[left]):
            for lane in range(len(others)):
                scratch.children[row, lane] = -load_byte(sources[lane] + row * width)


def _settle_quiet_moves(
    board: Board, own: Side, other: Side, block: Bytes, scratch: Scratch
) -> None:
    turned, allowed, columns = scratch.turned, scratch.allowed, len(other.pits)
    for need in range(board.holes + 1):
        for column in range(columns):
            is_met = need == board.holes or pit(other.pits[column], need) == 0
            allowed[need, column] = BEST if is_met else WORST

    move = 0
    for row in range(len(own.pits)):
        if load_word(board.stop):
            return
        # Our quiet moves lead to earlier rows of the mirror, and theirs to this row of ours.
        ours, theirs = block[row], turned[row]
        while move < len(own.quiet) and own.quiet[move, 0] == row:
            child, caps = turned[own.quiet[move, 1]], allowed[own.quiet_needs[move]]
            for column in range(columns):
                ours[column] = max(ours[column], min(np.int8(-child[column]), caps[column]))
            move += 1
        for need in range(board.holes + 1):
            if need == board.holes or pit(own.pits[row], need) == 0:
                begin, end = other.need_starts[need], other.need_starts[need + 1]
                for before, after in other.quiet_by_need[begin:end]:
                    theirs[before] = max(theirs[before], np.int8(-ours[after]))


def _rank(board: Board, side: int) -> int:
    running_totals, rank = side * EVERY_BYTE, 0
    for index in range(board.holes - 1):
        rank += board.terms[index, pit(running_totals, index)]
    return rank


@out_of_line
def _transpose(board: Board, source: Bytes, target: Bytes, scratch: Scratch) -> None:
    rows, columns = source.shape
    for first in range(0, rows, LANES):
        if load_word(board.stop):
            return
        for lane in range(LANES):
            scratch.sources[lane] = source[min(first + lane, rows - 1)].ctypes.data
        _gather_rows(scratch.children, scratch.sources, columns)
        _copy_strip(scratch.children, target, first)


@out_of_line
def _gather_rows(strip: Bytes, sources: NDArray[np.int64], length: int) -> None:
    """Make the ``length`` bytes at each source a column of the strip."""
    if length < TILE:
        for row in range(length):
            for lane in range(LANES):
                strip[row, lane] = load_byte(sources[lane] + row)
        return
    for first in range(0, length, TILE):
        turn = first % LANES
        for lane in range(turn, turn + TILE):
            prefetch(sources[lane] + first + _LOOK_AHEAD)
        transpose_tile(strip, sources, min(first, length - TILE))


def _copy_strip(strip: Bytes, block: Bytes, first: int) -> None:
    rows, columns = block.shape
    for row in range(rows):
        target = block[row, first:]
        prefetch(target.ctypes.data + TILE * columns + LANES - 1)
        if len(target) >= LANES:  # A fixed length makes the loop one instruction.
            for lane in range(LANES):
                target[lane] = strip[row, lane]
        else:
            for lane in range(len(target)):
                target[lane] = strip[row, lane]
