"""Transposing a tile of bytes with vector shuffles, which LLVM does not find by itself."""

from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from solver.jit.intrinsics import load_byte, native
from solver.jit.numba_internals import POINTER, WORD, item_pointer

LANES, TILE = 64, 16

_BYTE, _INT = ir.IntType(8), ir.IntType(32)


def _shuffle(builder: Any, left: Any, right: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(_INT, len(picks))(picks))


def _join(builder: Any, pieces: list[Any]) -> Any:
    if len(pieces) == 1:
        return pieces[0]
    half = len(pieces) // 2
    left, right = _join(builder, pieces[:half]), _join(builder, pieces[half:])
    return _shuffle(builder, left, right, list(range(2 * left.type.count)))


def _interleaving(half: int) -> list[int]:
    """Zip the low or the high halves of two vectors' 16-byte groups: one instruction."""
    return [
        vector + group + half * TILE // 2 + index
        for group in range(0, LANES, TILE)
        for index in range(TILE // 2)
        for vector in (0, LANES)
    ]


def _emit(builder: Any, strip: Any, sources: Any, first: Any) -> None:
    def piece(lane: int) -> Any:
        source = item_pointer(builder, sources, WORD(lane))
        pointer = builder.inttoptr(builder.add(builder.load(source, typ=WORD), first), POINTER)
        return builder.load(pointer, align=1, typ=ir.VectorType(_BYTE, TILE))

    rows = [_join(builder, [*map(piece, range(row, LANES, TILE))]) for row in range(TILE)]
    for _ in range(4):  # Each perfect shuffle swaps one bit of the row with one of the column.
        pairs = zip(rows[: TILE // 2], rows[TILE // 2 :], strict=True)
        rows = [_shuffle(builder, *pair, _interleaving(half)) for pair in pairs for half in (0, 1)]
    for index, row in enumerate(rows):
        place = item_pointer(builder, strip, builder.add(first, WORD(index)), row.type)
        builder.store(row, place, align=1)


@native(_emit, types.void)
def transpose_tile(strip: NDArray[np.int8], sources: NDArray[np.int64], first: int) -> None:
    """Set ``TILE`` rows from ``first``: ``strip[row, lane]`` is at ``sources[lane] + row``."""
    for row in range(first, first + TILE):
        strip[row] = [load_byte(source + row) for source in sources]
