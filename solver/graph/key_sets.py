"""A growing set of keys, each of which keeps the row that it was first given.

The keys lie in blocks, in the order of their arrival. An open-addressing index finds them. Each of
its buckets is one cache line, and a *tag* is a byte of a key's hash, or 0 in a free slot::

    | 12 tags | 4 bytes unused | 12 rows, of 32 bits each |

One thread adds, while any number look keys up. A key that is being added may then seem absent.
"""

import itertools

import numba
import numpy as np
from numpy.typing import NDArray

from games.base.bits import lowest_bit, select
from solver.core.table import SEED, mix
from solver.graph.packing import Keys
from solver.jit.compiler import compiled
from solver.jit.intrinsics import (
    exact_word,
    load_word,
    multiply_high,
    prefetch,
    store_byte,
    store_word,
)
from solver.jit.records import Words
from solver.jit.vectors import bytes_equal_to
from solver.support.memory import DoesNotFit, allocate
from solver.support.watch import parallel_do

Numbers = NDArray[np.uint32]

MAX_KEYS = 2**31 - 1
ABSENT = 2**32 - 1
INDEX_BYTES = 8
"""For each key, roughly."""
BURST = 128
"""A kernel asks for so many places in memory before it uses any.

Each may first need its page looked up, which the processor does for several at once only if the
requests come close together.
"""

_BLOCK_BITS = 18
BLOCK = 1 << _BLOCK_BITS
_SLOTS, _FIRST_ROW, _BUCKET_BYTES = 12, 4, 64
_ALL_SLOTS = (1 << _SLOTS) - 1
_GROUP = 1024  # Buckets. Probing wraps round within a group, so threads can fill groups apart.
_USUAL_LOAD, _FULLEST, _LEAST_GROWTH, _MOST_GROWTH = 0.75, 0.87, 1.4, 4
_INDEX, _WORDS = numba.uint32[:, ::1], numba.int64[::1]
_FEW_KEYS = 1 << 24  # Full buckets are slow, so an index for no more gets a spare slot for each.
_MAX_SHARES = 16


class KeySet:
    def __init__(self, words: int, threads: int = 1) -> None:
        self._words, self._threads, self._size = words, threads, 0
        self._blocks = list[Keys]()
        self._addresses = np.zeros(1 + MAX_KEYS // BLOCK, np.int64)
        self._index = _new_index(0)
        self._add_block()

    def __len__(self) -> int:
        return self._size

    def keys(self, rows: range) -> Keys:
        """Those of some consecutive rows."""
        keys = self._blocks[rows.start // BLOCK][rows.start % BLOCK :][: len(rows)]
        return keys if len(keys) == len(rows) else np.vstack([keys, self.keys(rows[len(keys) :])])

    def blocks(self) -> list[range]:
        """All the rows, in pieces whose keys need no copying."""
        return [range(first, min(first + BLOCK, len(self))) for first in range(0, len(self), BLOCK)]

    def find(self, keys: Keys) -> Numbers:
        """Each one's row, or ``ABSENT``."""
        return self._locate(keys, adds=False)[0]

    def add(self, keys: Keys, expected: int = MAX_KEYS) -> Numbers:
        """Add those that are new, and return each one's row. ``expected`` guesses at the total."""
        if (most := self._size + len(keys)) > MAX_KEYS:
            raise DoesNotFit(f"there are more than {MAX_KEYS:,} positions")
        while len(self._blocks) * BLOCK < most:
            self._add_block()
        if most > _FULLEST * _SLOTS * len(self._index):
            self.reindex(int(min(max(_LEAST_GROWTH * most, expected), _MOST_GROWTH * most)))
        rows, self._size = self._locate(keys, adds=True)
        return rows

    def reindex(self, capacity: int) -> None:
        """Make the index afresh, with room for so many keys."""
        self.drop_index()  # It need never be held twice.
        index, kinds = _new_index(capacity), (_INDEX, _WORDS, numba.int64[:, ::1])
        enter = compiled(_enter, *kinds, *[numba.int64] * 4)

        def fill(groups: tuple[int, int]) -> None:
            picks = np.zeros((2, min(len(self), BLOCK) + 1), np.int64)
            for rows in self.blocks():
                keys, (low, high) = self.keys(rows).ravel(), (_GROUP * each for each in groups)
                enter(index, keys, picks, self._words, rows.start, low, high)

        # Each thread fills a range of groups, and has to look at every key.
        shares = min(self._threads, _MAX_SHARES, 1 + len(self) // BLOCK)
        cuts = (len(index) // _GROUP * share // shares for share in range(shares + 1))
        parallel_do(fill, itertools.pairwise(cuts), self._threads)
        self._index = index

    def drop_index(self) -> None:
        """Free its memory, once no more keys are to be found or added."""
        self._index = _new_index(0)

    def _add_block(self) -> None:
        is_small = not self._blocks  # Then a huge page would mostly be wasted.
        block = allocate(8 * BLOCK * self._words, "a set of positions", huge_pages=not is_small)
        self._addresses[len(self._blocks)] = block.ctypes.data
        self._blocks.append(block.view(np.int64).reshape(BLOCK, self._words))

    def _locate(self, keys: Keys, adds: bool) -> tuple[Numbers, int]:
        rows = np.empty(len(keys), np.uint32)
        flat = np.require(keys, requirements=("C", "W")).ravel()
        kinds = _INDEX, _WORDS, numba.int64, _WORDS, numba.int64, _WORDS, numba.uint32[::1]
        held, scratch = (self._index, self._addresses, self._size), np.empty(2 * BURST, np.int64)
        locate = compiled(_locate, *kinds, numba.boolean)
        return rows, locate(*held, flat, self._words, scratch, rows, adds)


def _new_index(capacity: int) -> Numbers:
    slots = capacity / _USUAL_LOAD + (capacity if capacity <= _FEW_KEYS else 0)
    buckets = _GROUP * (1 + int(slots / _SLOTS / _GROUP))
    index = allocate(buckets * _BUCKET_BYTES, f"finding {capacity:,} positions")
    return index.view(np.uint32).reshape(buckets, -1)


# The rest is compiled.


def _hash(keys: Words, at: int, words: int) -> int:
    hashed = mix(SEED, keys[at * words])
    for index in range(1, words):
        hashed = mix(hashed, keys[at * words + index])
    return hashed[0]


def _tag(hashed: int) -> int:
    return max(1, hashed & 0xFF)


def _address(index: Numbers, bucket: int) -> int:
    return index.ctypes.data + _BUCKET_BYTES * bucket


def _slots_with(index: Numbers, bucket: int, tag: int) -> int:
    return bytes_equal_to(_address(index, bucket), tag) & _ALL_SLOTS


def _first_row(index: Numbers, bucket: int, slots: int) -> int:
    """That of the first of some slots, or else 0."""
    row = exact_word(index[bucket, _FIRST_ROW + lowest_bit(slots | 1 << _SLOTS - 1)])
    return select(slots != 0, row, 0)


def _next(bucket: int) -> int:
    return bucket & -_GROUP | bucket + 1 & _GROUP - 1


def _key_address(blocks: Words, row: int, words: int) -> int:
    return int(blocks[row >> _BLOCK_BITS] + 8 * words * (row & BLOCK - 1))


def _locate(
    index: Numbers,
    blocks: Words,
    size: int,
    keys: Words,
    words: int,
    scratch: Words,
    rows: Numbers,
    adds: bool,
) -> int:
    """Write each key's row, and return the set's size. If it ``adds``, there must be room."""
    hashes, picks = scratch[:BURST], scratch[BURST:]
    for first in range(0, len(rows), BURST):
        found, burst = rows[first : first + BURST], keys[first * words :]
        if words == 1:  # This copy is compiled with no loops over words.
            _find(index, blocks, size, burst, exact_word(1), hashes, picks, found)
        else:
            _find(index, blocks, size, burst, words, hashes, picks, found)
        absent, known = 0, size
        for at in range(len(found) * adds):
            picks[absent] = at
            absent += found[at] == ABSENT
        for at in picks[:absent]:  # It may have come earlier in this same burst.
            found[at] = _row_of(index, blocks, known, size, burst, at, words, hashes[at])
            if found[at] == ABSENT:
                found[at], address = size, _key_address(blocks, size, words)
                for word in range(words):
                    store_word(address + 8 * word, burst[at * words + word])
                _note(index, hashes[at], size)
                size += 1
    return size


def _find(
    index: Numbers,
    blocks: Words,
    size: int,
    keys: Words,
    words: int,
    hashes: Words,
    doubts: Words,
    rows: Numbers,
) -> None:
    """One burst. The first tag that matches, or none, settles most keys with no branch."""
    for at in range(len(rows)):
        hashes[at] = _hash(keys, at, words)
    for at in range(len(rows)):
        prefetch(_address(index, multiply_high(hashes[at], len(index))))

    for at in range(len(rows)):
        bucket = multiply_high(hashes[at], len(index))
        slots = _slots_with(index, bucket, _tag(hashes[at]))
        row = _first_row(index, bucket, slots)
        rows[at] = row = select(row < size, row, 0)
        is_full = _slots_with(index, bucket, 0) == 0
        onward = _address(index, _next(bucket))
        prefetch(select(is_full & (slots == 0), onward, _key_address(blocks, row, words)))
        doubts[at] = is_full | (slots & slots - 1 != 0)

    count = 0
    for at in range(len(rows)):
        row, has_more = exact_word(rows[at]), doubts[at] != 0
        is_found = _is_at(_key_address(blocks, row, words), keys, at, words) & (size > 0)
        rows[at], doubts[count] = select(is_found, row, ABSENT), at
        count += has_more & (not is_found)
    for at in doubts[:count]:
        bucket = _next(multiply_high(hashes[at], len(index)))
        slots = _slots_with(index, bucket, _tag(hashes[at]))
        prefetch(_key_address(blocks, _first_row(index, bucket, slots), words))
    for at in doubts[:count]:
        rows[at] = _row_of(index, blocks, exact_word(0), size, keys, at, words, hashes[at])


def _is_at(address: int, keys: Words, at: int, words: int) -> bool:
    difference = load_word(address) ^ keys[at * words]
    for word in range(1, words):
        difference |= load_word(address + 8 * word) ^ keys[at * words + word]
    return bool(difference == 0)


def _row_of(
    index: Numbers,
    blocks: Words,
    least: int,
    size: int,
    keys: Words,
    at: int,
    words: int,
    hashed: int,
) -> int:
    """Among the rows from ``least`` up to ``size``. A later one's key may not be written yet."""
    bucket = multiply_high(hashed, len(index))
    while True:
        slots = _slots_with(index, bucket, _tag(hashed))
        while slots:
            row = exact_word(index[bucket, _FIRST_ROW + lowest_bit(slots)])
            if least <= row < size and _is_at(_key_address(blocks, row, words), keys, at, words):
                return row
            slots &= slots - 1
        if _slots_with(index, bucket, 0):
            return ABSENT
        bucket = _next(bucket)


def _note(index: Numbers, hashed: int, row: int) -> None:
    """Put a row in the first free slot."""
    bucket = multiply_high(hashed, len(index))
    while not _slots_with(index, bucket, 0):
        bucket = _next(bucket)
    slot = lowest_bit(_slots_with(index, bucket, 0))
    index[bucket, _FIRST_ROW + slot] = row
    store_byte(_address(index, bucket) + slot, _tag(hashed))


def _enter(
    index: Numbers, keys: Words, picks: Words, words: int, first: int, low: int, high: int
) -> None:
    """Index the keys, from row ``first`` on, whose buckets lie from ``low`` up to ``high``."""
    hashes, rows, count = picks[0], picks[1], 0
    for at in range(len(keys) // words):
        hashes[count], rows[count] = _hash(keys, at, words), first + at
        bucket = multiply_high(hashes[count], len(index))
        count += (low <= bucket) & (bucket < high)
    for start in range(0, count, BURST):
        for at in range(start, min(start + BURST, count)):
            prefetch(_address(index, multiply_high(hashes[at], len(index))))
        for at in range(start, min(start + BURST, count)):
            _note(index, hashes[at], rows[at])
