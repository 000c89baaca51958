"""How many Go positions are legal: those in which every group of stones has a liberty.

The board is filled point by point, row by row. All that the empty part needs to know of the filled
part is its *border*, the last point filled in each column. So boards with the same border are
counted together (Tromp and Farnebäck, "Combinatorics of Go").

A border point is one of the codes below. The low bit of a stone's code is its colour.
"""

import numpy as np
from numpy.typing import NDArray

from games.base.errors import LimitError
from games.base.text import whole_number
from solver.support.watch import Watch

MAX_SHORT_SIDE = 9
MAX_LONG_SIDE = 19

_EMPTY = 0
_EDGE = 1  # Off the board, above the first row.
_SAFE = 2  # Plus the colour: a stone whose group has a liberty.
_NEEDY = 4  # Plus the colour and twice its group's first column: a stone whose group has none yet.
_CODE_BITS = 5

Borders = NDArray[np.int8]
"""Many borders side by side: ``borders[column, n]``."""


def legal_positions(rows: int, columns: int, *, progress: bool = True) -> int:
    """The exact number of legal positions on a Go board, whoever is to move.

    >>> legal_positions(2, 2)
    57
    """
    rows = whole_number(rows, "the rows", 1, MAX_LONG_SIDE)
    width, length = sorted((rows, whole_number(columns, "the columns", 1, MAX_LONG_SIDE)))
    if width > MAX_SHORT_SIDE:
        raise LimitError(
            f"legal positions are counted on boards up to {MAX_SHORT_SIDE}x{MAX_LONG_SIDE}, not"
            f" {rows}x{columns}: each line on the shorter side takes four times the memory"
        )
    watch = Watch(progress=progress)
    with watch.doing("counting"):
        return watch.run(lambda: _count(width, length, watch))


legal_go_positions = legal_positions  # Its name in ``solver``.


def _count(width: int, length: int, watch: Watch) -> int:
    borders, point = np.full((width, 1), _EDGE, np.int8), 0
    boards = np.ones(1, object)  # How many boards have each border, as Python integers.
    watch.unit, watch.report = "points", lambda: (point, f"of {width * length}")
    while point < width * length and not watch.stopped:
        borders, boards = _fill(borders, boards, point % width)
        point += 1
    return int(boards[(borders < _NEEDY).all(axis=0)].sum())


def _fill(
    borders: Borders, boards: NDArray[np.object_], column: int
) -> tuple[Borders, NDArray[np.object_]]:
    """Fill the next point in all three ways, and merge the borders that come out alike."""
    grown, counts = [_with_empty(borders, column)], [boards]
    for colour in (0, 1):
        legal = ~_smothers(borders, column, colour)
        grown.append(_with_stone(borders.compress(legal, axis=1), column, colour))
        counts.append(boards[legal])
    borders = _renamed(np.concatenate(grown, axis=1))

    keys = np.zeros(borders.shape[1], np.int64)
    for codes in borders:
        keys = keys << _CODE_BITS | codes
    order = np.argsort(keys)
    starts = np.flatnonzero(np.diff(keys[order], prepend=-1))
    merged = np.add.reduceat(np.concatenate(counts)[order], starts)
    return borders.take(order[starts], axis=1), merged


def _neighbours(borders: Borders, column: int) -> Borders:
    """The filled points beside the next one: to its left, if any, and above it."""
    return borders[max(column - 1, 0) : column + 1]


def _with_empty(borders: Borders, column: int) -> Borders:
    after = borders.copy()
    for neighbour in _neighbours(borders, column):
        relieved = (borders == neighbour) & (neighbour >= _NEEDY)
        np.copyto(after, _SAFE + (neighbour & 1), where=relieved)
    after[column] = _EMPTY
    return after


def _smothers(borders: Borders, column: int, colour: int) -> NDArray[np.bool_]:
    """Whether a stone here would take the last chance of a liberty from the group above it."""
    above = borders[column]
    is_last = (borders == above).sum(axis=0) == 1
    return np.asarray(is_last & (above >= _NEEDY) & (above & 1 != colour))


def _with_stone(borders: Borders, column: int, colour: int) -> Borders:
    neighbours = _neighbours(borders, column)
    is_safe = ((neighbours == _EMPTY) | (neighbours == _SAFE + colour)).any(axis=0)
    new_group = _NEEDY + 2 * len(borders)  # A name that no group has.
    stone = (np.where(is_safe, _SAFE, new_group) + colour).astype(np.int8)
    after = borders.copy()
    for neighbour in neighbours:
        joined = (borders == neighbour) & ((neighbour >= _NEEDY) & (neighbour & 1 == colour))
        np.copyto(after, stone, where=joined)
    after[column] = stone
    return after


def _renamed(borders: Borders) -> Borders:
    """Name each needy group by its first column, and swap colours to make the first stone black."""
    named, first_colour = borders.copy(), np.zeros_like(borders[0])
    for column in reversed(range(len(borders))):
        codes = borders[column]
        group = (borders[column:] == codes) & (codes >= _NEEDY)
        np.copyto(named[column:], _NEEDY + 2 * column + (codes & 1), where=group)
        np.copyto(first_colour, codes & 1, where=codes >= _SAFE)
    named ^= first_colour * (named >= _SAFE)
    return named
