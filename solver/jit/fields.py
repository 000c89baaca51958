"""Keeping a user's functions from the fields of our records that our own code believes.

Compiled code is checked once Numba has typed it, and plain Python as it runs. Either way a record
is known by the names of all its fields, so a user's own may share some of them.
"""

import sys
from collections.abc import Collection, Iterable, Iterator
from typing import Any

import numpy as np
from numba import types
from numba.core import ir
from numba.core.registry import CPUDispatcher

from games.base.errors import InputError
from solver.jit.records import Record

_protected: dict[frozenset[str], tuple[Collection[str], Collection[str]]] = {}


def protect(kind: type[Record], read_only: Collection[str], hidden: Collection[str] = ()) -> None:
    """A user's function may not set the first fields, nor use the second at all."""
    _protected[frozenset(kind.__annotations__)] = read_only, hidden


def _check(function: str, fields: Iterable[str], key: object, is_set: bool) -> None:
    """``key`` is a field's name or its number. Anything else selects no field."""
    names = [*fields]
    name = names[key] if isinstance(key, int) and -len(names) <= key < len(names) else key
    read_only, hidden = _protected.get(frozenset(names), ((), ()))
    if isinstance(name, str) and (name in hidden or (is_set and name in read_only)):
        verb = "set" if is_set else "use"
        raise InputError(f"{function} may not {verb} the field {name}, which the steps rely on")


# In compiled code.


def check_typed(name: str, blocks: Any, kinds: Any) -> None:
    """``blocks`` are Numba's IR for the function, and ``kinds`` has the type of each variable."""
    for kind in {*kinds.values()}:
        # An inner function that is passed on is compiled by Numba alone, and so is checked here.
        if isinstance(kind, types.Dispatcher) and type(kind.dispatcher) is CPUDispatcher:
            for inner in kind.dispatcher.overloads.values():
                if inner.type_annotation is not None:
                    check_typed(name, inner.type_annotation.blocks, inner.fndesc.typemap)
    for block in blocks.values():
        for owner, key, is_set in _accesses(block, kinds):
            kind = kinds[owner.name]
            kind = kind.type if isinstance(kind, types.Optional) else kind
            if isinstance(kind, types.Record):
                _check(name, kind.fields, key, is_set)
            elif isinstance(key, str) and isinstance(getattr(kind, "dtype", None), types.Record):
                # One field of every record in an array is an array, which can be written in.
                _check(name, kind.dtype.fields, key, is_set=True)


def _accesses(block: Any, kinds: Any) -> Iterator[tuple[Any, object, bool]]:
    """Each use of an attribute or item: its owner, its key if constant, and whether it is set."""

    def constant(variable: Any) -> object:
        return getattr(kinds[variable.name], "literal_value", None)

    for step in block.body:
        match step:
            case ir.SetAttr():
                yield step.target, step.attr, True
            case ir.StaticSetItem():
                yield step.target, step.index, True
            case ir.SetItem():
                yield step.target, constant(step.index), True
    for each in block.find_exprs():
        if each.op == "getattr":
            yield each.value, each.attr, False
        elif each.op == "static_getitem":
            yield each.value, each.index, False
        elif each.op == "getitem":
            yield each.value, constant(each.index), False
        elif each.op == "call" and getattr(kinds[each.func.name], "typing_key", None) is getattr:
            yield each.args[0], constant(each.args[1]), False


# In plain Python.


def watched(record: Any) -> Any:
    """The same memory, as a record that checks each use. So do the records inside it."""
    return record.view((_Watched, record.dtype))


class _Watched(np.record):  # type: ignore[misc]
    def __getattribute__(self, name: str) -> Any:
        return _checked(self, name, False).__getattribute__(name)

    def __setattr__(self, name: str, value: Any) -> None:
        _checked(self, name, True).__setattr__(name, value)

    def __getitem__(self, key: Any) -> Any:
        return _checked(self, key, False).__getitem__(key)

    def __setitem__(self, key: Any, value: Any) -> None:
        _checked(self, key, True).__setitem__(key, value)


def _checked(record: _Watched, key: object, is_set: bool) -> Any:
    """The record's usual methods, unless a user's function is asking for what it may not."""
    usual, caller = super(_Watched, record), sys._getframe(2)
    if str(caller.f_globals.get("__name__")).partition(".")[0] not in ("solver", "numpy"):
        _check(caller.f_code.co_name, usual.__getattribute__("dtype").names, key, is_set)
    return usual
