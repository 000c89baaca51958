"""A finished table from keys to values, in about as many bytes as a key has bits to spare.

It is a hash table with *quotienting*. A key's first word is scrambled, in a way that can be undone.
The top bits then choose a bucket, so a record need not hold them::

    | the rest of the first word | the other words | the value |

Each takes only the bytes that it needs, low byte first. The records lie bucket after bucket, and a
*directory* has the first row of each. ``docs/internals/formats.md`` gives the stored format.
"""

from collections.abc import Sequence
from operator import getitem
from typing import Any, NamedTuple, Self

import numba
import numpy as np
from numpy.typing import NDArray

from games.base.bits import shift_right, word
from solver.core.values import SPREAD
from solver.graph.key_sets import BURST, Numbers
from solver.graph.packing import Keys
from solver.jit.compiler import compiled
from solver.jit.intrinsics import exact_word, prefetch
from solver.jit.records import Words
from solver.support.memory import allocate
from solver.support.watch import Watch, parallel_do, parallel_map

Bytes = NDArray[np.uint8]

_ROWS_A_BUCKET = 8  # At most, on average.
_ROWS_A_REGION, _MAX_REGION_BITS = 1 << 18, 8
_WHOLE, _WORDS = numba.int64, numba.int64[::1]


class Buckets(NamedTuple):
    """A table, as compiled code sees it."""

    directory: Numbers
    records: Bytes
    places: Words
    """For each byte that a record has of its key, the bit at which that starts."""
    width: int
    """Of the first word."""
    rest_bits: int
    """Those of it that choose no bucket."""


def _buckets_type(is_mutable: bool) -> Any:
    shapes = (numba.uint32, 1), (numba.uint8, 2), (numba.int64, 1)
    arrays = [numba.types.Array(*each, "C", readonly=not is_mutable) for each in shapes]
    return numba.types.NamedTuple([*arrays, numba.int64, numba.int64], Buckets)


_READ, _WRITTEN, _KEYS = _buckets_type(False), _buckets_type(True), numba.int64[:, ::1]


class KeyTable:
    """``widths`` are the bits that each word of a key uses, and the first is the widest."""

    def __init__(
        self, widths: Sequence[int], directory: Numbers, records: Bytes, kind: np.dtype[Any]
    ) -> None:
        rest_bits = widths[0] - (len(directory) - 2).bit_length()
        places = _places([rest_bits, *widths[1:]])
        if rest_bits < 0 or len(directory) != 1 + (1 << widths[0] - rest_bits):
            raise ValueError("the directory does not suit the keys")
        records = records.reshape(-1, len(places) + kind.itemsize)
        self.buckets = Buckets(directory, records, places, widths[0], rest_bits)
        self.kind, self._words = kind, len(widths)

    @classmethod
    def of(
        cls,
        widths: Sequence[int],
        pieces: Sequence[tuple[Keys, NDArray[Any]]],
        threads: int,
        watch: Watch,
    ) -> Self:
        """From pieces of distinct keys and their values, which it overwrites.

        It is a radix sort. Each piece is sorted by *region*, a run of buckets small enough for the
        processor's cache, and then each region is gathered and filled.
        """
        count, kind = sum(len(keys) for keys, _ in pieces), pieces[0][1].dtype
        bucket_bits = min(widths[0], (count // _ROWS_A_BUCKET).bit_length())
        region_bits = min(bucket_bits, (count // _ROWS_A_REGION).bit_length(), _MAX_REGION_BITS)
        size = len(_places([widths[0] - bucket_bits, *widths[1:]])) + kind.itemsize
        what, shift = f"a table of {count:,} positions", bucket_bits - region_bits
        directory = allocate(4 * ((1 << bucket_bits) + 1), what).view(np.uint32)
        table = cls(widths, directory, allocate(count * size, what), kind)
        order_by_region = compiled(_order_by_region, _READ, _KEYS, _WHOLE, _WORDS, _WORDS)
        fill = compiled(_fill, _WRITTEN, _KEYS, numba.uint8[:, ::1], *[_WHOLE] * 3)

        def sort(piece: tuple[Keys, NDArray[Any]]) -> Words:
            """Returns where each region starts, and where the last ends."""
            order = np.empty(len(piece[0]), np.int64)
            starts = np.zeros(2**region_bits + 1, np.int64)
            if not watch.stopped:
                order_by_region(table.buckets, piece[0], shift, order, starts)
                for column in piece if region_bits else ():
                    column[:] = column.take(order, 0)
            return starts

        def fill_region(region: int) -> None:
            if not watch.stopped:
                spans = [*map(slice, *starts[:, region : region + 2].T.tolist())]
                keys, values = (
                    np.concatenate([*map(getitem, column, spans)]) for column in columns
                )
                as_bytes = values.view(np.uint8).reshape(-1, kind.itemsize)
                first = starts[:, region].sum()
                fill(table.buckets, keys, as_bytes, first, region << shift, region + 1 << shift)

        starts = np.array([*parallel_map(sort, pieces, threads)])
        columns = [*zip(*pieces, strict=True)]
        parallel_do(fill_region, range(2**region_bits), threads)
        directory[-1] = count
        return table

    def __len__(self) -> int:
        return len(self.buckets.records)

    def find(self, keys: Keys) -> Words:
        """Each one's row, or -1 if it is absent."""
        rows, buckets = np.empty((2, len(keys)), np.int64)
        find = compiled(_find, _READ, _KEYS, *[numba.int64[::1]] * 2)
        find(self.buckets, np.require(keys, requirements=("C", "W")), rows, buckets)
        self.check(buckets)
        return rows

    def values(self, rows: Sequence[int] | Words) -> NDArray[Any]:
        """Of rows that ``find`` gave, or that ``keys`` has been asked for."""
        records, start = self.buckets.records, len(self.buckets.places)
        layout: Any = {"names": ["value"], "formats": [self.kind], "offsets": [start]}
        whole = records.ravel().view(np.dtype(layout | {"itemsize": records.shape[1]}))
        values: NDArray[Any] = whole["value"][_listed(rows)]
        return values

    def keys(self, chosen: Sequence[int]) -> Keys:
        rows = _listed(chosen)
        buckets = self.buckets.directory.searchsorted(rows.astype(np.uint32), "right") - 1
        self.check(buckets.clip(0, len(self.buckets.directory) - 2))
        keys = np.zeros((len(rows), self._words), np.int64)
        recover = compiled(_recover, _READ, _KEYS, *[numba.int64[::1]] * 2, numba.int64)
        inverse = word(pow(int(_multiplier(self.buckets.width)), -1, 1 << 64))
        recover(self.buckets, keys, rows, buckets, inverse)
        return keys

    def check(self, buckets: Words | None = None) -> None:
        """One that is mapped from a file raises here if these buckets, or any, are damaged."""


def _listed(rows: Sequence[int] | Words) -> Words:
    is_range = isinstance(rows, range)
    return np.arange(rows.start, rows.stop, rows.step) if is_range else np.asarray(rows, np.int64)  # type: ignore[union-attr]


def _places(widths: Sequence[int]) -> Words:
    starts = (range(64 * index, 64 * index + width, 8) for index, width in enumerate(widths))
    return np.array([place for each in starts for place in each], np.int64)


# The rest is compiled.


def _low_bits(width: int) -> int:
    return shift_right(-1, 64 - width) if width else 0


def _multiplier(width: int) -> int:
    return shift_right(SPREAD, 64 - max(1, width)) | 1


def _stirred(keys: Keys, at: int) -> int:
    """A hash of all but the first word, so that every word has a say in the bucket."""
    stirred = 0
    for index in range(1, keys.shape[1]):
        stirred = (stirred ^ keys[at, index]) * SPREAD
        stirred ^= shift_right(stirred, 32)
    return stirred


def _folded(number: int, width: int) -> int:
    """It is its own inverse."""
    return number ^ shift_right(number, max(1, width + 1 >> 1))


def scramble(table: Buckets, keys: Keys, at: int) -> int:
    product = (keys[at, 0] ^ _stirred(keys, at)) * _multiplier(table.width)
    return _folded(product & _low_bits(table.width), table.width)


def _bucket(table: Buckets, scrambled: int) -> int:
    return shift_right(scrambled, table.rest_bits) if table.rest_bits < 64 else 0


def _key_byte(keys: Keys, at: int, scrambled: int, place: int) -> int:
    return (scrambled if place < 64 else int(keys[at, place >> 6])) >> (place & 63) & 0xFF


def row_of(table: Buckets, keys: Keys, at: int, scrambled: int) -> int:
    """The row of ``keys[at]``, or -1. A damaged directory cannot lead it out of bounds."""
    bucket, size = _bucket(table, scrambled), len(table.places)
    end = min(exact_word(table.directory[bucket + 1]), len(table.records))
    has_low_byte = table.rest_bits > 0
    for row in range(exact_word(table.directory[bucket]), end):
        if has_low_byte and table.records[row, 0] != scrambled & 0xFF:
            continue
        difference = 0
        for index in range(size):
            byte = _key_byte(keys, at, scrambled, table.places[index])
            difference |= exact_word(table.records[row, index]) ^ byte
        if not difference:
            return row
    return -1


def _ask_for(table: Buckets, scrambled: Words, first: int, end: int, offset: int) -> None:
    """For some keys' entries in the directory, and then for the records, and ``offset`` on."""
    for at in range(first, end):
        prefetch(table.directory.ctypes.data + 4 * _bucket(table, scrambled[at]))
    for at in range(first, end):
        row = exact_word(table.directory[_bucket(table, scrambled[at])])
        address = table.records.ctypes.data + row * table.records.shape[1]
        prefetch(address)
        prefetch(address + offset)


def _find(table: Buckets, keys: Keys, rows: Words, buckets: Words) -> None:
    for at in range(len(keys)):
        buckets[at] = scramble(table, keys, at)
    for first in range(0, len(keys), BURST):
        end = min(first + BURST, len(keys))
        _ask_for(table, buckets, first, end, _ROWS_A_BUCKET * table.records.shape[1] // 2 + 1)
        for at in range(first, end):
            rows[at] = row_of(table, keys, at, buckets[at])
            buckets[at] = _bucket(table, buckets[at])


def _order_by_region(table: Buckets, keys: Keys, shift: int, order: Words, starts: Words) -> None:
    """Scramble each key's first word in place. A region is a bucket without ``shift`` low bits."""
    for at in range(len(keys)):
        keys[at, 0] = scramble(table, keys, at)
        starts[_bucket(table, keys[at, 0]) >> shift] += 1
    for region in range(1, len(starts)):
        starts[region] += starts[region - 1]
    for at in range(len(keys) - 1, -1, -1):
        region = _bucket(table, keys[at, 0]) >> shift
        starts[region] -= 1
        order[starts[region]] = at


def _fill(table: Buckets, keys: Keys, values: Bytes, first: int, low: int, high: int) -> None:
    """Write the buckets from ``low`` up to ``high``, from row ``first``. The keys are scrambled."""
    directory, size = table.directory, len(table.places)
    for at in range(len(keys)):
        directory[_bucket(table, keys[at, 0])] += 1
    for bucket in range(low, high):  # Each entry is its bucket's end, until that has been filled.
        directory[bucket] = first = first + exact_word(directory[bucket])
    for at in range(len(keys)):
        if at % BURST == 0:
            _ask_for(table, keys[:, 0], at, min(at + BURST, len(keys)), -1)
        scrambled = exact_word(keys[at, 0])
        bucket = _bucket(table, scrambled)
        directory[bucket] = row = exact_word(directory[bucket]) - 1
        for index in range(size):
            table.records[row, index] = _key_byte(keys, at, scrambled, table.places[index])
        for index in range(values.shape[1]):
            table.records[row, size + index] = values[at, index]


def _recover(table: Buckets, keys: Keys, rows: Words, buckets: Words, inverse: int) -> None:
    """Write the keys of some rows, over zeros. ``inverse`` undoes the multiplier."""
    for at in range(len(rows)):
        for index in range(len(table.places)):
            place, byte = table.places[index], exact_word(table.records[rows[at], index])
            keys[at, place >> 6] |= exact_word(byte << (place & 63))
        scrambled = keys[at, 0] | buckets[at] << min(table.rest_bits, 63)
        product = _folded(scrambled, table.width)
        keys[at, 0] = (product * inverse ^ _stirred(keys, at)) & _low_bits(table.width)
