"""A layer of an endgame database in memory, and reading and writing its entries.

An entry is the mover's final margin, less what is banked. An *exact* layer has a signed byte for
each. A *packed* layer has four bits, and puts the even index in a byte's low half::

    bits     0           1            ...    limit - 1    limit
    margin   <= -limit   2 - limit    ...    limit - 2    >= limit

Only every other margin has a code. That is enough for a game in which a margin always has the
parity of its level, so the limit is chosen to have that parity too.

A layer's *ceiling* is its level plus its limit. Layers with one ceiling can be built from each
other, although their entries are clamped. A move that banks ``gain`` leads to a level that is
``gain`` lower, whose limit is therefore ``gain`` wider. So if the child's entry was clamped, the
move's value is at or past the parent's limit, and would have been clamped anyway. The price is that
the limit narrows by one at each level.

A *place* is an entry's address in half-bytes.
"""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from games.base.bits import select
from solver.jit.intrinsics import fetch_or, load_byte
from solver.jit.records import Words

EXACT = 1 << 10  # As a limit or a ceiling: beyond every margin and level.
WIDEST, NARROWEST = 15, 10
"""The limits of packed layers. Narrower ones would settle too few probes."""

START, LIMIT = range(2)  # The columns of ``describe``.


class Layer(NamedTuple):
    payload: NDArray[np.int8]
    limit: int = EXACT


def payload_size(entries: int, limit: int) -> int:
    return entries if limit == EXACT else (entries + 1) // 2


def ceiling_of(level: int, limit: int) -> int:
    return EXACT if limit == EXACT else level + limit


def lowest_ceiling(layers: Sequence[Layer]) -> int:
    """The lowest of these layers' ceilings. A layer built from them can have none higher."""
    return min((ceiling_of(level, each.limit) for level, each in enumerate(layers)), default=EXACT)


def limit_under(ceiling: int, level: int) -> int:
    """A level's limit under a ceiling, or ``EXACT`` if that is too wide for four bits."""
    return ceiling - level if ceiling - level <= WIDEST else EXACT


def ceiling_for(top: int) -> int:
    """The lowest ceiling for layers up to the level ``top``. It packs the last five or six."""
    return top + NARROWEST + top % 2


def describe(layers: Sequence[Layer]) -> Words:
    """For compiled code: a row for each level, of its first entry's place and its limit."""
    rows = [(2 * payload.ctypes.data, limit) for payload, limit in layers]
    return np.array(rows, np.int64).reshape(-1, 2)


def fill_run(layer: Layer, first: int, count: int, margin: int) -> None:
    """Give one margin to ``count`` entries whose bits are still zero."""
    payload, limit = layer
    if limit == EXACT:
        payload[first : first + count] = margin
        return
    bits, end = clamp(margin, limit) + limit >> 1, first + count
    payload[(first + 1) // 2 : (end + 1) // 2] |= bits
    payload.view(np.uint8)[first // 2 : end // 2] |= bits << 4


# The rest is compiled.


def locate(start: Any, limit: Any, index: Any) -> Any:
    """The place that is ``index`` entries after ``start``."""
    return start + (index << (limit == EXACT))


def clamp(margin: int, limit: int) -> int:
    return max(-limit, min(margin, limit))


def read_entry(place: int, limit: int) -> int:
    byte = load_byte(place >> 1)
    return select(limit == EXACT, byte, 2 * (byte >> 4 * (place & 1) & 15) - limit)


def look_up(layers: Words, level: int, index: int) -> int:
    """An entry of the layers that ``describe`` gave."""
    limit = layers[level, LIMIT]
    return read_entry(locate(layers[level, START], limit, index), limit)


def write_entry(place: int, limit: int, margin: int) -> None:
    """Set an entry whose bits are still zero. Another thread may be setting its neighbour."""
    bits = margin & 255 if limit == EXACT else clamp(margin, limit) + limit >> 1
    fetch_or(place >> 4 << 3, bits << 4 * (place & 15))
