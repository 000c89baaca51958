"""The steps of a rewritten function that depend on a type, which its source does not show."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, overload, type_callable

from solver.jit.intrinsics import NATIVE_FUNCTIONS

UNCHANGING: set[Callable[..., Any]] = set()
"""Each returns what it is given, perhaps as another type."""


def _cast_to(kind_for: Callable[[Any], Any]) -> Callable[[Any], Any]:
    def unchanged(value: Any) -> Any:
        return value

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        result = context.cast(builder, values[0], signature.args[0], signature.return_type)
        context.nrt.incref(builder, signature.return_type, result)
        return result

    unchanged.__name__ = kind_for.__name__
    type_callable(unchanged)(lambda context: kind_for)
    lower_builtin(unchanged, types.Any)(lower)
    NATIVE_FUNCTIONS.add(unchanged)
    UNCHANGING.add(unchanged)
    return unchanged


@_cast_to
def present(value: Any) -> Any:
    """Of what may be ``None``. If it is, the cast raises, and Python answers."""
    return value.type if isinstance(value, types.Optional) else value


@_cast_to
def uniform(value: Any) -> Any:
    """Numba can go through a tuple only if its items have one type."""
    if not isinstance(value, types.Tuple) or not value.types:
        return value
    item = cpu_target.typing_context.unify_types(*map(types.unliteral, value))
    return value if item is None or "float" in str(item) else types.UniTuple(item, len(value))


@_cast_to
def indexed(value: Any) -> Any:
    """It compiles only for a sequence, and so not for a dictionary, which is indexed otherwise."""
    return value if isinstance(value, types.List | types.BaseTuple | types.Buffer) else None


@_cast_to
def line(value: Any) -> Any:
    """It compiles only for an array of one dimension."""
    return value if isinstance(value, types.Array) and value.ndim == 1 else None


@_cast_to
def of_numbers(value: Any) -> Any:
    """It compiles only for what has no parts that a deep copy would copy."""
    is_flat = isinstance(value, types.Array | types.List | types.Set)
    return value if is_flat and isinstance(value.dtype, types.Number | types.Boolean) else None


def _by_type(versions: Callable[..., Any]) -> Callable[..., Any]:
    """``versions`` is given the arguments' types, and returns the code for them."""

    def stand_in(*arguments: Any) -> Any:
        raise NotImplementedError

    stand_in.__name__ = versions.__name__
    overload(stand_in, strict=False)(versions)
    NATIVE_FUNCTIONS.add(stand_in)
    return stand_in


@_by_type
def with_axis_last(array: Any, axis: Any) -> Any:
    def of_plane(array: Any, axis: int) -> Any:
        return array.T if (0, 1)[axis] == 0 else array

    def of_planes(array: Any, axis: int) -> Any:
        return array.transpose(((1, 2, 0), (0, 2, 1), (0, 1, 2))[axis])

    is_plain = isinstance(array, types.Array) and isinstance(axis, types.Integer)
    return {2: of_plane, 3: of_planes}.get(array.ndim) if is_plain else None


@_by_type
def new_array(items: Any) -> Any:
    if isinstance(items, types.Array):
        return lambda items: items.copy()
    return lambda items: np.array(items)


@overload(operator.not_, strict=False)  # type: ignore[untyped-decorator]
def _is_empty(items: Any) -> Any:
    return (lambda items: len(items) == 0) if isinstance(items, types.Set) else None
