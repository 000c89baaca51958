"""Intrinsics that work on several numbers at once (SIMD), and on a word's scattered bits.

As in ``intrinsics.py``, the Python body is the definition. Those that take a state read it four
words at a time, and so may read a little past its end.
"""

import ctypes
import functools
from collections.abc import Callable
from operator import or_
from typing import Any

from llvmlite import ir
from numpy.typing import NDArray

from games.base.bits import word
from solver.jit.intrinsics import VolatileLoad, native, state_word
from solver.jit.numba_internals import (
    POINTER,
    WORD,
    call_external,
    for_range,
    has_feature,
    item_pointer,
    variable,
)
from solver.jit.records import Words

_BYTE, _INT, _FOUR_WORDS = ir.IntType(8), ir.IntType(32), ir.VectorType(WORD, 4)


def _four_words(builder: Any, array: Any, first: Any) -> Any:
    return builder.load(item_pointer(builder, array, first), align=8, typ=_FOUR_WORDS)


def _repeated(builder: Any, value: Any, count: int) -> Any:
    first = builder.insert_element(ir.VectorType(value.type, count)(ir.Undefined), value, _INT(0))
    return builder.shuffle_vector(first, first, ir.VectorType(_INT, count)(None))


def _first_of(builder: Any, words: Any, count: Any) -> Any:
    """Four words, with zeros for any after so many."""
    wanted = builder.icmp_signed("<", _FOUR_WORDS([0, 1, 2, 3]), _repeated(builder, count, 4))
    return builder.select(wanted, words, _FOUR_WORDS(None))


def _as_bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(flags.type.count)), WORD)


def _emit_unequal_words(builder: Any, state: Any, other: Any, first: Any) -> Any:
    words = (_four_words(builder, each, first) for each in (state, other))
    return _as_bits(builder, builder.icmp_signed("!=", *words))


@native(_emit_unequal_words)
def unequal_words(state: NDArray[Any], other: NDArray[Any], first: int) -> int:
    """A bit for each of four words in which two states differ."""
    words = range(first, first + 4)
    return sum((state_word(state, at) != state_word(other, at)) << at - first for at in words)


def _reduced(builder: Any, name: str, count: Any, terms: Callable[[Any], Any]) -> Any:
    """The ``add`` or the ``or`` of so many terms. ``terms`` makes four, from an index on."""
    total = variable(builder, _FOUR_WORDS(None))
    with for_range(builder, builder.lshr(builder.add(count, WORD(3)), WORD(2))) as loop:
        first = builder.shl(loop.index, WORD(2))
        wanted = _first_of(builder, terms(first), builder.sub(count, first))
        combine = builder.add if name == "add" else builder.or_
        builder.store(combine(builder.load(total), wanted), total)
    return call_external(builder, f"llvm.vector.reduce.{name}.v4i64", WORD, builder.load(total))


def _emit_shifted_sum(builder: Any, state: Any, count: Any, table: Any, shifts: Any) -> Any:
    def terms(first: Any) -> Any:
        places = _four_words(builder, table, builder.add(shifts, first))
        return builder.shl(_four_words(builder, state, first), places)

    return _reduced(builder, "add", count, terms)


@native(_emit_shifted_sum)
def shifted_sum(state: NDArray[Any], count: int, table: Words, shifts: int) -> int:
    """The sum of a state's words, each shifted left by its entry from ``table[shifts]`` on."""
    return word(sum(state_word(state, at) << int(table[shifts + at]) for at in range(count)))


def _emit_stray_bits(builder: Any, state: Any, count: Any, table: Any) -> Any:
    def terms(first: Any) -> Any:
        offsets = builder.sub(
            _four_words(builder, state, first), _four_words(builder, table, first)
        )
        masks = _four_words(builder, table, builder.add(count, first))
        return builder.and_(offsets, builder.xor(masks, _FOUR_WORDS([-1] * 4)))

    return _reduced(builder, "or", count, terms)


@native(_emit_stray_bits)
def stray_bits(state: NDArray[Any], count: int, table: Words) -> int:
    """Those of each word less its low that its mask lacks. The table has lows, and then masks."""
    stray = 0
    for at in range(count):
        stray |= state_word(state, at) - int(table[at]) & ~int(table[count + at])
    return word(stray)


def _emit_packed_words(builder: Any, state: Any, first: Any, count: Any, width: Any) -> Any:
    def terms(at: Any) -> Any:
        places = builder.add(_FOUR_WORDS([0, 1, 2, 3]), _repeated(builder, at, 4))
        shifts = builder.mul(places, _repeated(builder, width, 4))
        return builder.shl(_four_words(builder, state, builder.add(first, at)), shifts)

    return _reduced(builder, "add", count, terms)


@native(_emit_packed_words)
def packed_words(state: NDArray[Any], first: int, count: int, width: int) -> int:
    """So many of a state's words as the digits of one, each ``width`` bits above the last."""
    return word(sum(state_word(state, first + at) << at * width for at in range(count)))


def _emit_bits_in_use(builder: Any, state: Any, count: Any, low: Any) -> Any:
    def terms(first: Any) -> Any:
        return builder.sub(_four_words(builder, state, first), _repeated(builder, low, 4))

    return _reduced(builder, "or", count, terms)


@native(_emit_bits_in_use)
def bits_in_use(state: NDArray[Any], count: int, low: int) -> int:
    """Those that are set in any of a state's words, less ``low``."""
    return word(functools.reduce(or_, (state_word(state, at) - low for at in range(count))))


def _emit_bytes_equal_to(builder: Any, address: Any, byte: Any) -> Any:
    wanted = _repeated(builder, builder.trunc(byte, _BYTE), 16)
    held = builder.load(builder.inttoptr(address, POINTER), align=16, typ=wanted.type)
    held.__class__ = VolatileLoad
    return _as_bits(builder, builder.icmp_signed("==", held, wanted))


@native(_emit_bytes_equal_to)
def bytes_equal_to(address: int, byte: int) -> int:
    """A bit for each of 16 aligned bytes that has this value."""
    held = ctypes.string_at(int(address), 16)
    return sum(1 << place for place in range(16) if held[place] == byte)


def _emit_deposit(builder: Any, code: Any, mask: Any) -> Any:
    if has_feature("bmi2"):
        return call_external(builder, "llvm.x86.bmi.pdep.64", WORD, code, mask)
    spread, rest = variable(builder, WORD(0)), variable(builder, code)
    with for_range(builder, WORD(64)) as loop:
        wanted = builder.and_(builder.lshr(mask, loop.index), WORD(1))
        found = builder.shl(builder.and_(builder.load(rest), wanted), loop.index)
        builder.store(builder.or_(builder.load(spread), found), spread)
        builder.store(builder.lshr(builder.load(rest), wanted), rest)
    return builder.load(spread)


@native(_emit_deposit)
def deposit(code: int, mask: int) -> int:
    """The reverse of ``bits.extract``: spread the low bits over those that ``mask`` selects."""
    places = (place for place in range(64) if int(mask) >> place & 1)
    return word(sum((int(code) >> index & 1) << place for index, place in enumerate(places)))
