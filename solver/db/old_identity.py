"""The names that versions before 0.3 gave to a user's game. They serve only to find old work.

This digest rests on bytecode and misses some edits, so what it finds is never believed as it
stands. It must not change.
"""

import contextlib
import dis
import enum
import hashlib
import uuid
from collections.abc import Iterator
from functools import lru_cache, partial
from types import CellType, CodeType, FunctionType, MethodType, ModuleType
from typing import Any

import numpy as np
from numba.types import Boolean, Number

from games.base import bits
from games.base.catalog import load_built_in
from games.base.contract import NO_KEY, Endgames, Game, loss_in, share, win_in
from games.base.errors import InputError, LimitError, RulesError, SolverError
from games.base.symmetry import declared
from solver.db.identity import MAX_NAME, OWN_GAME, TRUSTED_HOOKS

# Their functions are known by name alone.
_LIBRARIES = {"builtins", "math", "numba", "numpy", "operator", "_operator", "random"}

# Each of these is known by its name and by _BITS_DIGEST, which stands for their machine code. It is
# the SHA-256 of the file that first emitted that code, and must stay as it is.
_BITS_DIGEST = "3e830070bede79d1acf4e752afc37bf06853bfdcf1d00554cf0ab9d4f01d9d79"
_BITS: set[Any] = {
    *(bits.bit, bits.bit_length, bits.extract, bits.lowest_bit),
    *(bits.popcount, bits.select, bits.shift_right, bits.swap_bytes),
}

# Members that Python or ``dataclass`` puts in a class, and that no rule's result depends on.
_BOILERPLATE = {
    *("__annotations__", "__dataclass_fields__", "__dataclass_params__", "__delattr__"),
    *("__dict__", "__doc__", "__firstlineno__", "__init__", "__module__", "__replace__"),
    *("__repr__", "__setattr__", "__weakref__"),
}


def _module(*functions: Any, **others: Any) -> ModuleType:
    module = ModuleType("fixed")
    vars(module).update({function.__name__: function for function in functions}, **others)
    return module


# The digest covers each member of a module whose name appears anywhere in the user's code, even as
# the name of something else. The real members of ``solver`` depend on the version and on what has
# been imported, so the digest reads these fixed stand-ins.
_SOLVER_BITS = _module(
    bits.bit, bits.bit_length, bits.lowest_bit, bits.popcount, bits.shift_right, bits.word
)
_EMPTY_PARTS = "checking counting databases engine jit kernels shadowing solutions steps"
_SOLVER = _module(
    *(loss_in, share, win_in, InputError, LimitError, RulesError, SolverError),
    NO_KEY=NO_KEY,
    bits=_SOLVER_BITS,
    memory=_module(np=np),
    table=_module(bits.select, bits.shift_right, bits.word, np=np),
    watch=_module(np=np),
    **{name: _module() for name in _EMPTY_PARTS.split()},
)
_FIXED_MODULES = {"solver": _SOLVER, "solver.bits": _SOLVER_BITS}


def rules_of(game: Game) -> str:
    if _built_in_with_rules_of(game):
        return game.name
    return f"{game.name[:MAX_NAME]}{OWN_GAME}{_rules_digest(game)}"


def hooks_of(game: Game) -> dict[str, str]:
    built_in = _built_in_with_rules_of(game)
    return {
        name: own
        for name in TRUSTED_HOOKS
        if (own := digest(getattr(game, name))) != digest(getattr(built_in, name, None))
    }


def digest(value: Any) -> str:
    """The same in every process. For a value that cannot be described, it is never the same."""
    try:
        return _Digester().digest(value)
    except Exception:  # Those versions failed here too, and so stored nothing.
        return uuid.uuid4().hex


def _built_in_with_rules_of(game: Game) -> Game | None:
    with contextlib.suppress(SolverError):
        if _rules_digest(built_in := load_built_in(game.name)) == _rules_digest(game):
            return built_in
    return None


def _rules_digest(game: Game) -> str:
    rules = (game.player, game.moves, game.play, game.score, game.is_drawn)
    repeats = game.repetition
    repetition = (repeats.rule, repeats.compared, repeats.reversible) if repeats else None
    parts = (*rules, repetition, game.counters, game.initial.dtype, game.initial.shape)
    return digest((*parts, game.weight) if game.weight else parts)


class _Digester:
    def __init__(self) -> None:
        self._known: dict[int, tuple[Any, str]] = {}
        """By ``id``. Each value is kept beside its digest, so that its ``id`` is not used again."""
        self._depth = 0

    def digest(self, value: Any, attributes: frozenset[str] = frozenset()) -> str:
        """Of a module, only ``attributes`` count: the names that the code at hand uses."""
        value = _undecorated(value)
        if isinstance(value, ModuleType) and not _library_name(value):
            members = vars(_FIXED_MODULES.get(value.__name__, value))
            names = sorted(attributes & members.keys())
            return _hash(names, *(self.digest(members[n], attributes - {n}) for n in names))
        if id(value) not in self._known:
            # This stands for the value wherever it is met inside itself.
            self._known[id(value)] = value, _hash(("cycle", self._depth))
            self._depth += 1
            self._known[id(value)] = value, self._describe(value)
            self._depth -= 1
        return self._known[id(value)][1]

    def _describe(self, value: Any) -> str:
        if value is None or isinstance(value, int | float | str | bytes | np.generic | np.dtype):
            return _hash((type(value).__name__, repr(value)))
        if isinstance(value, np.ndarray) and not value.dtype.hasobject:
            return _hash((value.dtype, value.shape, hashlib.sha256(value.tobytes()).hexdigest()))
        if isinstance(value, tuple):
            return self._combine(getattr(value, "_fields", "tuple"), *value)
        if isinstance(value, enum.EnumType):
            return _hash(repr(dict(value.__members__)))
        if isinstance(value, type) and issubclass(value, SolverError):
            return _hash(value.__name__)
        if library_name := _library_name(value):
            return _hash(library_name)
        if isinstance(value, FunctionType):
            return self._function(value)
        if isinstance(value, complex | range | enum.Enum | Number | Boolean):
            return _hash((type(value).__name__, repr(value)))
        if isinstance(value, type) and issubclass(value, Exception):
            return _hash(value.__name__)
        if isinstance(value, type) and issubclass(value, tuple) and hasattr(value, "_fields"):
            return self._combine("NamedTuple", value._fields, vars(value).get("_field_defaults"))
        if type(value) is list:
            return self._combine("list", *value)
        if type(value) is dict:
            return self._combine("dict", *value.items())
        if type(value) in (set, frozenset):
            return _hash("set", *sorted(map(self.digest, value)))
        if isinstance(value, partial):
            return self._combine("partial", value.func, value.args, value.keywords)
        if group := declared(value):  # By what it does, so that its code is free to change.
            return _hash("symmetry", _hash(group.sources.tolist()))
        if isinstance(value, MethodType):
            return self._combine("method", value.__func__, value.__self__)
        if isinstance(value, staticmethod | classmethod):
            return self._combine(type(value).__name__, value.__func__)
        if isinstance(value, property):
            return self._combine("property", value.fget)
        if isinstance(value, Endgames):
            numbering = value.max_level, value.layer_size, value.level, value.index
            return self._combine("endgames", value.family, dict(value.parameters), *numbering)
        if isinstance(value, type) and _is_plain_class(value):
            members = {n: member for n, member in vars(value).items() if n not in _BOILERPLATE}
            return self._combine("class", value.__bases__, members)
        if _is_plain_class(type(value)):
            return self._combine("instance", type(value), vars(value))
        return uuid.uuid4().hex

    def _combine(self, description: object, *values: Any) -> str:
        return _hash(description, *map(self.digest, values))

    def _function(self, function: FunctionType) -> str:
        if function in _BITS:
            return _hash((function.__name__, _BITS_DIGEST))
        code = function.__code__
        global_names, attributes, bytecode = _read_code(code)
        seen = {n: function.__globals__[n] for n in global_names if n in function.__globals__}
        seen |= zip(code.co_freevars, map(_contents, function.__closure__ or ()), strict=True)
        own_names = [name for name, value in seen.items() if _undecorated(value) is function]
        parts = {
            n: self.digest(value, attributes) for n, value in seen.items() if n not in own_names
        }
        description = (None, bytecode, own_names, list(parts))
        return _hash(description, self.digest(function.__defaults__), *parts.values())


def _hash(description: object, *digests: str) -> str:
    return hashlib.sha256(repr((description, list(digests))).encode()).hexdigest()[:32]


def _undecorated(value: Any) -> Any:
    return value.py_func if type(value).__name__ == "CPUDispatcher" else value


def _contents(cell: CellType) -> Any:
    try:
        return cell.cell_contents
    except ValueError:  # Never assigned.
        return None


def _library_name(value: Any) -> str | None:
    name = getattr(value, "__name__", None)
    home = name if isinstance(value, ModuleType) else getattr(value, "__module__", None)
    if isinstance(value, np.ufunc):
        home = home or "numpy"
    return f"{home}.{name}" if name and home and home.split(".")[0] in _LIBRARIES else None


def _is_plain_class(kind: Any) -> bool:
    """Whether it is written in Python, so that ``vars`` shows all that an instance holds."""
    return "__dict__" in dir(kind) and kind.__new__ is object.__new__ and not _library_name(kind)


@lru_cache(maxsize=4096)
def _read_code(code: CodeType) -> tuple[list[str], frozenset[str], str]:
    """The globals that code loads, all the names that it uses, and a digest of its behaviour."""
    blocks = list(_blocks(code))
    steps = (step for block in blocks for step in dis.get_instructions(block))
    loaded = sorted({step.argval for step in steps if step.opname == "LOAD_GLOBAL"})
    behaviour = [
        (
            (block.co_code, block.co_exceptiontable, block.co_argcount),
            (block.co_names, block.co_varnames, block.co_freevars),
            [_constant_text(constant) for constant in block.co_consts],
        )
        for block in blocks
    ]
    names = frozenset(name for block in blocks for name in block.co_names)
    return loaded, names, hashlib.sha256(repr(behaviour).encode()).hexdigest()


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
