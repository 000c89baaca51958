"""A frozen copy of a function and all that it can see, with a fingerprint of exactly that.

Numba's own cache looks only at the date of one source file, so it runs old rules after an edit
to a helper. Here every function is cloned with private globals, and its fingerprint covers its
bytecode, constants, arrays, closure and, through theirs, every function that it calls.
"""

import builtins
import contextlib
import enum
import hashlib
import inspect
import operator
import uuid
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache, lru_cache
from pathlib import Path
from types import CellType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np
from numba.extending import is_jitted

from games.base.adapters import adapted
from games.base.errors import RulesError
from solver.jit.constants import ConstantList, ConstantSet, Lookup, as_constant, python_sum
from solver.jit.declared import Declared, declared_types
from solver.jit.intrinsics import NATIVE_FUNCTIONS, Function
from solver.jit.numba_calls import OpenFunction
from solver.jit.open_types import OpenConstant
from solver.jit.origins import (
    home_of,
    is_ours,
    is_pythons,
    is_users_object,
    library_name,
    undecorated,
)
from solver.jit.passes import FrozenModule
from solver.jit.scopes import DottedName, outer_values, read_code

_PLAIN = bool, int, float, str, bytes
_BUILT_IN = *_PLAIN, tuple, list, set, frozenset, dict, np.ndarray, enum.Enum
_OPERATORS = {f"__{name.rstrip('_')}__" for name in operator.__all__}
_OPERATORS |= {"__bool__", "__int__", "__iter__", "__len__", "__reversed__", "__array_ufunc__"}

Substitutes = Mapping[ModuleType, Mapping[str, Any]]


_out_of_line: set[Callable[..., Any]] = set()


def out_of_line(function: Function) -> Function:
    """Mark a long helper with several callers, so that it is not compiled again inside each."""
    _out_of_line.add(function)
    return function


class Frozen(NamedTuple):
    """A value as compiled code will see it."""

    value: Any
    fingerprint: str
    cacheable: bool = True


class Dialect(enum.Enum):
    """What a function's code means, and so how it is compiled."""

    OURS = "ours: it wraps, and has no checks"
    PYTHON = "a user's rule: what Python does"
    ADVICE = "a user's heuristic or priority: the same, but for the last bits of a float"
    NUMBA = "a user's kernel or @njit function: what Numba does, with checks"


class Traits(NamedTuple):
    """What is known of a cloned function."""

    fingerprint: str
    dialect: Dialect
    is_recursive: bool
    is_out_of_line: bool
    declared: Declared
    original: Any


@dataclass(frozen=True, kw_only=True)
class Refereed:
    """A rule whose machine code answers to its Python. See ``refereeing.py``."""

    function: Callable[..., Any] = field(repr=False)
    """It takes ``*arguments``, of which there are ``arity``."""
    referee: Any = field(repr=False)
    fallback: Callable[[], int | None] = field(repr=False)
    """Gives the rule's number in ``PYTHON_RULES``, once it is known not to compile."""
    arity: int
    answer: type | None
    states: tuple[int, ...]
    """The places of the arguments that are states to be read."""
    state_bytes: int
    is_in_place: bool
    is_cut_short: bool
    """Then it may return before it has taken back a trial move."""
    dialect: Dialect
    is_sampled: bool
    place: int
    """Which of a game's rules it is."""
    setting: str
    """Whatever else the referee goes by."""

    def __call__(self, *arguments: Any) -> Any:
        return self.referee.ask(arguments)


class Snapshot:
    """Freezes values into plain Python that holds its own copy of all that it uses.

    ``substitutes`` replaces attributes of modules: it is how kernels are bound to a game.
    """

    def __init__(self, substitutes: Substitutes | None = None) -> None:
        self._substitutes, self._dialect = substitutes or {}, Dialect.NUMBA
        self._functions: dict[tuple[FunctionType, Dialect, Declared], Frozen] = {}
        self._callers: list[FunctionType | MethodType] = []
        self.is_whole = True
        """Whether its fingerprints cover all that plain Python could read."""

    # What a snapshot for Numba does otherwise.

    def function(self, clone: FunctionType, traits: Traits) -> Any:
        return traits.declared.applied_to(clone)

    def refereed(self, rule: Refereed, function: Frozen, fingerprint: str) -> Any:
        return rule

    def unknown(self, value: Any, why: str = "") -> Frozen:
        """A value that cannot be described, and is used as it is."""
        self.is_whole = False
        return Frozen(value, "unknown", cacheable=False)

    def handled_whole(self, original: Any, attributes: Frozen) -> Frozen:
        """A class or an object that the code may call or pass on, besides reading from it."""
        self.is_whole = False
        return attributes._replace(value=original)

    def collection(self, original: Any, items: list[Any]) -> Any:
        """``items`` are the frozen members of a list or a set, or the values of a dictionary."""
        if isinstance(original, list):
            return items
        return original.copy() if not isinstance(original, dict) else _refilled(original, items)

    # Freezing.

    def freeze(self, value: Any, paths: frozenset[DottedName] = frozenset()) -> Frozen:
        """Of a module, only what lies along ``paths`` is kept: what the code at hand reads."""
        if callable(value):
            value = value if is_jitted(value) else undecorated(value)
            if is_jitted(value):  # Its machine code has no checks, so start again from its Python.
                with self._speaking(Dialect.NUMBA):
                    return self._freeze_function(value.py_func, declared_types(value))
        if isinstance(value, Frozen):
            return value
        if isinstance(value, Refereed):
            with self._speaking(value.dialect):
                whole = _combine(None, repr(value), function := self.freeze(value.function))
            return whole._replace(value=self.refereed(value, function, whole.fingerprint))
        if isinstance(value, OpenConstant | OpenFunction | np.dtype) or value is None:
            return _combine(value, repr(value))
        if isinstance(value, np.ndarray | np.generic) and not value.dtype.hasobject:
            digest = hashlib.sha256(value.tobytes()).hexdigest()
            return _combine(value.copy(), (type(value).__name__, value.dtype, value.shape, digest))
        if isinstance(value, enum.Enum):
            return _combine(value, value.name, self.freeze(type(value)))
        if isinstance(value, enum.EnumType):
            members: Mapping[str, enum.Enum] = value.__members__
            meanings = {name: member.value for name, member in members.items()}
            return _combine(value, issubclass(value, int), self.freeze(meanings))
        if plain := next((kind for kind in _PLAIN if isinstance(value, kind)), None):
            return _combine(value, (type(value).__name__, plain.__repr__(value)))
        if isinstance(value, tuple):
            items = [*map(self.freeze, value)]
            values = [part.value for part in items]
            rebuilt = getattr(value, "_make", tuple)(values)
            return _combine(rebuilt, getattr(value, "_fields", "tuple"), *items)
        if isinstance(value, list | set | frozenset | dict):
            keys = [self.freeze([*value])] if isinstance(value, dict) else []
            items = [*map(self.freeze, value.values() if isinstance(value, dict) else value)]
            rebuilt = self.collection(value, [part.value for part in items])
            return _combine(rebuilt, type(value).__name__, *keys, *items)
        if isinstance(value, type) and issubclass(value, BaseException):
            return _combine(value, (value.__module__, value.__name__))  # As it is pickled.
        if name := library_name(value):
            return _combine(value, name)
        if (original := adapted(value)) and original.obstacle:
            return self.unknown(value, original.obstacle)
        if isinstance(value, MethodType) and isinstance(value.__func__, FunctionType):
            return self._freeze_method(value)
        if isinstance(value, ModuleType) or (any(paths) and is_users_object(value)):
            return self._freeze_attributes(value, paths)
        if isinstance(value, FunctionType):
            return self._freeze_function(value)
        return self.unknown(value)

    @contextlib.contextmanager
    def _speaking(self, dialect: Dialect) -> Iterator[None]:
        """Within the block, that is what users' functions are written in."""
        outer, self._dialect = self._dialect, dialect
        yield
        self._dialect = outer

    def _freeze_method(self, method: MethodType) -> Frozen:
        """As a function that passes the method a copy of what it reads from its object."""
        function: Any = method.__func__
        if method in self._callers:
            return self.unknown(method, f"{method.__name__} is in a cycle of calls")
        if not function.__code__.co_argcount:
            return self.unknown(method)
        own_name, *names = function.__code__.co_varnames[: function.__code__.co_argcount]
        with self._visiting(method):
            paths = _below(own_name, read_code(function.__code__)[1])
            scope = {"_method": function, "_owner": self._freeze_attributes(method.__self__, paths)}
        parameters, scope["__name__"] = ", ".join(names), home_of(function)
        bound = eval(f"lambda {parameters}: _method(_owner, {parameters})", scope)
        bound.__defaults__ = function.__defaults__
        return self.freeze(bound)

    @contextlib.contextmanager
    def _visiting(self, function: FunctionType | MethodType) -> Iterator[None]:
        self._callers.append(function)
        yield
        self._callers.pop()

    def _freeze_attributes(self, module: Any, paths: frozenset[DottedName]) -> Frozen:
        """A module, or any object that is only read from, as a module of its own."""
        read = sorted({path[0] for path in paths if path})
        members = {name: getattr(module, name) for name in read if hasattr(module, name)}
        members |= self._substitutes.get(module, {}) if isinstance(module, ModuleType) else {}
        names = [name for name in read if name in members]
        parts = [self.freeze(members[name], _below(name, paths)) for name in names]
        copy = FrozenModule(f"frozen_{uuid.uuid4().hex}")
        vars(copy).update({name: part.value for name, part in zip(names, parts, strict=True)})
        frozen = _combine(copy, names, *parts)
        is_whole = () in paths and not isinstance(module, ModuleType)
        return self.handled_whole(module, frozen) if is_whole else frozen

    def _freeze_function(self, function: FunctionType, declared: Declared = Declared()) -> Frozen:  # noqa: B008
        if function in NATIVE_FUNCTIONS:
            return _combine(function, (function.__name__, _source_digest(function)))
        if is_pythons(function):
            return self.unknown(function, f"write a plain function in place of {function.__name__}")
        if function in self._callers:
            return self.unknown(function, f"{function.__name__} is in a cycle of calls")
        if (key := (function, self._dialect, declared)) not in self._functions:
            with self._visiting(function):
                self._functions[key] = self._clone(function, declared)
        return self._functions[key]

    def _clone(self, function: FunctionType, declared: Declared) -> Frozen:
        code = function.__code__
        seen, (loaded, paths, bytecode) = outer_values(function), read_code(code)
        is_users = not is_ours(function) or function is python_sum
        dialect = self._dialect if is_users else Dialect.OURS
        if dialect in (Dialect.PYTHON, Dialect.ADVICE) and "sum" in loaded:
            seen.setdefault("sum", python_sum)
        own_names = [name for name, value in seen.items() if undecorated(value) is function]
        parts = {
            n: self.freeze(value, _below(n, paths))
            for n, value in seen.items()
            if n not in own_names
        }
        defaults, keywords = (
            self.freeze(function.__defaults__),
            self.freeze(function.__kwdefaults__),
        )
        described = dialect, function in _out_of_line, declared, bytecode, own_names, list(parts)
        whole = _combine(None, described, defaults, keywords, *parts.values())

        scope = {name: part.value for name, part in parts.items()}
        scope |= {"__name__": home_of(function), "__builtins__": builtins}
        cells = {name: CellType(scope.get(name)) for name in code.co_freevars}
        clone = FunctionType(code, scope, function.__name__, defaults.value, (*cells.values(),))
        clone.__kwdefaults__, clone.__module__ = function.__kwdefaults__, __name__
        traits = Traits(
            whole.fingerprint,
            dialect,
            bool(own_names),
            function in _out_of_line,
            declared,
            function,
        )
        finished = self.function(clone, traits)
        for name in own_names:
            scope[name] = finished
            if name in cells:
                cells[name].cell_contents = finished
        return whole._replace(value=finished)


class NumbaSnapshot(Snapshot):
    """One whose constants Numba can read."""

    def freeze(self, value: Any, paths: frozenset[DottedName] = frozenset()) -> Frozen:
        if method := _overridden(value):
            kind = type(value).__name__
            raise RulesError(f"{kind} has a {method} of its own")
        return super().freeze(value, paths)

    def unknown(self, value: Any, why: str = "") -> Frozen:
        if why:
            raise RulesError(why)
        return Frozen(value, uuid.uuid4().hex, cacheable=False)  # So that it is never reused.

    def handled_whole(self, original: Any, attributes: Frozen) -> Frozen:
        return attributes  # It compiles only if it is given another name and then read from.

    def collection(self, original: Any, items: list[Any]) -> Any:
        if isinstance(original, dict):
            return Lookup(zip(original, items, strict=True))
        return as_constant(items, ConstantList if isinstance(original, list) else ConstantSet)


def _overridden(value: Any) -> str | None:
    """A method by which a user's class departs from the number or container that it is."""
    is_common = type(value) in (*_BUILT_IN, OpenConstant)  # They override nothing, so save a look.
    if is_common or not isinstance(value, _BUILT_IN):
        return None
    base = next(each for each in _BUILT_IN if isinstance(value, each))
    for kind in type(value).__mro__:
        for name, member in vars(kind).items():
            if isinstance(member, FunctionType) and not is_pythons(member):
                is_operator = name in _OPERATORS or f"__{name[3:]}" in _OPERATORS  # Or reflected.
                if is_operator or (hasattr(base, name) and not name.startswith("_")):
                    return name
    return None


def _refilled(dictionary: dict[Any, Any], values: list[Any]) -> dict[Any, Any]:
    (copy := dictionary.copy()).clear()  # It keeps its class, and any default.
    dict.update(copy, zip(dictionary, values, strict=True))
    return copy


def fingerprint(value: Any, rest: Callable[[], str] = lambda: uuid.uuid4().hex) -> str:
    """A digest of a value, and for a function of all that it can see.

    If that includes what no snapshot describes, such as a class, ``rest`` must stand for it.
    """
    frozen = (snapshot := _Fingerprints()).freeze(value)
    return frozen.fingerprint if snapshot.is_whole else _combine(None, rest(), frozen).fingerprint


def fingerprint_of_rule(rule: Refereed) -> str | None:
    """``None`` if it sees something that cannot be described."""
    frozen = _Fingerprints().freeze(rule)
    return frozen.fingerprint if frozen.cacheable else None


class _Fingerprints(Snapshot):
    def __init__(self) -> None:
        super().__init__()
        self.found = list[FunctionType]()

    def function(self, clone: FunctionType, traits: Traits) -> Any:
        self.found.append(clone)
        return clone


def functions_called(function: Callable[..., Any]) -> list[FunctionType]:
    """A function, and every plain Python function that it can reach."""
    (snapshot := _Fingerprints()).freeze(function)
    return snapshot.found


@lru_cache(maxsize=1 << 14)  # Each new job freezes the same kernels again.
def _below(name: str, paths: frozenset[DottedName]) -> frozenset[DottedName]:
    return frozenset(path[1:] for path in paths if path[:1] == (name,))


def _combine(value: Any, description: object, *parts: Frozen) -> Frozen:
    text = repr((description, [part.fingerprint for part in parts]))
    fingerprint = hashlib.sha256(text.encode()).hexdigest()[:32]
    return Frozen(value, fingerprint, all(part.cacheable for part in parts))


@cache
def _source_digest(function: Callable[..., Any]) -> str:
    return hashlib.sha256(Path(inspect.getfile(function)).read_bytes()).hexdigest()
