"""The machine instructions behind ``games.bits``."""

from typing import Any

from llvmlite import ir
from numba.core import cgutils

from games import bits
from solver.jit.cpu import has_feature
from solver.jit.native import WORD, call_llvm, native

_ZERO_IS_ALLOWED = ir.IntType(1)(0)


def _emit_extract(builder: Any, word: Any, mask: Any) -> Any:
    if has_feature("bmi2"):
        return call_llvm(builder, "llvm.x86.bmi.pext.64", WORD, word, mask)
    packed = cgutils.alloca_once_value(builder, WORD(0))
    with cgutils.for_range(builder, WORD(64)) as loop:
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
    """Teach Numba the functions of ``games.bits``."""
    native(lambda b, index: b.shl(WORD(1), index))(bits.bit)
    native(lambda b, word: b.ctpop(word))(bits.popcount)
    native(lambda b, word: b.cttz(word, _ZERO_IS_ALLOWED))(bits.lowest_bit)
    native(lambda b, word: b.sub(WORD(64), b.ctlz(word, _ZERO_IS_ALLOWED)))(bits.bit_length)
    native(lambda b, word, places: b.lshr(word, places))(bits.shift_right)
    native(lambda b, word: b.bswap(word))(bits.swap_bytes)
    native(_emit_select)(bits.select)
    native(_emit_extract)(bits.extract)
