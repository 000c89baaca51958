"""Python functions with hand-written machine code for compiled callers: memory and bit tricks.

The Python body stays the definition: it documents the function and runs when the JIT is off.
"""

import ctypes
import inspect
import struct
import threading
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable
from numpy.typing import NDArray

from games.base import bits
from games.base.bits import word
from solver.jit.numba_internals import (
    POINTER,
    WORD,
    ThreadLocal,
    call_external,
    for_range,
    has_feature,
    item_pointer,
    pack_array,
    raise_if,
    shift,
    stack_pointer,
    variable,
)

Function = TypeVar("Function", bound=Callable[..., Any])

_EXACT, _INEXACT = 2**53, "a float stands where an integer is needed"

#: Every function with a native body.
NATIVE_FUNCTIONS: set[Callable[..., Any]] = set()


def native(
    emit: Callable[..., Any],
    returns: Any = types.int64,
    *,
    checked: Callable[..., Any] | None = None,
) -> Callable[[Function], Function]:
    """Compiled callers get the code of ``emit(builder, *arguments)`` inline.

    An integer reaches ``emit`` as a 64-bit word and an array as Numba's array structure. A
    user's function gets ``checked`` instead, if there is one.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, types.int64)
            for kind, value in zip(signature.args, values, strict=True)
        ]
        result = (checked if checked and context.enable_boundscheck else emit)(builder, *arguments)
        return context.get_dummy_value() if returns is types.void else result

    def register(function: Function) -> Function:
        def typer(*kinds: Any) -> Any:
            fit = all(isinstance(k, types.Integer | types.Boolean | types.Array) for k in kinds)
            return returns if fit else None

        typer.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
        type_callable(function)(lambda context: typer)
        lower_builtin(function, *[types.Any] * function.__code__.co_argcount)(lower)
        NATIVE_FUNCTIONS.add(function)
        return function

    return register


def exact_word(number: Any) -> int:
    """A number of any type as a 64-bit word. A float must be whole, and too small to be rounded."""
    is_float = isinstance(number, float | np.floating)
    if is_float and not (number.is_integer() and abs(number) < _EXACT):
        raise ValueError(_INEXACT)
    if not -(2**63) <= int(number) < 2**64:
        raise OverflowError(f"a word has 64 bits, and not {int(number).bit_length()}")
    return word(number)


@type_callable(exact_word)  # type: ignore[untyped-decorator]
def _type_exact_word(context: Any) -> Any:
    def typer(number: Any) -> Any:
        is_real = isinstance(_unless_none(number), types.Integer | types.Boolean | types.Float)
        return types.int64 if is_real else None

    return typer


@lower_builtin(exact_word, types.Any)  # type: ignore[untyped-decorator]
def _lower_exact_word(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (given,), (number,) = signature.args, values
    number = context.cast(builder, number, given, kind := _unless_none(given))
    if isinstance(kind, types.Float):
        real = context.cast(builder, number, kind, types.float64)
        size, floor = (
            call_external(builder, f"llvm.{f}.f64", real.type, real) for f in ("fabs", "floor")
        )
        is_rounded = builder.fcmp_unordered(">=", size, real.type(_EXACT))
        is_fraction = builder.fcmp_unordered("!=", floor, real)
        raise_if(context, builder, builder.or_(is_rounded, is_fraction), ValueError, _INEXACT)
    return context.cast(builder, number, kind, types.int64)


def _unless_none(kind: Any) -> Any:
    """A function whose ``if`` has no ``else`` may return ``None``, as far as Numba can tell."""
    return kind.type if isinstance(kind, types.Optional) else kind


NATIVE_FUNCTIONS.add(exact_word)


# Raw memory access for the kernels. Nothing here checks an address.
#
# Kernels hold addresses rather than arrays because Numba counts references to every array that a
# recursion passes down, which alone makes a search two to three times slower.

_BYTE, _INT, _DOUBLE_WORD = ir.IntType(8), ir.IntType(32), ir.IntType(128)
_PAIR = ir.VectorType(WORD, 2)
_ONE_STEP = threading.Lock()


class VolatileLoad(ir.LoadInstr):  # type: ignore[misc]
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
def load_word(address: int) -> int:
    """Read a word that another thread may write. A plain read could be hoisted out of a loop."""
    return ctypes.c_int64.from_address(int(address)).value


def _emit_store(builder: Any, address: Any, value: Any) -> None:
    builder.store(value, _at(builder, address), align=8).__class__ = _VolatileStore


@native(_emit_store, types.void)
def store_word(address: int, value: int) -> None:
    """Write a word that another thread may read."""
    ctypes.c_int64.from_address(int(address)).value = int(value)


@native(lambda b, address, amount: b.atomic_rmw("add", _at(b, address), amount, "monotonic"))
def fetch_add(address: int, amount: int) -> int:
    """Add to a shared word in one step, and return what it held."""
    with _ONE_STEP:
        before = load_word(address)
        store_word(address, before + amount)
    return before


@native(lambda b, address, bits: b.atomic_rmw("or", _at(b, address), bits, "monotonic"))
def fetch_or(address: int, bits: int) -> int:
    """Set bits of a shared word in one step, and return what it held."""
    with _ONE_STEP:
        before = load_word(address)
        store_word(address, before | word(bits))
    return before


def _emit_fetch_add_item(builder: Any, array: Any, index: Any, amount: Any) -> Any:
    item, step = item_pointer(builder, array, index, _INT), builder.trunc(amount, _INT)
    return builder.sext(builder.atomic_rmw("add", item, step, "monotonic"), WORD)


@native(_emit_fetch_add_item)
def fetch_add_item(array: NDArray[np.int32], index: int, amount: int) -> int:
    """As ``fetch_add``, for a 32-bit item of an array."""
    with _ONE_STEP:
        before = int(array[index])
        array[index] += np.int32(amount)
    return before


@native(lambda b, address: b.sext(b.load(_at(b, address), typ=_BYTE), WORD))
def load_byte(address: int) -> int:
    """Read a signed byte."""
    return ctypes.c_int8.from_address(int(address)).value


@native(lambda b, address, value: b.store(b.trunc(value, _BYTE), _at(b, address)), types.void)
def store_byte(address: int, value: int) -> None:
    ctypes.c_int8.from_address(int(address)).value = int(value)


def _emit_load_pair(builder: Any, address: Any) -> Any:
    pair = builder.load(_at(builder, address), align=16, typ=_PAIR)
    pair.__class__ = VolatileLoad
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


_FEW_WORDS = 16


def _emit_copy_state(builder: Any, target: Any, source: Any, words: Any) -> None:
    with builder.if_else(builder.icmp_signed(">", words, WORD(_FEW_WORDS))) as (many, few):
        with many:
            start, origin = (item_pointer(builder, each, WORD(0)) for each in (target, source))
            size, is_volatile = builder.mul(words, WORD(8)), ir.IntType(1)(0)
            call_external(
                builder, "llvm.memcpy.p0.p0.i64", ir.VoidType(), start, origin, size, is_volatile
            )
        with few, for_range(builder, words) as loop:
            # Atomic loads are never merged. One wide load of words just written would stall.
            place = item_pointer(builder, source, loop.index)
            value = builder.load_atomic(place, "unordered", 8, typ=WORD)
            builder.store(value, item_pointer(builder, target, loop.index))


@native(_emit_copy_state, types.void)
def copy_state(target: NDArray[Any], source: NDArray[Any], words: int) -> None:
    """Copy one state, padded to ``words`` whole words, over another."""
    target[...] = source


@native(stack_pointer)
def stack_address() -> int:
    """About where the stack has come to. Plain Python limits its own recursion."""
    return 0


FAULTY_STATE = ThreadLocal("solver_faulty_state")


@native(lambda b, state: FAULTY_STATE.emit_set(b, b.ptrtoint(state.data, WORD)), types.void)
def note_faulty_state(state: NDArray[Any]) -> None:
    """Leave a state's address where the exception that is about to be raised will find it."""
    FAULTY_STATE.set(state.ctypes.data)


# The machine instructions behind ``games.base.bits``.

_ZERO_IS_ALLOWED = ir.IntType(1)(0)


def _emit_extract(builder: Any, word: Any, mask: Any) -> Any:
    if has_feature("bmi2"):
        return call_external(builder, "llvm.x86.bmi.pext.64", WORD, word, mask)
    packed = variable(builder, WORD(0))
    with for_range(builder, WORD(64)) as loop:
        place = builder.sub(WORD(63), loop.index)
        wanted = builder.and_(builder.lshr(mask, place), WORD(1))
        found = builder.and_(builder.lshr(word, place), wanted)
        builder.store(builder.or_(builder.shl(builder.load(packed), wanted), found), packed)
    return builder.load(packed)


def _emit_select(builder: Any, condition: Any, chosen: Any, otherwise: Any) -> Any:
    choice = builder.select(builder.icmp_signed("!=", condition, WORD(0)), chosen, otherwise)
    choice.set_metadata("unpredictable", builder.module.add_metadata([]))
    return choice


def register() -> None:
    """Teach Numba the functions of ``games.base.bits``."""
    native(
        lambda b, index: b.shl(WORD(1), index),
        checked=lambda b, index: shift(b, "shl", WORD(1), index),
    )(bits.bit)
    native(lambda b, word: b.ctpop(word))(bits.popcount)
    native(lambda b, word: b.cttz(word, _ZERO_IS_ALLOWED))(bits.lowest_bit)
    native(lambda b, word: b.sub(WORD(64), b.ctlz(word, _ZERO_IS_ALLOWED)))(bits.bit_length)
    native(
        lambda b, word, places: b.lshr(word, places),
        checked=lambda b, word, places: shift(b, "lshr", word, places),
    )(bits.shift_right)
    native(lambda b, word: b.bswap(word))(bits.swap_bytes)
    native(_emit_select)(bits.select)
    native(_emit_extract)(bits.extract)
