"""Which of Numba's own functions are known to do what Python's and NumPy's do, and when.

A rule that calls any other is answered by Python. So a difference that nobody has thought of costs
time, and not a wrong value. ``tests/jit/test_python_semantics.py`` tries every name here.
"""

import math
import operator
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
from numba import types

Condition = Callable[..., Any]
"""Compiled, and given the first arguments of a call. It is true if the two would agree."""

# They move, count or compare numbers, and so agree on floats too.
_EXACT = {
    *("abs", "all", "any", "bool", "chr", "dict", "divmod", "enumerate", "float", "hash", "int"),
    *("iter", "len", "list", "max", "min", "next", "ord", "range", "reversed", "round", "set"),
    *("slice", "sorted", "str", "tuple", "zip"),
    *("absolute", "amax", "amin", "append", "argmax", "argmin", "argsort", "argwhere", "array"),
    *("array_equal", "asarray", "astype", "clip", "concatenate", "copy", "count_nonzero", "diag"),
    *("empty", "empty_like", "eye", "fill", "flatnonzero", "flatten", "flip", "fliplr", "flipud"),
    *("full", "full_like", "hstack", "item", "logical_and", "logical_not", "logical_or", "maximum"),
    *("minimum", "ndenumerate", "ndindex", "nonzero", "ones", "ones_like", "ravel", "repeat"),
    *("reshape", "roll", "rot90", "searchsorted", "sign", "sort", "sum", "swapaxes", "take"),
    *("transpose", "unique", "view", "vstack", "where", "zeros", "zeros_like"),
    *("ceil", "floor", "sqrt"),
}
# On floats, the order of their steps shows in the rounding.
_EXACT_ON_INTEGERS = {"arange", "cumsum", "pow", "prod"}
# Python and Numba both call C's, but only Python raises where the result is not finite.
_OF_C = {"atan2", "cos", "exp", "fabs", "gcd", "isinf", "isnan", "log", "log10", "sin", "tanh"}
_OF_C |= {"ceil", "floor", "pow", "sqrt", "trunc"}

_KEYWORDS = {"axis", "dtype", "reverse", "shape", "fill_value", "k", "kind", "side"}
# One more is an array to write to, or for ``round`` a number of digits.
_MOST_ARGUMENTS = {"clip": 3, "round": 1}
_STABLE_SORTS = ("mergesort", "stable")


def agrees(function: Any, given: Sequence[Any], named: dict[str, Any], result: Any) -> bool:
    """Whether a call with these Numba types may stay in machine code. A method is its name."""
    name, kinds = name_of(function), [*given, *named.values()]
    if any(isinstance(kind, types.Dispatcher) for kind in kinds):  # As in ``sorted(key=...)``.
        return False
    if isinstance(function, str) and not isinstance(given[0], types.Array | types.Number):
        return True  # A method of a list, a set, a dictionary or a string.
    if home_of(function) not in ("builtins", "math", "numpy", "_operator", ""):
        return True  # It means what Numba makes of it, or is one of ours.
    if isinstance(function, type) and issubclass(function, np.integer | np.bool_ | BaseException):
        return True
    most = function.nin if isinstance(function, np.ufunc) else _MOST_ARGUMENTS.get(name, math.inf)
    if len(given) > most or not named.keys() <= _KEYWORDS:
        return False
    if name == "argsort":
        return getattr(named.get("kind"), "literal_value", None) in _STABLE_SORTS
    if home_of(function) == "math":
        return name in _OF_C and (name != "log" or len(given) == 1)
    has_floats = any(isinstance(item_type(kind), types.Float) for kind in (*kinds, result))
    return name in {*_EXACT, "float64", "truth"} or (name in _EXACT_ON_INTEGERS and not has_floats)


def condition_on(function: Any, given: Sequence[Any]) -> Condition | None:
    """What must hold of a call's first argument as well."""
    name, first = name_of(function), given[0] if given else None
    if name == "sum" and isinstance(item_type(first), types.Float):
        return _are_whole if isinstance(first, types.Array) else never
    if name == "ravel" and isinstance(first, types.Array) and first.layout == "A":
        return _is_scattered
    return None


def name_of(function: Any) -> str:
    return function if isinstance(function, str) else getattr(function, "__name__", "")


def home_of(function: Any) -> str:
    if isinstance(function, np.ufunc):
        return "numpy"
    return str(getattr(function, "__module__", "")).partition(".")[0]


def item_type(kind: Any) -> Any:
    """That of a number, or of the numbers in an array or a list."""
    while isinstance(kind, types.Array | types.List | types.UniTuple):
        kind = kind.dtype
    return kind


def is_inexact(kind: Any) -> bool:
    """Numba widens a ``float32`` where NumPy does not."""
    return item_type(kind) in (types.float16, types.float32, types.complex64, types.complex128)


def is_plain_on_arrays(function: Any, operands: Sequence[Any]) -> bool:
    """Whether an operator needs no check on arrays, and so may share a loop with others."""
    is_arithmetic = function in (operator.add, operator.sub, operator.mul, operator.neg)
    on_booleans = all(isinstance(item_type(kind), types.Boolean) for kind in operands)
    is_partial = function in (operator.lshift, operator.rshift, operator.pow)
    return not is_partial and not (is_arithmetic and on_booleans)


def condition_on_arrays(function: Any, operands: Sequence[Any]) -> Condition | None:
    """What must hold of an operator's last operand, if it is not plain."""
    items = [*map(item_type, operands)]
    if function in (operator.add, operator.mul):
        return None  # Of booleans: by themselves they are "or" and "and" to Numba too.
    if function in (operator.sub, operator.neg) or isinstance(items[0], types.Boolean):
        return never
    if not all(isinstance(each, types.Integer) for each in items):
        return never
    return _are_counts if isinstance(operands[-1], types.Array) else _is_count


def never() -> bool:
    return False


def _is_count(count: Any) -> Any:
    return 0 <= count < 64


def _are_counts(counts: Any) -> bool:
    for count in counts.flat:  # noqa: SIM110
        if not 0 <= count < 64:
            return False
    return True


def is_whole(number: Any) -> Any:
    """Such floats add up exactly, in any order and by any version of Python's ``sum``."""
    return number % 1 == 0 and abs(number) < 2**40


def _are_whole(numbers: Any) -> bool:
    for number in numbers.flat:  # noqa: SIM110
        if number % 1 or abs(number) > 2**32:
            return False
    return True


def _is_scattered(array: Any) -> Any:
    """Otherwise NumPy gives a view, where Numba copies."""
    return not array.flags.c_contiguous


def is_basic_index(index: Any) -> bool:
    """Numba stores through such an index from a copy, as NumPy does, if the two sides overlap."""
    parts = index if isinstance(index, types.BaseTuple) else [index]
    return all(isinstance(p, types.Integer | types.SliceType | types.EllipsisType) for p in parts)


def condition_on_index(index: Any) -> Condition | None:
    """Of an array and its index. Numba checks neither a mask's length nor an array of places."""
    if isinstance(index, types.BaseTuple):
        return never if any(isinstance(part, types.Array) for part in index) else None
    if not isinstance(index, types.Array):
        return None
    if isinstance(index.dtype, types.Boolean):
        return _is_mask if index.ndim == 1 else _is_whole_mask
    return _are_places


def _is_mask(array: Any, mask: Any) -> bool:
    return len(mask) == len(array)


def _is_whole_mask(array: Any, mask: Any) -> Any:
    return mask.shape == array.shape


def _are_places(array: Any, places: Any) -> bool:
    for place in places.flat:  # noqa: SIM110
        if not -len(array) <= place < len(array):
            return False
    return True
