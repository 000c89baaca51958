"""A frozen copy of a function and all that it can see, with a fingerprint of exactly that.

Numba's own cache looks only at the date of one source file, so it runs old rules after an edit
to a helper. Here every function is cloned with private globals, and its fingerprint covers its
bytecode, constants, arrays, closure and, through theirs, every function that it calls.
"""

import builtins
import contextlib
import dis
import enum
import hashlib
import inspect
import uuid
from collections.abc import Callable, Iterator, Mapping
from functools import cache, lru_cache
from pathlib import Path
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any, NamedTuple

import numpy as np

from games.base.errors import RulesError
from solver.jit.constants import Lookup, as_constant
from solver.jit.intrinsics import NATIVE_FUNCTIONS, Function
from solver.jit.numba_calls import OpenFunction
from solver.jit.numba_internals import FrozenModule, OpenConstant

# Their versions are part of every fingerprint, so a name is enough to identify their functions.
_LIBRARIES = {"builtins", "math", "numba", "numpy", "operator", "_operator", "random"}

Substitutes = Mapping[ModuleType, Mapping[str, Any]]
DottedName = tuple[str, ...]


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


class Traits(NamedTuple):
    """What is known of a cloned function."""

    fingerprint: str
    module: str
    is_recursive: bool
    is_out_of_line: bool


class Snapshot:
    """Freezes values, passing each cloned function through ``finish``.

    ``substitutes`` replaces attributes of modules: it is how kernels are bound to a game.
    """

    def __init__(
        self,
        finish: Callable[[FunctionType, Traits], Any],
        substitutes: Substitutes,
        salt: object,
    ) -> None:
        self._finish, self._substitutes, self._salt = finish, substitutes, salt
        self._functions: dict[FunctionType, Frozen] = {}
        self._callers: list[FunctionType | MethodType] = []

    def freeze(self, value: Any, paths: frozenset[DottedName] = frozenset()) -> Frozen:
        """Of a module, only what lies along ``paths`` is kept: what the code at hand reads."""
        value = _undecorated(value)
        if value is None or isinstance(value, int | float | str | bytes | np.generic | np.dtype):
            return _combine(value, (type(value).__name__, repr(value)))
        if isinstance(value, Frozen):
            return value
        if isinstance(value, OpenConstant | OpenFunction):
            return _combine(value, repr(value))
        if isinstance(value, np.ndarray):
            digest = hashlib.sha256(value.tobytes()).hexdigest()
            return _combine(value.copy(), (value.dtype, value.shape, digest))
        if isinstance(value, tuple):
            items = [*map(self.freeze, value)]
            values = [part.value for part in items]
            rebuilt = getattr(value, "_make", tuple)(values)
            return _combine(rebuilt, getattr(value, "_fields", "tuple"), *items)
        if isinstance(value, list | set | frozenset):
            items = [*map(self.freeze, value)]
            return _combine(as_constant([part.value for part in items]), "list", *items)
        if isinstance(value, dict):
            keys, entries = self.freeze([*value]), [*map(self.freeze, value.values())]
            lookup = Lookup(zip(value, (part.value for part in entries), strict=True))
            return _combine(lookup, "dict", keys, *entries)
        if isinstance(value, enum.EnumType):
            return _combine(value, repr(dict(value.__members__)))
        if isinstance(value, type) and issubclass(value, BaseException):
            return _combine(value, value.__name__)
        if library_name := _library_name(value):
            return _combine(value, library_name)
        if isinstance(value, MethodType) and isinstance(value.__func__, FunctionType):
            return self._freeze_method(value)
        if isinstance(value, ModuleType) or (any(paths) and _is_users_object(value)):
            return self._freeze_attributes(value, paths)
        if isinstance(value, FunctionType):
            return self._freeze_function(value)
        return Frozen(value, uuid.uuid4().hex, cacheable=False)  # Unknown, so never reused.

    def _freeze_method(self, method: MethodType) -> Frozen:
        """As a function that passes the method a copy of what it reads from its object."""
        function: Any = method.__func__
        own_name, *names = function.__code__.co_varnames[: function.__code__.co_argcount]
        with self._visiting(method):
            paths = _below(own_name, _read_code(function.__code__)[1])
            scope = {"_method": function, "_owner": self._freeze_attributes(method.__self__, paths)}
        parameters = ", ".join(names)
        bound = eval(f"lambda {parameters}: _method(_owner, {parameters})", scope)
        bound.__module__, bound.__defaults__ = function.__module__, function.__defaults__
        return self.freeze(bound)

    @contextlib.contextmanager
    def _visiting(self, function: FunctionType | MethodType) -> Iterator[None]:
        if function in self._callers:
            raise RulesError(f"{function.__name__} and the functions it calls may not be a cycle")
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
        return _combine(copy, names, *parts)

    def _freeze_function(self, function: FunctionType) -> Frozen:
        if function in NATIVE_FUNCTIONS:
            return _combine(function, (function.__name__, _source_digest(function)))
        if function not in self._functions:
            with self._visiting(function):
                self._functions[function] = self._clone(function)
        return self._functions[function]

    def _clone(self, function: FunctionType) -> Frozen:
        code = function.__code__
        seen, (_, paths, bytecode) = _outer_values(function), _read_code(code)
        own_names = [name for name, value in seen.items() if _undecorated(value) is function]
        parts = {
            n: self.freeze(value, _below(n, paths))
            for n, value in seen.items()
            if n not in own_names
        }
        defaults = self.freeze(function.__defaults__)
        described = (
            self._salt,
            is_ours(function.__module__),
            function in _out_of_line,
            bytecode,
            own_names,
            list(parts),
        )
        whole = _combine(None, described, defaults, *parts.values())

        scope = {name: part.value for name, part in parts.items()}
        scope |= {"__name__": __name__, "__builtins__": builtins}
        cells = {name: CellType(scope.get(name)) for name in code.co_freevars}
        clone = FunctionType(code, scope, function.__name__, defaults.value, (*cells.values(),))
        # Compiled symbols are named after this, so two games' kernels can never be confused.
        clone.__qualname__ = f"{function.__name__}_{whole.fingerprint}"
        traits = Traits(
            whole.fingerprint, function.__module__ or "", bool(own_names), function in _out_of_line
        )
        finished = self._finish(clone, traits)
        for name in own_names:
            scope[name] = finished
            if name in cells:
                cells[name].cell_contents = finished
        return whole._replace(value=finished)


def is_ours(module: str | None) -> bool:
    """Whether a module is the project's own, whose code is compiled with no checks."""
    return (module or "").partition(".")[0] in ("solver", "games")


def _is_users_object(value: object) -> bool:
    """Whether it is a plain class or instance, and nothing that Numba has a type for."""
    kind = value if isinstance(value, type) else type(value)
    if issubclass(kind, enum.Enum | tuple | BaseException) or hasattr(value, "_numba_type_"):
        return False
    is_library = kind.__module__.partition(".")[0] in _LIBRARIES
    return not is_library and (type(value) is type or not callable(value))


def things_read(function: Callable[..., Any]) -> Iterator[tuple[str, Any]]:
    """The outer values that a user's function and its helpers read, each with its dotted name."""
    functions = [_undecorated(function)]
    for each in functions:  # The list grows as it is read.
        if not isinstance(each, FunctionType | MethodType) or is_ours(each.__module__):
            continue
        scope = _outer_values(each)
        for first, *attributes in sorted(_read_code(each.__code__)[1]):
            name, value = first, scope.get(first)
            while attributes and (isinstance(value, ModuleType) or _is_users_object(value)):
                name, value = f"{name}.{attributes[0]}", getattr(value, attributes.pop(0), None)
            yield name, value
            helper = _undecorated(value)
            if isinstance(helper, FunctionType | MethodType) and not (
                _library_name(helper) or helper in functions
            ):
                functions.append(helper)


def functions_called(function: Callable[..., Any]) -> list[FunctionType]:
    """A function, and every plain Python function that it can reach."""
    found = list[FunctionType]()

    def note(clone: FunctionType, traits: Traits) -> FunctionType:
        clone.__module__ = traits.module
        found.append(clone)
        return clone

    Snapshot(note, {}, None).freeze(function)
    return found


def _outer_values(function: Any) -> dict[str, Any]:
    """The globals and the closure's variables that a function reads, and a method's object."""
    if isinstance(function, MethodType):
        own_name = function.__code__.co_varnames[0]
        return _outer_values(function.__func__) | {own_name: function.__self__}
    code, scope = function.__code__, function.__globals__
    values = {name: scope[name] for name in _read_code(code)[0] if name in scope}
    cells = map(_contents, function.__closure__ or ())
    return values | dict(zip(code.co_freevars, cells, strict=True))


def _below(name: str, paths: frozenset[DottedName]) -> frozenset[DottedName]:
    return frozenset(path[1:] for path in paths if path[:1] == (name,))


def _combine(value: Any, description: object, *parts: Frozen) -> Frozen:
    text = repr((description, [part.fingerprint for part in parts]))
    fingerprint = hashlib.sha256(text.encode()).hexdigest()[:32]
    return Frozen(value, fingerprint, all(part.cacheable for part in parts))


def _undecorated(value: Any) -> Any:
    """A user's own ``@njit`` function may hold old code, so start again from its Python."""
    return vars(value).get("py_func", value) if _is_wrapper(value) else value


def _is_wrapper(value: object) -> bool:
    return callable(value) and hasattr(value, "__dict__") and not isinstance(value, type)


def _contents(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # Never assigned: the compiler complains if it matters.
        return None


def _library_name(value: Any) -> str | None:
    name = getattr(value, "__name__", None)
    home = name if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    if isinstance(value, np.ufunc):
        home = home or "numpy"
    return f"{home}.{name}" if name and home and home.split(".")[0] in _LIBRARIES else None


@cache
def _source_digest(function: Callable[..., Any]) -> str:
    return hashlib.sha256(Path(inspect.getfile(function)).read_bytes()).hexdigest()


@lru_cache(maxsize=4096)
def _read_code(code: CodeType) -> tuple[list[str], frozenset[DottedName], str]:
    """The globals that code loads, the dotted names that it reads, and a digest of it."""
    blocks = list(_blocks(code))
    steps = [step for block in blocks for step in dis.get_instructions(block)]
    loaded = sorted({step.argval for step in steps if step.opname == "LOAD_GLOBAL"})
    behaviour = [
        (
            (block.co_code, block.co_exceptiontable, block.co_argcount),
            (block.co_names, block.co_varnames, block.co_freevars),
            [_constant_text(constant) for constant in block.co_consts],
        )
        for block in blocks
    ]
    return loaded, _dotted_names(steps), hashlib.sha256(repr(behaviour).encode()).hexdigest()


def _dotted_names(steps: list[dis.Instruction]) -> frozenset[DottedName]:
    """Such as ``("solver", "bits", "bit")``.

    An outer name that is read whole may be given an alias, as in ``b = solver.bits``. So whatever
    is read from a local variable counts as read from each outer name too.
    """
    outer, local, chain = list[list[str]](), list[list[str]](), list[str]()
    for step in steps:
        if step.opname in ("LOAD_ATTR", "LOAD_METHOD"):
            chain.append(step.argval)
        elif step.opname in ("LOAD_GLOBAL", "LOAD_DEREF"):
            outer.append(chain := [step.argval])
        elif "LOAD_FAST" in step.opname:  # Newer Pythons load two names in one step.
            local.append(
                chain := [step.argval[-1] if isinstance(step.argval, tuple) else step.argval]
            )
        elif step.opname != "EXTENDED_ARG":
            chain = []
    endings = {(), *(tuple(name[1:]) for name in local)}
    return frozenset([*map(tuple, local), *((*name, *end) for name in outer for end in endings)])


def _blocks(code: CodeType) -> Iterator[CodeType]:
    yield code
    for constant in code.co_consts:
        if isinstance(constant, CodeType):
            yield from _blocks(constant)


def _constant_text(constant: object) -> str:
    """The same text in every process, which a code object's or a set's ``repr`` is not."""
    if isinstance(constant, frozenset):
        return repr(sorted(map(repr, constant)))
    return "code" if isinstance(constant, CodeType) else repr(constant)
