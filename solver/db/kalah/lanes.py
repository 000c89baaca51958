"""Vector instructions on rows of ``LANES`` signed bytes, each given by its address.

LLVM finds some of these in plain loops on some processors, and unrolls the rest a byte at a time.
"""

import ctypes
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from solver.core.layers import read_entry
from solver.jit.intrinsics import native
from solver.jit.numba_internals import POINTER, WORD

LANES, TILE = 64, 16

_BYTE, _INT = ir.IntType(8), ir.IntType(32)
_HALF = LANES // 2


def _row(address: int, length: int = LANES) -> NDArray[np.int8]:
    return np.ctypeslib.as_array((ctypes.c_int8 * length).from_address(int(address)))


def _load(builder: Any, address: Any, length: int = LANES) -> Any:
    pointer = builder.inttoptr(address, POINTER)
    return builder.load(pointer, align=1, typ=ir.VectorType(_BYTE, length))


def _store(builder: Any, address: Any, vector: Any) -> None:
    builder.store(vector, builder.inttoptr(address, POINTER), align=1)


def _shuffle(builder: Any, left: Any, right: Any, picks: list[int]) -> Any:
    return builder.shuffle_vector(left, right, ir.VectorType(_INT, len(picks))(picks))


def _spread(builder: Any, word: Any, length: int = LANES) -> Any:
    """A word's low byte in every lane."""
    empty = ir.VectorType(_BYTE, 1)(ir.Undefined)
    one = builder.insert_element(empty, builder.trunc(word, _BYTE), _INT(0))
    return _shuffle(builder, one, one, [0] * length)


def _extreme(builder: Any, order: str, left: Any, right: Any) -> Any:
    return builder.select(builder.icmp_signed(order, left, right), left, right)


@native(lambda builder, target, source: _store(builder, target, _load(builder, source)), types.void)
def copy(target: int, source: int) -> None:
    _row(target)[:] = _row(source)


def _emit_improve(builder: Any, best: Any, child: Any, sign: Any, gains: Any, caps: Any) -> None:
    margins, goes_again = _load(builder, child), builder.icmp_signed(">", sign, WORD(0))
    margins = builder.select(goes_again, margins, builder.neg(margins))
    value = _extreme(
        builder, "<", builder.add(_load(builder, gains), margins), _load(builder, caps)
    )
    _store(builder, best, _extreme(builder, ">", _load(builder, best), value))


@native(_emit_improve, types.void)
def improve(best: int, child: int, sign: int, gains: int, caps: int) -> None:
    """Try a move in each lane. It is worth ``gain + sign * child``, but at most its cap."""
    value = np.minimum(_row(gains) + np.int8(sign) * _row(child), _row(caps))
    _row(best)[:] = np.maximum(_row(best), value)


def _emit_unpack(builder: Any, target: Any, place: Any, limit: Any) -> None:
    def every_other(first: Any) -> Any:
        pairs = _load(builder, builder.lshr(first, WORD(1)), _HALF)
        high = builder.lshr(pairs, pairs.type(4))
        is_high = builder.trunc(first, ir.IntType(1))
        return builder.and_(builder.select(is_high, high, pairs), pairs.type(15))

    zipped = [lane // 2 + lane % 2 * _HALF for lane in range(LANES)]
    bits = _shuffle(builder, every_other(place), every_other(builder.add(place, WORD(1))), zipped)
    _store(builder, target, builder.sub(builder.add(bits, bits), _spread(builder, limit)))


@native(_emit_unpack, types.void)
def unpack(target: int, place: int, limit: int) -> None:
    """Read a row from any place in a packed layer."""
    _row(target)[:] = [read_entry(place + lane, limit) for lane in range(LANES)]


def _emit_pack(builder: Any, place: Any, limit: Any, source: Any) -> None:
    limits = _spread(builder, limit)
    margins = _extreme(builder, "<", _load(builder, source), limits)
    margins = _extreme(builder, ">", margins, builder.neg(limits))
    bits = builder.lshr(builder.add(margins, limits), limits.type(1))
    low, high = (_shuffle(builder, bits, bits, [*range(half, LANES, 2)]) for half in (0, 1))
    pairs = builder.or_(low, builder.shl(high, high.type(4)))
    _store(builder, builder.lshr(place, WORD(1)), pairs)


@native(_emit_pack, types.void)
def pack(place: int, limit: int, source: int) -> None:
    """Write a row at an even place in a packed layer."""
    bits = _row(source).clip(-limit, limit) + np.int8(limit) >> 1
    _row(place >> 1, _HALF)[:] = bits[::2] | bits[1::2] << 4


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


def _emit_transpose(builder: Any, target: Any, stride: Any, source: Any) -> None:
    def piece(lane: int) -> Any:
        return _load(builder, builder.add(source, WORD(lane * LANES)), TILE)

    rows = [_join(builder, [*map(piece, range(row, LANES, TILE))]) for row in range(TILE)]
    for _ in range(4):  # Each perfect shuffle swaps one bit of the row with one of the column.
        pairs = zip(rows[: TILE // 2], rows[TILE // 2 :], strict=True)
        rows = [_shuffle(builder, *pair, _interleaving(half)) for pair in pairs for half in (0, 1)]
    for index, row in enumerate(rows):
        _store(builder, builder.add(target, builder.mul(stride, WORD(index))), row)


@native(_emit_transpose, types.void)
def transpose_tile(target: int, stride: int, source: int) -> None:
    """Make ``TILE`` columns of ``LANES`` adjacent rows into rows that are ``stride`` apart."""
    for index in range(TILE):
        _row(target + index * stride)[:] = _row(source + index, LANES * (LANES - 1) + 1)[::LANES]
