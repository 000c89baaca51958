"""What Python's and NumPy's integers do under each operator, found out by trying it.

A *class* here is ``int``, ``bool``, ``float``, one of NumPy's scalar types or ``Unsigned``. A
Python integer may stand in for one too, and then means that very number.
"""

import functools
import itertools
import operator
from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

Class = Any
Span = tuple[int, int]
"""The least and the most."""

SIGNED, UNSIGNED = (-(2**63), 2**63 - 1), (0, 2**64 - 1)
EXACT_FLOATS = -(2**53), 2**53

COMPARISONS = {
    operator.lt: "<",
    operator.le: "<=",
    operator.eq: "==",
    operator.gt: ">",
    operator.ge: ">=",
    operator.ne: "!=",
}
CONVERSIONS = {int, *(np.dtype(f"{sign}{size}").type for sign in "iu" for size in (1, 2, 4, 8))}
MODULAR = {
    *(operator.add, operator.sub, operator.mul, operator.neg, operator.pos, operator.lshift),
    *(operator.and_, operator.or_, operator.xor, operator.invert),
}
"""Their result's low bits follow from their operands' low bits, a shift's count apart."""
OPERATORS = {
    *(*COMPARISONS, *CONVERSIONS, *MODULAR),
    *(
        operator.floordiv,
        operator.mod,
        operator.truediv,
        operator.rshift,
        operator.pow,
        operator.abs,
    ),
}


class Unsigned(int):
    """Stands for a Python integer that may need all 64 bits, and so is held with no sign."""


class Outcome(NamedTuple):
    classes: frozenset[Class]
    """Those that the result may have."""
    may_raise: bool
    """Whether the operator may refuse its operands' classes, whatever their values."""
    spans: tuple[Span | None, ...]
    """For each operand, what it must fit: NumPy refuses ``np.int8(1) + 200``."""


def is_numpy(each: Class) -> bool:
    return isinstance(each, type) and issubclass(each, np.integer | np.bool_)


def is_python_int(each: Class) -> bool:
    return each is int or each is Unsigned or isinstance(each, int)


def widened(each: Class) -> Class:
    """The class of a constant."""
    return (Unsigned if each > SIGNED[1] else int) if isinstance(each, int) else each


def is_unsigned(classes: Iterable[Class]) -> bool:
    """Whether a word that holds any of these is to be read with no sign."""
    return not {np.uint64, Unsigned}.isdisjoint(map(widened, classes))


def span_of(classes: Iterable[Class]) -> Span | None:
    """The numbers that every one of these can hold, if that is fewer than a word can."""
    spans = [_span(each) for each in classes if isinstance(each, type)]
    return _common(span for span in spans if span not in (None, SIGNED, UNSIGNED))


def _span(each: Class) -> Span | None:
    if issubclass(each, np.integer):
        return int(np.iinfo(each).min), int(np.iinfo(each).max)
    return (0, 1) if each is np.bool_ else EXACT_FLOATS if each in (float, np.float64) else None


def _common(spans: Iterable[Any]) -> Span | None:
    ends = [*zip(*spans, strict=True)]
    return (max(ends[0]), min(ends[1])) if ends else None


@functools.lru_cache(maxsize=4096)
def outcome(function: Any, *operands: frozenset[Class]) -> Outcome:
    classes, may_raise, spans = set[Class](), False, [list[Any]() for _ in operands]
    for chosen in itertools.product(*operands):
        try:
            classes.add(result := _result(function, chosen))
        except TypeError:
            may_raise = True
            continue
        if is_numpy(result) and (function not in COMPARISONS or np.bool_ in chosen):
            least, most = SIGNED if result is np.bool_ else _span(result) or SIGNED
            for each, limits in zip(chosen, spans, strict=True):
                fits = isinstance(each, int) and least <= each <= most
                limits += [(least, most)] * (is_python_int(each) and not fits)
    return Outcome(frozenset(classes), may_raise, tuple(map(_common, spans)))


def _result(function: Any, operands: tuple[Class, ...]) -> Class:
    with np.errstate(all="ignore"):
        result = type(function(*(1 if is_python_int(each) else each(1) for each in operands)))
    if result is not int:
        return result
    if all(isinstance(each, int) for each in operands):
        return _folded(function, operands)

    # A result is held with no sign if an operand is, unless it is small or likely to be negative.
    left, right = operands[0], operands[-1]
    is_small = [isinstance(each, int) and 0 <= each <= SIGNED[1] for each in operands]
    if function in (operator.neg, operator.invert) or (function is operator.and_ and any(is_small)):
        return int
    if (function, is_small[-1]) in ((operator.mod, True), (operator.sub, False)):
        return int
    is_shift = function in (operator.lshift, operator.rshift, operator.pow)
    return Unsigned if is_unsigned([left] if is_shift else [left, right]) else int


def _folded(function: Any, operands: tuple[int, ...]) -> Class:
    is_growing = function in (operator.pow, operator.lshift)
    try:
        number = None if is_growing and operands[-1] > 64 else function(*operands)
    except (ArithmeticError, ValueError):
        return int
    return number if isinstance(number, int) and SIGNED[0] <= number <= UNSIGNED[1] else int
