"""LLVM IR for integer arithmetic that gives Python's result, or else says that it cannot.

A number is held in a 64-bit word, which is read with no sign if its classes say so. NumPy's 32-bit
and 64-bit integers wrap, as a hash wants them to. Any other result that does not fit is *in doubt*.
"""

import operator
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import types

from solver.jit.numba_internals import WORD, for_range, shift, variable
from solver.jit.semantics.numbers import (
    COMPARISONS,
    CONVERSIONS,
    SIGNED,
    UNSIGNED,
    Class,
    Outcome,
    Span,
    is_unsigned,
    span_of,
)

TOO_WIDE = "an integer outgrows 64 bits; mask it, use np.int64 to wrap, or keep it in two words"
TOO_NARROW = "a NumPy integer overflows its type; widen it first with int(), or mask the result"
MIXED_SIGNS = "uint64 meets a signed integer; convert one of them, or use int64 throughout"
NEGATIVE = "a power or a shift is negative; divide instead, or shift the other way"
WRONG_CLASS = "NumPy's booleans or integers refuse this operator; convert them with int()"

_WIDE, _FALSE = ir.IntType(128), ir.IntType(1)(0)
_CHECKED = {operator.add: "add", operator.sub: "sub", operator.mul: "mul"}
_BITWISE = {operator.and_: "and_", operator.or_: "or_", operator.xor: "xor"}


class Number(NamedTuple):
    word: Any
    is_unsigned: bool


class Use(NamedTuple):
    """What becomes of a result."""

    is_masked: bool
    """Only its low bits matter."""
    is_stored: bool
    """It goes straight into an array."""


class Arithmetic:
    """``doubt_if(condition, reason)`` must leave the function if the condition holds."""

    def __init__(self, context: Any, builder: Any, doubt_if: Callable[[Any, str], None]) -> None:
        self._context, self._builder, self._doubt_if = context, builder, doubt_if

    def read_as(self, number: Number, unsigned: bool) -> Any:
        """The word, which the two readings agree on unless its top bit is set."""
        if number.is_unsigned != unsigned:
            self._doubt_if(self._builder.icmp_signed("<", number.word, WORD(0)), MIXED_SIGNS)
        return number.word

    def require_within(self, number: Number, span: Span | None, reason: str) -> None:
        if span is not None:
            held = UNSIGNED if number.is_unsigned else SIGNED
            least, most = max(span[0], held[0]), min(span[1], held[1])
            if (least, most) != held:
                above_least = self._builder.sub(number.word, WORD(least))
                is_outside = self._builder.icmp_unsigned(">", above_least, WORD(most - least))
                self._doubt_if(is_outside, reason)

    def apply(self, function: Any, operands: Sequence[Number], ends: Outcome, use: Use) -> Number:
        if ends.may_raise:
            self._doubt_if(ir.IntType(1)(1), WRONG_CLASS)
        for operand, span in zip(operands, ends.spans, strict=True):
            self.require_within(operand, span, TOO_NARROW)
        if function in COMPARISONS:
            return Number(self._compare(COMPARISONS[function], *operands), False)
        if ends.classes == {np.bool_}:  # NumPy adds booleans with ``or``, and inverts with ``not``.
            if function is operator.invert:
                function, operands = operator.xor, [*operands, Number(WORD(1), False)]
            function = operator.or_ if function is operator.add else function

        unsigned, wrapping = is_unsigned(ends.classes), _wrapping_class(function, ends.classes, use)
        word = self._compute(function, operands, unsigned, is_exact=wrapping is None)
        if wrapping is None:
            self.require_within(Number(word, unsigned), span_of(ends.classes), TOO_NARROW)
        elif wrapping.itemsize < 8:
            extend = self._builder.sext if wrapping.kind == "i" else self._builder.zext
            word = extend(self._builder.trunc(word, ir.IntType(8 * wrapping.itemsize)), WORD)
        return Number(word, unsigned)

    def _compare(self, symbol: str, left: Number, right: Number) -> Any:
        builder = self._builder
        if left.is_unsigned == right.is_unsigned:
            compare = builder.icmp_unsigned if left.is_unsigned else builder.icmp_signed
            return builder.zext(compare(symbol, left.word, right.word), WORD)
        wide = (
            (builder.zext if n.is_unsigned else builder.sext)(n.word, _WIDE) for n in (left, right)
        )
        return builder.zext(builder.icmp_signed(symbol, *wide), WORD)

    def _compute(
        self, function: Any, operands: Sequence[Number], unsigned: bool, *, is_exact: bool
    ) -> Any:
        """The result's word. Unless it ``is_exact``, it is right only modulo 2 ** 64."""
        builder, left, right = self._builder, operands[0], operands[-1]

        def read(number: Number) -> Any:
            return self.read_as(number, unsigned) if is_exact else number.word

        def combine(name: str, first: Any, second: Any) -> Any:
            word, overflows = self._with_overflow(name, first, second, unsigned, is_exact)
            self._doubt_if(overflows, TOO_WIDE)
            return word

        if function in CONVERSIONS or function is operator.pos:
            return read(left)
        if function is operator.and_:  # A sign survives only where both operands have it.
            return builder.and_(left.word, right.word)
        if function in _BITWISE:
            return getattr(builder, _BITWISE[function])(read(left), read(right))
        if function in _CHECKED:
            return combine(_CHECKED[function], read(left), read(right))
        if function is operator.invert:
            return builder.not_(read(left))
        if function is operator.neg:
            return combine("sub", WORD(0), read(left))
        if function is operator.abs and not left.is_unsigned:
            is_negative = builder.icmp_signed("<", left.word, WORD(0))
            return combine("mul", left.word, builder.select(is_negative, WORD(-1), WORD(1)))
        if function is operator.abs:
            return read(left)
        if function in (operator.floordiv, operator.mod):
            return read(self._divide(function, left, right))

        self.require_within(right, (0, SIGNED[1]), NEGATIVE)
        if function is operator.pow:
            return self._power(read(left), right.word, combine)
        if function is operator.rshift:
            way = "lshr" if left.is_unsigned else "ashr"
            return read(left._replace(word=shift(builder, way, left.word, right.word)))
        word = shift(builder, "shl", read(left), right.word)
        if is_exact:
            back = shift(builder, "lshr" if unsigned else "ashr", word, right.word)
            self._doubt_if(builder.icmp_signed("!=", back, left.word), TOO_WIDE)
        return word

    def _with_overflow(
        self, name: str, left: Any, right: Any, unsigned: bool, is_exact: bool
    ) -> tuple[Any, Any]:
        builder = self._builder
        if not is_exact:
            return getattr(builder, name)(left, right), _FALSE
        pair = getattr(builder, f"{'u' if unsigned else 's'}{name}_with_overflow")(left, right)
        return builder.extract_value(pair, 0), builder.extract_value(pair, 1)

    def _divide(self, function: Any, left: Number, right: Number) -> Number:
        """Numba's own, which rounds down and raises at zero."""
        builder, unsigned = self._builder, left.is_unsigned or right.is_unsigned
        words = self.read_as(left, unsigned), self.read_as(right, unsigned)
        if function is operator.floordiv and not unsigned:
            is_least = builder.icmp_signed("==", left.word, WORD(SIGNED[0]))
            is_negated = builder.icmp_signed("==", right.word, WORD(-1))
            self._doubt_if(builder.and_(is_least, is_negated), TOO_WIDE)
        kind = types.uint64 if unsigned else types.int64
        divide = self._context.get_function(function, kind(kind, kind))
        return Number(divide(builder, words), unsigned)

    def _power(self, base: Any, exponent: Any, combine: Callable[[str, Any, Any], Any]) -> Any:
        """By squaring, from the exponent's top bit down, so that no step outgrows the result."""
        builder, power = self._builder, variable(self._builder, WORD(1))
        length = builder.sub(WORD(64), builder.ctlz(exponent, _FALSE))
        with for_range(builder, length) as loop:
            place = builder.sub(builder.sub(length, WORD(1)), loop.index)
            is_set = builder.trunc(builder.lshr(exponent, place), ir.IntType(1))
            square = combine("mul", builder.load(power), builder.load(power))
            builder.store(combine("mul", square, builder.select(is_set, base, WORD(1))), power)
        return builder.load(power)


def _holds(each: Class, constants: set[int]) -> bool:
    """Whether this is one of NumPy's integers, and cutting these down to it changes none."""
    return issubclass(each, np.integer) and all(
        np.iinfo(each).min <= number <= np.iinfo(each).max for number in constants
    )


def _wrapping_class(function: Any, classes: frozenset[Class], use: Use) -> np.dtype[Any] | None:
    """The type to cut a result down to, or ``None`` if it must fit as it is.

    A sum that overflows a small type, or any cell of an array but a word, is a slip as a rule.
    """
    constants = {each for each in classes if isinstance(each, int)}
    (first, *others) = classes - constants or [int]
    if others or not _holds(first, constants):
        is_word = use.is_masked and span_of(classes) is None
        return np.dtype(np.int64) if is_word else None
    kind = np.dtype(first)
    is_sum = function in (operator.add, operator.sub)
    is_arithmetic = is_sum or function in (operator.mul, operator.neg, operator.pow, operator.abs)
    is_slip = (
        is_arithmetic if kind.itemsize < 4 else kind.itemsize == 4 and is_sum and use.is_stored
    )
    return None if is_slip and not use.is_masked else kind
