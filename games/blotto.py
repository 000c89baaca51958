"""Colonel Blotto's pure strategies: the ways to share some units among some fields.

Plans are ordered from everything on the first field to everything on the last::

    rank 0: (10, 0, 0, 0)    1: (9, 1, 0, 0)    2: (9, 0, 1, 0)    ...    285: (0, 0, 0, 10)

If ``left`` units remain for the ``later`` fields after some field, ``comb(left + later - 1,
later)`` plans put more on that field and agree before it. A rank is the sum of those counts.
"""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from functools import partial
from itertools import takewhile
from math import comb

import numpy as np
from numpy.typing import NDArray

from games.base.errors import InputError
from games.base.text import quoted, whole_number

Plans = NDArray[np.int64]

MAX_UNITS = 100_000
MAX_FIELDS = 1_000
_CHUNK_CELLS = 1 << 18
_MAX_ARRAY_RANK = 1 << 62


def checked_size(units: int, fields: int) -> tuple[int, int]:
    units = whole_number(units, "units", 0, MAX_UNITS)
    return units, whole_number(fields, "fields", 1, MAX_FIELDS)


def count(units: int, fields: int) -> int:
    """How many plans there are.

    >>> count(10, 4)
    286
    """
    units, fields = checked_size(units, fields)
    return comb(units + fields - 1, units)


def rank(plan: Iterable[int]) -> int:
    """A plan's place in the order, from 0."""
    if not isinstance(plan, Iterable) or isinstance(plan, str):
        raise InputError(f"a plan is a list of whole numbers, not {quoted(plan)}")
    shares = [whole_number(share, "each share of a plan", 0, MAX_UNITS) for share in plan]
    left, fields = checked_size(sum(shares), len(shares))
    place = 0
    for later, share in zip(range(fields - 1, 0, -1), shares, strict=False):
        left -= share
        place += _plans_before(later, left)
    return place


def unrank(rank: int, units: int, fields: int) -> tuple[int, ...]:
    """The plan at a place in the order.

    >>> unrank(2, 10, 4)
    (9, 0, 1, 0)
    """
    units, fields = checked_size(units, fields)
    rank = whole_number(rank, "a rank", 0, count(units, fields) - 1)
    plan = []
    for later in range(fields - 1, 0, -1):
        left = bisect_right(range(units + 1), rank, key=partial(_plans_before, later)) - 1
        plan.append(units - left)
        rank, units = rank - _plans_before(later, left), left
    return (*plan, units)


def chunks(units: int, fields: int, *, size: int | None = None, start: int = 0) -> Iterator[Plans]:
    """The plans in order from rank ``start``, as arrays of up to ``size`` rows."""
    units, fields = checked_size(units, fields)
    total = count(units, fields)
    max_rows = 256 * _CHUNK_CELLS // fields
    size = _CHUNK_CELLS // fields if size is None else whole_number(size, "size", 1, max_rows)
    firsts = range(whole_number(start, "start", 0, total), total, size)
    return (_plans(first, min(first + size, total), units, fields) for first in firsts)


def _plans_before(later: int, left: int) -> int:
    return comb(left + later - 1, later)


def _plans(first: int, end: int, units: int, fields: int) -> Plans:
    """``unrank`` for a whole range at once."""
    if end > _MAX_ARRAY_RANK:
        return np.array([unrank(rank, units, fields) for rank in range(first, end)], np.int64)
    plans = np.empty((end - first, fields), np.int64)
    ranks, before = np.arange(first, end), np.full(end - first, units)
    for field, later in enumerate(range(fields - 1, 0, -1)):
        counts = map(partial(_plans_before, later), range(units + 1))
        steps = np.fromiter(takewhile(int(ranks.max()).__ge__, counts), np.int64)
        left = np.searchsorted(steps, ranks, side="right") - 1
        plans[:, field], before = before - left, left
        ranks -= steps[left]
    plans[:, -1] = before
    return plans
