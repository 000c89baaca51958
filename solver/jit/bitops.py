"""The machine instructions behind ``games.bits``."""

from typing import Any

from llvmlite import ir

from games import bits
from solver.jit.native import native
from solver.jit.numba_internals import WORD, call_external, for_range, has_feature, shift, variable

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
    """Teach Numba the functions of ``games.bits``."""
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
