"""A digest of all that a function can reach: its code, and every value that the code can see.

A value counts by its type and its contents, never by what it says of itself in a ``repr``. Data
counts whole. A module's members and a class's methods count if any code that is reached uses their
name, so a helper for drawing the board does not. What cannot be looked into is ``Opaque``.

This is a stored format: whatever changes a value's digest cuts users off from their data.
"""

import builtins
import contextlib
import dataclasses
import enum
import hashlib
import importlib
import re
import types
from collections.abc import Callable, Iterable, Iterator, Mapping
from functools import cache, cached_property
from typing import Any

import numba
import numpy as np
from numba.core.ccallback import CFunc
from numba.core.dispatcher import Dispatcher
from numba.experimental.jitclass.base import JitClassType
from numba.np.ufunc.dufunc import DUFunc

from games.base.adapters import adapted
from games.base.errors import SolverError
from games.base.symmetry import declared
from solver.jit.sources import bytecode_digest, source_digest, uses_of
from solver.support.libraries import (
    is_native,
    is_special,
    library_name,
    standard_name,
    written_members,
)

# Code that uses one of these can read a member without naming it.
_REFLECTION = {
    *("__dict__", "__getattribute__", "__globals__", "__match_args__", "attrgetter", "dir"),
    *("getattr", "globals", "hasattr", "methodcaller", "vars"),
}
# With one of these, code that has an object can make another of its class.
_CLONING = {"__class__", "classmethod", "replace", "type"}
_CONSTRUCTORS = {"__init__", "__new__", "__post_init__"}
_LABELS = {"__doc__", "__module__", "__name__", "__qualname__"}
_ENUM_CACHES = {"__objclass__", "_inverted_", "_sort_order_"}
_IDLE_OPTIONS = {"nogil", "nopython"}

_METHODS = (types.FunctionType, Dispatcher, staticmethod, classmethod, property, cached_property)
_TEXTS: dict[type, Callable[[Any], str]] = {
    types.NoneType: repr,
    types.EllipsisType: repr,
    types.NotImplementedType: repr,
    bool: repr,
    int: lambda number: hex(int.__index__(number)),
    float: float.hex,
    complex: complex.__repr__,
    str: lambda text: repr(str.encode(text, errors="surrogatepass")),
    bytes: bytes.__repr__,
}
# What an instance of each native class holds.
_CONTENTS: dict[type, Callable[[Any], Iterable[Any]]] = {
    object: lambda _: (),
    tuple: tuple.__iter__,
    list: list.__iter__,
    dict: dict.items,
    set: lambda members: _in_order([*set.__iter__(members)]),
    frozenset: lambda members: _in_order([*frozenset.__iter__(members)]),
    property: lambda it: (it.fget, it.fset),
    staticmethod: lambda it: (it.__func__,),
    classmethod: lambda it: (it.__func__,),
    types.MappingProxyType: lambda it: it.items(),
    types.MethodType: lambda it: (it.__func__, it.__self__),
    types.BuiltinMethodType: lambda it: (it.__name__, _owner(it)),
    types.MethodWrapperType: lambda it: (it.__name__, it.__self__),
    types.MethodDescriptorType: lambda it: (it.__name__, it.__objclass__),
    types.WrapperDescriptorType: lambda it: (it.__name__, it.__objclass__),
    types.GenericAlias: lambda it: (it.__origin__,),
    type(cache(repr)): lambda it: (it.__wrapped__,),
    re.Pattern: lambda it: (it.pattern, it.flags),
}


class Opaque(SolverError):
    """A value cannot be described. The message says what it is, such as "a TextIOWrapper"."""


def digest(value: Any, *, is_lasting: bool = True) -> str:
    """A digest that is the same in every process.

    If ``is_lasting``, functions are read as source, so it also survives a change of Python's
    version. Otherwise they are read as bytecode, which is quicker.
    """
    names = {"keys"}  # ``dict`` calls it.
    # Code met late in a walk may use a member that was skipped, so walk until no name is new.
    while True:
        count = len(names)
        try:
            found = _Walk(names, is_lasting).digest(value)
        except RecursionError:
            raise Opaque("data that is nested too deeply") from None
        if len(names) == count:
            return found


class _Walk:
    """One pass over a value. It adds to ``names`` those that the code which it meets uses."""

    def __init__(self, names: set[str], is_lasting: bool) -> None:
        self._names, self._is_lasting = names, is_lasting
        self._met: dict[tuple[int, str], tuple[int, Any]] = {}
        """Each value is kept beside its number, so that its ``id`` is not used again."""

    def digest(self, value: Any) -> str:
        if text := _TEXTS.get(type(value)):
            return text(value)
        if type(value) is tuple:
            return self._combine("tuple", *value)
        if name := library_name(value):
            self._names.add(name.rpartition(".")[2])
            return name
        if type(value) is np.ndarray or isinstance(value, np.generic):
            return self._array(value)
        return self._once(value, self._describe)

    def _once(self, value: Any, describe: Callable[[Any], str]) -> str:
        """Describe an object the first time, and afterwards refer to it by number.

        That ends cycles. It also tells one shared object from two equal ones, as ``is`` would.
        """
        if (key := (id(value), describe.__name__)) in self._met:
            return f"met {self._met[key][0]}"
        self._met[key] = len(self._met), value
        return describe(value)

    def _describe(self, value: Any) -> str:
        if original := adapted(value):
            return self._combine("adapter", original.rule, original.setting)
        if isinstance(value, types.FunctionType):
            return self._function(value)
        if isinstance(value, types.ModuleType):
            return _hash("module", self._type(type(value)), self._namespace(vars(value)))
        if isinstance(value, JitClassType):
            made = vars(value)["class_type"]
            methods = made.jit_methods, made.jit_props, made.jit_static_methods
            return self._combine("jitclass", dict(made.struct), *methods)
        if isinstance(value, classmethod):
            self._names.add("classmethod")
        if isinstance(value, type):
            return _hash("maker", self._type(value), self._constructors(value))
        if isinstance(value, Dispatcher | DUFunc | CFunc):
            return self._compiled(value)
        if isinstance(value, np.dtype | numba.types.Type):
            return _hash("type", str(value))
        if isinstance(value, cached_property):
            return self._combine("cached", value.func)
        if isinstance(value, types.MethodType) and (group := declared(value)):
            # By what it does, so that its code is free to change.
            return _hash("symmetry", _hash(group.sources.tolist()))
        return self._instance(value)

    def _combine(self, description: object, *values: Any) -> str:
        return _hash(description, *map(self.digest, values))

    def _by_name(self, members: Mapping[str, Any]) -> str:
        names = sorted(members)
        return self._combine(names, *(members[name] for name in names))

    def _is_used(self, name: str) -> bool:
        is_reflected = not is_special(name) and not self._names.isdisjoint(_REFLECTION)
        return is_reflected or name in self._names

    def _namespace(self, members: Mapping[str, Any]) -> str:
        """A module's own imports, such as ``os``, are looked into only if code names them."""
        used = {n: each for n, each in [*members.items()] if self._is_used(n) or n == "__getattr__"}
        unnamed = used.keys() - self._names
        return self._by_name(used | {n: standard_name(used[n]) or used[n] for n in unnamed})

    def _labels(self, value: Any) -> str:
        return self._by_name({name: getattr(value, name) for name in _LABELS & self._names})

    def _array(self, array: Any) -> str:
        if array.dtype.hasobject:
            return self._combine(("objects", array.shape), array.tolist())
        content = hashlib.sha256(array.tobytes()).hexdigest()
        return _hash((isinstance(array, np.generic), str(array.dtype), array.shape, content))

    def _function(self, function: types.FunctionType) -> str:
        code, uses = function.__code__, uses_of(function.__code__)
        self._names |= uses.members
        scope = vars(builtins) | function.__globals__
        seen = {name: scope[name] for name in uses.globals if name in scope}
        cells = {}
        for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
            with contextlib.suppress(ValueError):  # Never assigned.
                cells[name] = cell.cell_contents
        return _hash(
            source_digest(function) if self._is_lasting else bytecode_digest(code),
            self._by_name(seen),
            self._by_name(cells),
            self._combine("imports", *_imported(function)),
            self._combine("defaults", function.__defaults__, function.__kwdefaults__),
            self._namespace(vars(function)),
            self._namespace(function.__globals__ if self._reads_globals(seen) else {}),
            self._labels(function),
        )

    def _reads_globals(self, seen: dict[str, Any]) -> bool:
        return "__globals__" in self._names or any(value is globals for value in seen.values())

    def _compiled(self, function: Any) -> str:
        """A Numba function. Declared signatures count, but not those that calls have compiled."""
        if isinstance(function, CFunc):
            return self._combine(("cfunc", str(vars(function)["_sig"])), vars(function)["_pyfunc"])
        if isinstance(function, DUFunc):
            declared_types = function.types if function._frozen else None
            return self._combine(("ufunc", declared_types), function._dispatcher.py_func)
        signatures = [] if function._can_compile else [*map(str, function.nopython_signatures)]
        options = function.targetoptions.items()
        chosen = {name: value for name, value in options if value and name not in _IDLE_OPTIONS}
        named = {name: each for name, each in vars(function).items() if name in self._names}
        parts = map(self._by_name, (function.locals, chosen | named))
        return _hash(("njit", signatures), self.digest(function.py_func), *parts)

    def _type(self, kind: type) -> str:
        """All that a class gives to an instance which is already made."""
        return library_name(kind) or self._once(kind, self._class)

    def _class(self, kind: type) -> str:
        if is_native(kind):
            raise Opaque(f"an object of type {kind.__name__}")
        members = {n: each for n, each in written_members(kind) if self._counts(kind, n, each)}
        if isinstance(kind, enum.EnumType):
            members["__members__"] = (*kind.__members__.items(), vars(kind).get("_boundary_"))
        if "__dataclass_fields__" in vars(kind):
            members["__dataclass_fields__"] = _dataclass_design(kind)
        may_clone = not self._names.isdisjoint(_CLONING | _REFLECTION)
        return _hash(
            ("class", kind.__name__),
            *map(self._type, (type(kind), *kind.__bases__)),
            self._by_name(members),
            self._labels(kind),
            self._constructors(kind) if may_clone else "",
        )

    def _counts(self, kind: type, name: str, member: Any) -> bool:
        if self._is_used(name):
            return True
        if is_special(name):
            return name not in _CONSTRUCTORS and (callable(member) or hasattr(member, "__get__"))
        is_override = any(library_name(base) and hasattr(base, name) for base in kind.__mro__)
        return is_override or name == "_missing_" or not isinstance(member, _METHODS)

    def _constructors(self, kind: type) -> str:
        bases = (base for base in kind.__mro__ if not library_name(base))
        members = (each for base in bases for each in written_members(base))
        # A named tuple keeps its defaults there.
        defaults = getattr(kind.__new__, "__defaults__", None) if issubclass(kind, tuple) else None
        return self._combine("new", defaults, *(m for m in members if m[0] in _CONSTRUCTORS))

    def _instance(self, value: Any) -> str:
        """Its class, what its native base holds, and its attributes."""
        kind = type(value)
        base = next(filter(is_native, kind.__mro__))
        if base in _TEXTS:
            content = _TEXTS[base](value)
        elif base is np.ndarray:
            content = self._array(np.asarray(value))
        else:
            content = self._combine("holds", *_CONTENTS.get(base, _reduced)(value))
        attributes = {} if kind is base and base in _CONTENTS else self._attributes(value)
        return _hash("instance", self._type(kind), content, self._by_name(attributes))

    def _attributes(self, value: Any) -> dict[str, Any]:
        """What is in an object's ``__dict__`` and slots, whatever its ``__getattr__`` would say."""
        found, idle = {}, {*_ENUM_CACHES}
        bases = [base for base in type(value).__mro__ if not is_native(base)]
        for name, member in [each for base in bases for each in vars(base).items()]:
            if isinstance(member, types.MemberDescriptorType):
                with contextlib.suppress(AttributeError):
                    found[name] = member.__get__(value)
            elif isinstance(member, cached_property) and self._is_used(name):
                with contextlib.suppress(Exception):  # So that it is there, read yet or not.
                    getattr(value, name)
            elif isinstance(member, cached_property):
                idle.add(name)
        with contextlib.suppress(AttributeError):
            found |= object.__getattribute__(value, "__dict__")
        return {name: each for name, each in found.items() if name not in idle}


def _reduced(value: Any) -> Iterator[Any]:
    """What a library's own container, such as a ``deque``, would give to ``pickle``."""
    base: Any = next(filter(is_native, type(value).__mro__))
    if not library_name(base) or base.__reduce__ is object.__reduce__:
        raise Opaque(f"an object of type {type(value).__name__}")
    try:
        parts = base.__reduce__(value)
    except TypeError:
        raise Opaque(f"an object of type {type(value).__name__}") from None
    if isinstance(parts, str):
        raise Opaque(f"the function {parts}")
    return (tuple(part) if isinstance(part, Iterator) else part for part in parts)


def _owner(method: Any) -> Any:
    if method.__self__ is None or isinstance(method.__self__, types.ModuleType):
        raise Opaque(f"the function {method.__name__}")
    return method.__self__


def _in_order(members: list[Any]) -> list[Any]:
    """A set's members: integers in their own order, which a rule can see, and others sorted.

    Only a set of integers has the same order in every process.
    """
    return members if all(type(each) is int for each in members) else sorted(members, key=repr)


def _imported(function: types.FunctionType) -> Iterator[types.ModuleType]:
    """The modules that a function imports as it runs, and their packages."""
    for name in sorted(uses_of(function.__code__).imports):
        try:
            for each in filter(None, (name, name.partition(".")[0])):
                yield importlib.import_module(each, function.__globals__.get("__package__"))
        except (ImportError, TypeError):
            raise Opaque(f"an import of {name} inside {function.__name__}") from None


def _dataclass_design(kind: Any) -> tuple[Any, ...]:
    """What its generated methods were made from."""

    def settings(field: dataclasses.Field[Any]) -> tuple[Any, ...]:
        given = field.default, field.default_factory, field.init, field.compare, field.kw_only
        return field.name, *(() if each is dataclasses.MISSING else (each,) for each in given)

    options = kind.__dataclass_params__
    return options.eq, options.order, *map(settings, kind.__dataclass_fields__.values())


def _hash(description: object, *digests: str) -> str:
    return hashlib.sha256(ascii((description, list(digests))).encode()).hexdigest()[:32]
