"""Quicker ways for Numba's lists and sets, which it sizes to spare memory and hashes the long way.

The layouts and the hashes are Numba's own, so code that is compiled without these can share them.
"""

import functools
from typing import Any

from numba import types
from numba.core import cgutils
from numba.cpython import listobj, setobj

from solver.jit.numba_internals import WORD

_LEAST_ITEMS, _LEAST_SLOTS = 12, 64  # Of a new list, and of a new set.
_usual_resize, _usual_allocate = listobj.ListInstance.resize, listobj.ListInstance.allocate_ex
_usual_hash = setobj.get_hash_value
_PRIMES = 11400714785074694791, 14029467366897019727, 2870177450012600261


def _resize(items: Any, size: Any) -> None:
    """A list of plain numbers never shrinks."""
    builder = items._builder
    if items._datamodel.contains_nrt_meminfo():
        _usual_resize(items, size)
        return
    with builder.if_then(builder.icmp_signed(">", size, items._payload.allocated), likely=False):
        _usual_resize(items, size)
    items._payload.size = size


def _allocate(context: Any, builder: Any, kind: Any, size: Any) -> Any:
    return _usual_allocate(
        context, builder, kind, max(size, _LEAST_ITEMS) if isinstance(size, int) else size
    )


def _hash(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    """Python's, with a short way for small integers and tuples of them, where Numba has none."""
    is_tuple = isinstance(kind, types.BaseTuple)
    kinds, values = (kind, cgutils.unpack_tuple(builder, value)) if is_tuple else ([kind], [value])
    if not kinds or not all(isinstance(each, types.Integer) for each in kinds):
        return _usual_hash(context, builder, kind, value)
    words = [context.cast(builder, *each, types.int64) for each in zip(values, kinds, strict=True)]
    hashed = words[0]
    if is_tuple:  # It is xxHash.
        hashed = WORD(_PRIMES[2])
        for word in words:
            mixed = builder.add(hashed, builder.mul(word, WORD(_PRIMES[1])))
            rotated = builder.or_(builder.shl(mixed, WORD(31)), builder.lshr(mixed, WORD(33)))
            hashed = builder.mul(rotated, WORD(_PRIMES[0]))
        hashed = builder.add(hashed, WORD(len(words) ^ _PRIMES[2] ^ 3527539))
    is_large = builder.icmp_unsigned(">=", functools.reduce(builder.or_, words), WORD(1 << 30))
    is_reserved = builder.not_(setobj.is_hash_used(context, builder, hashed))
    answer = cgutils.alloca_once(builder, WORD)
    builder.store(hashed, answer)
    with cgutils.if_unlikely(builder, builder.or_(is_large, is_reserved)):
        builder.store(_usual_hash(context, builder, kind, value), answer)
    return builder.load(answer)


ROOMY = {
    listobj.ListInstance: {"resize": _resize, "allocate_ex": staticmethod(_allocate)},
    setobj: {"MINSIZE": _LEAST_SLOTS, "get_hash_value": _hash},
}
"""What to replace in Numba while it lowers a rule."""
