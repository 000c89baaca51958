"""The steps of a rewritten function that depend on a type, which its source does not show."""

import operator
from collections.abc import Callable
from typing import Any

import numpy as np
from numba import types
from numba.core.registry import cpu_target
from numba.extending import lower_builtin, overload, type_callable
from numpy.lib.stride_tricks import as_strided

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
def pythons_own(value: Any) -> Any:
    """An integer or a flag. If it may be NumPy's, which does not always serve, Python answers."""
    return value if isinstance(value, types.Integer | types.Boolean) else None


# Each of these compiles only for what it names.


@_cast_to
def integer(value: Any) -> Any:
    return value if isinstance(value, types.Integer) else None


@_cast_to
def a_list(value: Any) -> Any:
    return value if isinstance(value, types.List) else None


@_cast_to
def an_array(value: Any) -> Any:
    return value if isinstance(value, types.Array) else None


@_cast_to
def indexed(value: Any) -> Any:
    """A sequence, and so not a dictionary, which is indexed otherwise."""
    return value if isinstance(value, types.List | types.BaseTuple | types.Buffer) else None


@_cast_to
def of_numbers(value: Any) -> Any:
    """What has no parts that a deep copy would copy."""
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
def diagonal(array: Any) -> Any:
    """A view that cannot be written to, as NumPy's is. Numba's is a copy."""

    def of_plane(array: Any) -> Any:
        shape, strides = (min(array.shape),), (array.strides[0] + array.strides[1],)
        return np.broadcast_to(as_strided(array, shape, strides), shape)

    return of_plane if getattr(array, "ndim", 0) == 2 else None


@_by_type
def diag(array: Any) -> Any:
    is_plane = getattr(array, "ndim", 0) == 2
    return (lambda array: diagonal(array)) if is_plane else lambda array: np.diag(array)


@_by_type
def unless_shrunk(index: Any, size: Any) -> Any:
    """Python's ``reversed`` stops without a fault where a list has shrunk, so let it answer."""

    def checked(index: int, size: int) -> int:
        if index >= size:
            raise ValueError("a list shrinks in a loop over it")
        return index

    return checked


@_by_type
def tolist(array: Any) -> Any:
    versions = {1: lambda array: list(array), 2: lambda array: [list(row) for row in array]}
    return versions.get(array.ndim) if isinstance(array, types.Array) else None


@_by_type
def new_array(items: Any) -> Any:
    if isinstance(items, types.Array):
        return lambda items: items.copy()
    return lambda items: np.array(items)


@overload(bool, strict=False)  # type: ignore[untyped-decorator]
def _is_true(value: Any) -> Any:
    is_optional = isinstance(value, types.Optional)
    return (lambda value: value is not None and bool(present(value))) if is_optional else None


@overload(operator.not_, strict=False)  # type: ignore[untyped-decorator]
def _is_empty(items: Any) -> Any:
    is_lacking = isinstance(items, types.Set | types.Optional)
    return (lambda items: not bool(items)) if is_lacking else None
