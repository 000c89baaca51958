"""Lists, sets and dictionaries from outside a function, which Numba alone refuses.

Compiled code gets a read-only copy. Whatever that allows means what it does in Python, which would
not be true of an array: ``[0]`` is true, and ``+`` joins lists.
"""

import operator
from collections.abc import Sequence
from typing import Any

import numba
import numpy as np
from numba import types
from numba.extending import (
    models,
    overload,
    overload_method,
    register_jitable,
    register_model,
    typeof_impl,
)

from solver.jit.numba_internals import lower_constant

_LONGEST_TUPLE = 64  # Each item of a tuple is compiled, and a long one takes seconds.


class Numbers(tuple[Any, ...]):
    """Unlike tuples, these have one type whatever their length, so they can be rows of a table."""

    def as_array(self) -> np.ndarray[Any, Any]:
        return np.array(self) if self else np.zeros(0, np.int64)


class ConstantList(tuple[Any, ...]):
    """A tuple to Numba. ``semantics/lowering.py`` looks out for what a list would do otherwise."""


class ConstantSet(tuple[Any, ...]):
    """Likewise a set, in the order that Python goes through it."""


class Lookup(dict[Any, Any]):
    """A dictionary. A key is found by comparing it with each in turn."""


def as_constant(items: Sequence[Any], kind: type = tuple) -> tuple[Any, ...]:
    """A sequence, whose own items are constants already, in a form that Numba can index."""
    if len(items) > _LONGEST_TUPLE and _are_numbers(items):
        return Numbers(items)
    are_rows = all(isinstance(item, tuple) and _are_numbers(item) for item in items)
    is_ragged = are_rows and len({*map(len, items)}) > 1
    return kind(map(Numbers, items) if is_ragged else items)  # type: ignore[no-any-return]


def _are_numbers(items: Sequence[Any]) -> bool:
    return all(isinstance(item, int | float | np.number) for item in items)


def python_sum(items: Any, start: Any = 0) -> Any:
    """Takes the place of ``sum`` in a rule, so that its additions are like any others."""
    total = start
    for each in items:
        total = total + each
    return total


class _NumbersType(types.Buffer):  # type: ignore[misc]
    mutable = False


class _LookupType(types.Dummy):  # type: ignore[misc]
    """The contents are part of the type, so the value at run time is nothing."""

    def __init__(self, lookup: Lookup) -> None:
        self.keys, self.values = as_constant([*lookup]), as_constant([*lookup.values()])
        super().__init__(f"dict({id(self)})")


register_model(_NumbersType)(models.ArrayModel)
register_model(_LookupType)(models.OpaqueModel)


@typeof_impl.register(Numbers)  # type: ignore[untyped-decorator]
def _type_of_numbers(numbers: Numbers, context: Any) -> Any:
    return _NumbersType(numba.from_dtype(numbers.as_array().dtype), 1, "C", readonly=True)


for _kind in (ConstantList, ConstantSet):
    typeof_impl.register(_kind, lambda items, context: typeof_impl(tuple(items), context))


@typeof_impl.register(Lookup)  # type: ignore[untyped-decorator]
def _type_of_lookup(lookup: Lookup, context: Any) -> Any:
    return vars(lookup).setdefault("type", _LookupType(lookup))


@lower_constant(_NumbersType)  # type: ignore[untyped-decorator]
def _lower_numbers(context: Any, builder: Any, kind: Any, numbers: Numbers) -> Any:
    return context.make_constant_array(builder, kind, numbers.as_array())


@lower_constant(_LookupType)  # type: ignore[untyped-decorator]
def _lower_lookup(context: Any, builder: Any, kind: Any, lookup: Lookup) -> Any:
    return context.get_dummy_value()


# An overload is given the operands' types, and returns the code for them if they are its own.


@overload(bool, strict=False)  # type: ignore[untyped-decorator]
def _is_true(items: Any) -> Any:
    is_ours = isinstance(items, _NumbersType | _LookupType)
    return (lambda items: len(items) > 0) if is_ours else None


@overload(len, strict=False)  # type: ignore[untyped-decorator]
def _length(lookup: Any) -> Any:
    size = len(lookup.keys) if isinstance(lookup, _LookupType) else None
    return None if size is None else lambda lookup: size


@overload(operator.contains, strict=False)  # type: ignore[untyped-decorator]
def _contains(items: Any, wanted: Any) -> Any:
    if isinstance(items, _NumbersType):
        return lambda items, wanted: _place_of(items, wanted) >= 0
    keys = items.keys if isinstance(items, _LookupType) else None
    return None if keys is None else lambda items, wanted: _place_of(keys, wanted) >= 0


@overload(operator.getitem, strict=False)  # type: ignore[untyped-decorator]
def _look_up(lookup: Any, key: Any) -> Any:
    if not isinstance(lookup, _LookupType):
        return None
    keys, values = lookup.keys, lookup.values

    def look_up(lookup: Any, key: Any) -> Any:
        place = _place_of(keys, key)
        if place < 0:
            raise KeyError
        return values[place]

    return look_up


@overload_method(_LookupType, "get", strict=False)  # type: ignore[untyped-decorator]
def _get(lookup: Any, key: Any, default: Any = None) -> Any:
    return lambda lookup, key, default=None: lookup[key] if key in lookup else default  # noqa: SIM401


@overload_method(_LookupType, "keys", strict=False)  # type: ignore[untyped-decorator]
def _keys(lookup: Any) -> Any:
    keys = lookup.keys
    return lambda lookup: keys


@overload_method(_LookupType, "values", strict=False)  # type: ignore[untyped-decorator]
def _values(lookup: Any) -> Any:
    values = lookup.values
    return lambda lookup: values


@overload_method(_LookupType, "items", strict=False)  # type: ignore[untyped-decorator]
def _items(lookup: Any) -> Any:
    items = (*zip(lookup.keys, lookup.values, strict=True),)
    return lambda lookup: items


@register_jitable  # type: ignore[untyped-decorator]
def _place_of(items: Any, wanted: Any) -> int:
    for place, item in enumerate(items):
        if item == wanted:
            return place
    return -1
