"""Raw memory access for the kernels. Nothing here checks an address.

Kernels hold addresses rather than arrays because Numba counts references to every array that a
recursion passes down, which alone makes a search two to three times slower.
"""

import ctypes
import struct
from typing import Any

from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from games.bits import word
from solver.jit.native import native
from solver.jit.numba_internals import (
    POINTER,
    WORD,
    ThreadLocal,
    call_external,
    for_range,
    item_pointer,
    pack_array,
)

_BYTE, _INT, _DOUBLE_WORD = ir.IntType(8), ir.IntType(32), ir.IntType(128)
_PAIR = ir.VectorType(WORD, 2)


class _VolatileLoad(ir.LoadInstr):  # type: ignore[misc]
    """A load that LLVM may neither split nor repeat. llvmlite has no flag for it."""

    def descr(self, text: list[str]) -> None:
        super().descr(text)
        text[-1] = text[-1].replace("load ", "load volatile ", 1)


class _VolatileStore(ir.StoreInstr):  # type: ignore[misc]
    def descr(self, text: list[str]) -> None:
        super().descr(text)
        text[-1] = text[-1].replace("store ", "store volatile ", 1)


def _at(builder: Any, address: Any) -> Any:
    return builder.inttoptr(address, POINTER)


@native(lambda b, address: b.load_atomic(_at(b, address), "monotonic", 8, typ=WORD))
def load(address: int) -> int:
    """Read a word that another thread may write. A plain read could be hoisted out of a loop."""
    return ctypes.c_int64.from_address(int(address)).value


def _emit_store(builder: Any, address: Any, value: Any) -> None:
    builder.store(value, _at(builder, address), align=8).__class__ = _VolatileStore


@native(_emit_store, types.void)
def store(address: int, value: int) -> None:
    """Write a word that another thread may read."""
    ctypes.c_int64.from_address(int(address)).value = int(value)


@native(lambda b, address, amount: b.atomic_rmw("add", _at(b, address), amount, "monotonic"))
def fetch_add(address: int, amount: int) -> int:
    """Add to a shared word in one step, and return what it held."""
    before = load(address)
    store(address, before + amount)
    return before


@native(lambda b, address: b.sext(b.load(_at(b, address), typ=_BYTE), WORD))
def load_byte(address: int) -> int:
    """Read a signed byte."""
    return ctypes.c_int8.from_address(int(address)).value


def _emit_load_pair(builder: Any, address: Any) -> Any:
    pair = builder.load(_at(builder, address), align=16, typ=_PAIR)
    pair.__class__ = _VolatileLoad
    return pack_array(builder, [builder.extract_element(pair, _INT(i)) for i in (0, 1)])


def _emit_store_pair(builder: Any, address: Any, first: Any, second: Any) -> None:
    pair = builder.insert_element(_PAIR(ir.Undefined), first, _INT(0))
    pair = builder.insert_element(pair, second, _INT(1))
    builder.store(pair, _at(builder, address), align=16).__class__ = _VolatileStore


@native(_emit_load_pair, types.UniTuple(types.int64, 2))
def load_pair(address: int) -> tuple[int, int]:
    """Read two words, aligned to 16 bytes, with one instruction."""
    return struct.unpack("qq", ctypes.string_at(int(address), 16))


@native(_emit_store_pair, types.void)
def store_pair(address: int, first: int, second: int) -> None:
    """Write two words, aligned to 16 bytes, with one instruction."""
    (ctypes.c_char * 16).from_address(int(address)).raw = struct.pack("qq", first, second)


def _emit_prefetch(builder: Any, address: Any) -> None:
    for_reading, every_level, as_data = _INT(0), _INT(3), _INT(1)
    pointer = _at(builder, address)
    call_external(
        builder, "llvm.prefetch.p0", ir.VoidType(), pointer, for_reading, every_level, as_data
    )


@native(_emit_prefetch, types.void)
def prefetch(address: int) -> None:
    """Start fetching a cache line that will be read soon."""


def _emit_multiply_high(builder: Any, left: Any, right: Any) -> Any:
    product = builder.mul(builder.zext(left, _DOUBLE_WORD), builder.zext(right, _DOUBLE_WORD))
    return builder.trunc(builder.lshr(product, _DOUBLE_WORD(64)), WORD)


@native(_emit_multiply_high)
def multiply_high(left: int, right: int) -> int:
    """The high word of the unsigned product."""
    return word((int(left) % (1 << 64)) * (int(right) % (1 << 64)) >> 64)


@native(lambda b, state, index: b.load(item_pointer(b, state, index), typ=WORD))
def state_word(state: NDArray[Any], index: int) -> int:
    """One word of a state whose memory is padded with zeros to whole words."""
    return int.from_bytes(state.tobytes()[8 * index : 8 * index + 8], "little", signed=True)


def _emit_copy_state(builder: Any, target: Any, source: Any, words: Any) -> None:
    with for_range(builder, words) as loop:
        # Atomic loads are never merged. One wide load of words just written would stall.
        place = item_pointer(builder, source, loop.index)
        value = builder.load_atomic(place, "unordered", 8, typ=WORD)
        builder.store(value, item_pointer(builder, target, loop.index))


@native(_emit_copy_state, types.void)
def copy_state(target: NDArray[Any], source: NDArray[Any], words: int) -> None:
    """Copy one state, padded to ``words`` whole words, over another."""
    target[...] = source


FAULTY_STATE = ThreadLocal("solver_faulty_state")


@native(lambda b, state: FAULTY_STATE.emit_set(b, b.ptrtoint(state.data, WORD)), types.void)
def note_faulty_state(state: NDArray[Any]) -> None:
    """Leave a state's address where the exception that is about to be raised will find it."""
    FAULTY_STATE.set(state.ctypes.data)
