"""The compiled sweep that values two mirror blocks of a Kalah layer, 64 positions at a time.

``games.kalah.numbering`` describes the blocks. A position's value is the best of its moves:

1. A move that stores a seed leads to a finished layer, so these can be tried in any order.
   After the turn passes, the mover's rank picks a *column* of the child's block. So for a strip
   of 64 of our columns, the children's rows are transposed into a scratch strip, and then each
   move is a single vector subtraction and maximum.
2. A quiet move leads to the mirror block, where the sides are swapped, and lowers the mover's
   rank. One pass in rank order settles both blocks.

The work is done on bytes in scratch matrices, which are padded to whole strips. Only ``_read`` and
``_write`` touch a layer, which may be packed.
"""

from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.kalah.rules import EVERY_BYTE, pit, seeds
from solver.core.layers import EXACT, locate, read_entry, write_entry
from solver.db.kalah import lanes
from solver.db.kalah.lanes import LANES, TILE
from solver.db.kalah.moves import AGAIN, BEGIN, END, FACING, GAIN, LEFT, NO_PIT, SOWN, Side
from solver.jit.intrinsics import load_byte, load_word, prefetch, store_byte
from solver.jit.records import Words
from solver.jit.snapshot import out_of_line

Bytes = NDArray[np.int8]
WORST, BEST = -128, 127
# How many entries ahead to prefetch. The processor cannot follow 64 streams by itself.
_LOOK_AHEAD = 3 * LANES


class Board(NamedTuple):
    """The rules, and where the blocks are."""

    holes: int
    captures_empty: bool
    terms: Words
    counts: Words
    """How many arrangements a side has, by its total."""
    blocks: Words
    """The place of each block, by the mover's total and the other's."""
    limits: Words
    """Each level's."""
    stop: int
    """The address of a word that is set to abandon the sweep."""


class Scratch(NamedTuple):
    ours: Bytes
    """The block."""
    theirs: Bytes
    """The mirror block, transposed."""
    allowed: Bytes
    """``[need, column]``: caps for quiet moves."""
    best: Bytes
    """A strip: a row for each of the mover's ranks, and ``LANES`` columns."""
    children: Bytes
    """Another."""
    square: Bytes
    """``LANES`` rows on their way to being transposed."""
    sources: Words
    """For each lane, the place that its children are read from, and the limit there."""
    gains: Bytes
    caps: Bytes
    """For each lane, ``WORST`` if the move is not of this group there, or else ``BEST``."""


def sweep_pair(board: Board, own: Side, other: Side, scratch: Scratch) -> None:
    """Fill the block where ``own`` moves and its mirror, which may be the same block."""
    ours, theirs, best = scratch.ours, scratch.theirs, scratch.best.ctypes.data
    stride = ours.shape[1]
    for first in range(0, len(other.pits), LANES):
        if load_word(board.stop):
            return
        _try_storing_moves(board, own, other.pits[first : first + LANES], scratch)
        _copy_rows(ours.ctypes.data + first, stride, best, LANES, len(own.pits))
        if own.total == other.total:
            _transpose_strip(theirs[first].ctypes.data, stride, best, len(own.pits))
    for first in range(0, len(own.pits) if own.total != other.total else 0, LANES):
        if load_word(board.stop):
            return
        _try_storing_moves(board, other, own.pits[first : first + LANES], scratch)
        _transpose_strip(theirs[first].ctypes.data, stride, best, len(other.pits))
    _settle_quiet_moves(board, own, other, scratch)
    if own.total != other.total:
        _write_mirror(board, own, other, scratch)


@out_of_line
def _try_storing_moves(board: Board, own: Side, others: Words, scratch: Scratch) -> None:
    """Fill the strip ``best``, where each lane has one of ``others`` as the other side."""
    best, children = scratch.best.ctypes.data, scratch.children.ctypes.data
    gains, caps = scratch.gains.ctypes.data, scratch.caps.ctypes.data
    scratch.caps[:] = WORST
    _copy_rows(best, LANES, caps, 0, len(own.pits))
    for group in own.groups:
        _fetch_children(board, group, others, scratch)
        sign = 1 if group[AGAIN] else -1
        for before, after in own.moves[group[BEGIN] : group[END]]:
            row, child = best + int(before) * LANES, children + int(after) * LANES
            lanes.improve(row, child, sign, gains, caps)


def _fetch_children(board: Board, group: Words, others: Words, scratch: Scratch) -> None:
    """Fill ``children[rank after the move, lane]`` with the child's entry."""
    left, sources, width = group[LEFT], scratch.sources[: len(others)], 0
    for lane in range(len(others)):
        other, taken, cap = others[lane] + group[SOWN], 0, BEST
        if group[FACING] != NO_PIT:
            taken = pit(other, group[FACING])
            other -= taken << 8 * group[FACING]
            cap = BEST if taken or board.captures_empty else WORST
        scratch.gains[lane], scratch.caps[lane] = group[GAIN] + taken, cap
        total, rank = seeds(other), _rank(board, other)
        block, index, width = board.blocks[left, total], rank, board.counts[total]
        if not group[AGAIN]:
            block, index = board.blocks[total, left], rank * board.counts[left]
        limit = sources[lane, 1] = board.limits[left + total]
        sources[lane, 0] = locate(block, limit, index)

    if group[AGAIN]:
        _gather_columns(scratch.children[: board.counts[left]], sources, width)
    else:
        _gather_rows(board.counts[left], sources, scratch)


def _gather_rows(length: int, sources: Words, scratch: Scratch) -> None:
    """Make the ``length`` entries from each source a column of ``children``."""
    square = scratch.square.ctypes.data
    for step in range(0, length, LANES):
        first = max(0, min(step, length - LANES))  # The last square overlaps the one before.
        for lane in range(len(sources)):
            if scratch.caps[lane] == BEST:
                start, limit = sources[lane, 0], sources[lane, 1]
                prefetch(locate(start, limit, first + _LOOK_AHEAD) >> 1)
                _read(square + lane * LANES, locate(start, limit, first), limit, length - first)
        _transpose_square(scratch.children[first].ctypes.data, LANES, square)


def _gather_columns(children: Bytes, sources: Words, width: int) -> None:
    """The same for columns of one block, which are side by side unless the move went round."""
    start, limit, count = sources[0, 0], sources[0, 1], len(sources)
    are_adjacent = sources[count - 1, 0] == locate(start, limit, count - 1)
    for row in range(len(children)):
        ahead = (row + TILE) * width
        prefetch(locate(start, limit, ahead) >> 1)
        prefetch(locate(sources[count - 1, 0], limit, ahead) >> 1)
        if are_adjacent:
            in_block = (len(children) - 1 - row) * width + count
            _read(children[row].ctypes.data, locate(start, limit, row * width), limit, in_block)
            continue
        for lane in range(count):
            children[row, lane] = read_entry(locate(sources[lane, 0], limit, row * width), limit)


def _settle_quiet_moves(board: Board, own: Side, other: Side, scratch: Scratch) -> None:
    """Finish both matrices, and write each row of the block."""
    allowed, columns, no_gains = scratch.allowed, len(other.pits), scratch.gains.ctypes.data
    block, limit = board.blocks[own.total, other.total], board.limits[own.total + other.total]
    scratch.gains[:] = 0
    for need in range(board.holes + 1):
        for column in range(columns):
            is_met = need == board.holes or pit(other.pits[column], need) == 0
            allowed[need, column] = BEST if is_met else WORST

    move = 0
    for row in range(len(own.pits)):
        if load_word(board.stop):
            return
        # Our quiet moves lead to earlier rows of the mirror, and theirs to this row of ours.
        ours, theirs = scratch.ours[row], scratch.theirs[row]
        while move < len(own.quiet) and own.quiet[move, 0] == row:
            child = scratch.theirs[own.quiet[move, 1]].ctypes.data
            caps = allowed[own.quiet_needs[move]].ctypes.data
            for first in range(0, columns, LANES):
                lanes.improve(ours.ctypes.data + first, child + first, -1, no_gains, caps + first)
            move += 1
        for need in range(board.holes + 1):
            if need == board.holes or pit(own.pits[row], need) == 0:
                begin, end = other.need_starts[need], other.need_starts[need + 1]
                for before, after in other.quiet_by_need[begin:end]:
                    theirs[before] = max(theirs[before], np.int8(-ours[after]))
        _write(locate(block, limit, row * columns), limit, ours.ctypes.data, columns)


def _write_mirror(board: Board, own: Side, other: Side, scratch: Scratch) -> None:
    """Transpose it back, a strip at a time."""
    mirror, limit = board.blocks[other.total, own.total], board.limits[own.total + other.total]
    strip, rows = scratch.best.ctypes.data, scratch.children.ctypes.data
    theirs, length, (height, stride) = (
        scratch.theirs.ctypes.data,
        len(own.pits),
        scratch.theirs.shape,
    )
    for first in range(0, len(other.pits), LANES):
        if load_word(board.stop):
            return
        _copy_rows(strip, LANES, theirs + first, stride, length)
        _transpose_strip(rows, height, strip, length)
        for lane in range(min(LANES, len(other.pits) - first)):
            place = locate(mirror, limit, (first + lane) * length)
            _write(place, limit, rows + lane * height, length)


def _rank(board: Board, side: int) -> int:
    running_totals, rank = side * EVERY_BYTE, 0
    for terms in board.terms[:-1]:
        rank += terms[running_totals & 255]
        running_totals >>= 8
    return rank


# Moving bytes between addresses. A stride is the distance from one row to the next.


def _read(target: int, place: int, limit: int, count: int) -> None:
    """Read ``count`` entries of a layer, or as many as there are lanes."""
    if count < LANES:  # A whole row might run past the layer's end.
        for lane in range(count):
            store_byte(target + lane, read_entry(locate(place, limit, lane), limit))
    elif limit == EXACT:
        lanes.copy(target, place >> 1)
    else:
        lanes.unpack(target, place, limit)


@out_of_line
def _write(place: int, limit: int, source: int, count: int) -> None:
    """Only the entries at either end, which may share a byte, need be written one by one."""
    first, end = place & 1, count - (locate(place, limit, count) & 1)
    if end - first < LANES:
        first = end = count
    for index in range(first):
        write_entry(locate(place, limit, index), limit, load_byte(source + index))
    for step in range(first, end, LANES):
        index = min(step, end - LANES)
        if limit == EXACT:
            lanes.copy((place >> 1) + index, source + index)
        else:
            lanes.pack(place + index, limit, source + index)
    if end < count:
        write_entry(place + end, limit, load_byte(source + end))


def _copy_rows(target: int, target_stride: int, source: int, stride: int, count: int) -> None:
    for row in range(count):
        prefetch(target + (row + TILE) * target_stride)
        prefetch(source + (row + TILE) * stride)
        lanes.copy(target + row * target_stride, source + row * stride)


def _transpose_strip(target: int, stride: int, strip: int, length: int) -> None:
    for first in range(0, length, LANES):
        _transpose_square(target + first, stride, strip + first * LANES)


@out_of_line
def _transpose_square(target: int, stride: int, square: int) -> None:
    for column in range(0, LANES, TILE):
        lanes.transpose_tile(target + column * stride, stride, square + column)
