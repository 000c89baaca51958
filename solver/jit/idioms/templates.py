"""Each idiom, as patterns, above a function that means the same and is put in its place.

In a pattern, a parameter's name matches any expression, and another name the same object. The
function's only ``return`` comes last, and its own code is rewritten in turn. An argument is worked
out once, beforehand, unless the parameter is annotated ``Items`` or ``Lazy``.

If the function returns an ``Iterator``, it serves only where that is used up on the spot.
"""

import builtins
import copy  # noqa: F401 (for the patterns)
import itertools
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple, TypeAlias

import numpy as np

from games.base.bits import bit_length, popcount
from solver.jit.constants import python_sum
from solver.jit.idioms.typed import (
    a_list,
    an_array,
    diag,
    diagonal,
    indexed,
    integer,
    new_array,
    of_numbers,
    pythons_own,
    tolist,
    unless_shrunk,
    with_axis_last,
)

Items: TypeAlias = Any
"""It is written in where it is used, once, so that a loop over a generator is one loop."""
Lazy: TypeAlias = Any
"""Likewise, but it matches only a generator expression, or an idiom that is an iterator."""
Key: TypeAlias = Any
"""A function. A lambda is written into its calls."""


class Idiom(NamedTuple):
    pattern: str
    template: Callable[..., Any]
    given: dict[str, Any]
    """The parameters that the pattern lacks."""


IDIOMS: list[Idiom] = []


def _idiom(*patterns: str, **given: Any) -> Callable[[Any], Any]:
    def register(template: Any) -> Any:
        IDIOMS.extend(Idiom(pattern, template, given) for pattern in patterns)
        return template

    return register


def _for_each(names: str, *patterns: str, home: Any = builtins) -> Callable[[Any], Any]:
    """For each of some functions, which a pattern has as ``{}`` and a template as ``f``."""

    def register(template: Any) -> Any:
        for name in names.split():
            _idiom(*(each.format(name) for each in patterns), f=getattr(home, name))(template)
        return template

    return register


# What uses up an iterator.


@_idiom("any(items)")
def _any(items: Items) -> bool:
    found = False
    for item in items:
        if item:
            found = True
            break
    return found


@_idiom("all(items)")
def _all(items: Items) -> bool:
    return not any(not item for item in items)


@_idiom("wanted in items")
def _contains(wanted: Any, items: Lazy) -> bool:
    return any(item == wanted for item in items)


@_idiom("sum(items)", start=0)
@_idiom("sum(items, start)")
def _sum(items: Lazy, start: Any) -> Any:
    total = start
    for item in items:
        total = python_sum((item,), total)
    return total


@_idiom("next(items, default)")
def _next_or(items: Lazy, default: Any) -> Any:
    found = default
    for item in items:
        found = item
        break
    return found


@_idiom("next(items)")
def _next(items: Lazy) -> Any:
    found = []
    for item in items:
        found.append(item)
        break
    if not found:
        raise StopIteration
    return found[0]


@_idiom("list(items)")
def _list(items: Lazy) -> list[Any]:
    found = []
    for item in items:
        found.append(item)
    return found


@_idiom("set(items)")
def _set(items: Lazy) -> set[Any]:
    found = set()
    for item in items:
        found.add(item)
    return found


@_idiom("dict(items)")
def _dict(items: Lazy) -> dict[Any, Any]:
    found = {}
    for key, value in items:
        found[key] = value
    return found


@_idiom("found.extend(items)")
def _extend(found: Any, items: Lazy) -> None:
    for item in items:
        found.append(item)


@_idiom("found.update(items)")
def _update(found: Any, items: Lazy) -> None:
    for item in items:
        found.add(item)


@_for_each("min max sorted", "{}(items)")
def _of_all(f: Key, items: Lazy) -> Any:
    return f(list(items))


@_for_each("min max", "{}(items, default=default)")
def _extreme_or(f: Key, items: Items, default: Any) -> Any:
    found = list(items)
    return f(found) if found else default


@_for_each("min max", "{}(items, key=key)")
def _extreme_by(f: Key, items: Items, key: Key) -> Any:
    found, keys = [], []
    for item in items:
        found.append(item)
        keys.append(key(item))
    return found[keys.index(f(keys))]


@_idiom("sorted(items, key=key)", reverse=False)
@_idiom("sorted(items, key=key, reverse=reverse)")
def _sorted_by(items: Items, key: Key, reverse: bool) -> list[Any]:
    """An insertion sort, which is stable, and compiles far sooner than Numba's own."""
    found, descends = list(items), pythons_own(reverse)
    keys = [key(item) for item in found]
    for index in range(len(found)):
        moved, own, place = found[index], keys[index], index
        while place and (keys[place - 1] < own if descends else own < keys[place - 1]):
            found[place], keys[place] = found[place - 1], keys[place - 1]
            place -= 1
        found[place], keys[place] = moved, own
    return found


@_idiom("found.sort(key=key)", reverse=False)
@_idiom("found.sort(key=key, reverse=reverse)")
def _sort_by(found: Any, key: Key, reverse: bool) -> None:
    a_list(found)[:] = sorted(found, key=key, reverse=reverse)


# Iterators.


@_idiom("map(key, items)")
def _map(key: Key, items: Items) -> Iterator[Any]:
    return (key(item) for item in items)


@_idiom("filter(key, items)")
@_idiom("filter(None, items)", key=bool)  # The lower is tried first.
def _filter(key: Key, items: Items) -> Iterator[Any]:
    return (item for item in items if key(item))


@_idiom("reversed(range(stop))", start=0, step=1)
@_idiom("reversed(range(start, stop))", step=1)
@_idiom("reversed(range(start, stop, step))")
def _reversed_range(start: int, stop: int, step: int) -> Iterator[int]:
    count = len(range(start, stop, step))
    return (int(start) + int(step) * index for index in range(count - 1, -1, -1))


@_idiom("reversed(items)")
def _reversed(items: Any) -> Iterator[Any]:
    return (
        indexed(items)[unless_shrunk(index, len(items))] for index in reversed(range(len(items)))
    )


@_idiom("enumerate(items)", start=0)
@_idiom("enumerate(items, start)", "enumerate(items, start=start)")
def _counted(items: Lazy, start: int) -> Iterator[Any]:
    place = int(integer(start)) - 1
    return ((place := place + 1, item) for item in items)


@_idiom("enumerate(items, start=start)")
def _enumerate_from(items: Any, start: int) -> Any:
    return enumerate(items, start)


@_idiom("zip(first, second, strict=True)")
def _zip_strictly(first: Any, second: Any) -> Any:
    if len(first) != len(second):
        raise ValueError
    return zip(first, second)  # noqa: B905


@_idiom("itertools.product(first, second)")
def _product(first: Items, second: Items) -> Iterator[Any]:
    firsts, seconds = list(first), list(second)
    return ((a, b) for a in firsts for b in seconds)


@_idiom("itertools.product(first, second, third)")
def _product_of_three(first: Items, second: Items, third: Items) -> Iterator[Any]:
    firsts, seconds, thirds = list(first), list(second), list(third)
    return ((a, b, c) for a in firsts for b in seconds for c in thirds)


@_idiom("itertools.product(items, repeat=2)")
def _square(items: Items) -> Iterator[Any]:
    pool = list(items)
    return ((a, b) for a in pool for b in pool)


@_idiom("itertools.product(items, repeat=3)")
def _cube(items: Items) -> Iterator[Any]:
    pool = list(items)
    return ((a, b, c) for a in pool for b in pool for c in pool)


@_idiom("itertools.permutations(items, 2)")
def _ordered_pairs(items: Items) -> Iterator[Any]:
    pool = list(items)
    return ((a, b) for i, a in enumerate(pool) for j, b in enumerate(pool) if i != j)


@_idiom("itertools.combinations(items, 2)")
def _pairs(items: Items) -> Iterator[Any]:
    pool = list(items)
    return ((a, b) for i, a in enumerate(pool) for b in pool[i + 1 :])


@_idiom("itertools.combinations(items, 3)")
def _triples(items: Items) -> Iterator[Any]:
    pool = list(items)
    return (
        (a, b, c) for i, a in enumerate(pool) for b, c in itertools.combinations(pool[i + 1 :], 2)
    )


# Integers.


@_idiom("number.bit_count()", "bin(number).count('1')")
def _bit_count(number: Any) -> int:
    return popcount(abs(int(integer(number))))


@_idiom("number.bit_length()")
def _bit_length(number: Any) -> int:
    return bit_length(abs(int(pythons_own(number))))


# Arrays.

_ALONG = "np.{}(array, axis=axis)", "np.{}(array, axis)", "array.{}(axis=axis)", "array.{}(axis)"


@_for_each("all any max min prod", *_ALONG, home=np)
def _along_axis(f: Key, array: Any, axis: int) -> Any:
    lines = with_axis_last(array, axis)
    shape = lines.shape[:-1]
    return np.array([f(lines[index]) for index in np.ndindex(shape)]).reshape(shape)


@_idiom("np.diagonal(array)", "array.diagonal()")
def _diagonal(array: Any) -> Any:
    return diagonal(array)


@_idiom("np.diag(array)")
def _diag(array: Any) -> Any:
    return diag(array)


@_idiom("np.trace(array)", "array.trace()")
def _trace(array: Any) -> Any:
    return diagonal(array).sum()


@_idiom("np.flip(array, axis=0)", "np.flip(array, 0)")
def _flip_rows(array: Any) -> Any:
    return an_array(array)[::-1]


@_idiom("np.flip(array, axis=1)", "np.flip(array, 1)")
def _flip_columns(array: Any) -> Any:
    return an_array(array)[:, ::-1]


@_idiom("np.array(items)")
def _array(items: Any) -> Any:
    return new_array(items)


@_idiom("array.tolist()")
def _to_list(array: Any) -> Any:
    return tolist(array)


@_idiom("copy.copy(items)", "copy.deepcopy(items)")
def _copy(items: Any) -> Any:
    return of_numbers(items).copy()
