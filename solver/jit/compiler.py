"""From a plain function to machine code: snapshot it, then load it from the cache or compile it."""

import contextlib
import functools
import gc
import hashlib
import sys
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path
from types import FunctionType
from typing import Any, NamedTuple

import llvmlite
import numba
import numpy as np

from games.base.errors import SolverError
from games.base.text import quoted
from solver.jit import (
    backend,
    cache,
    intrinsics,
    listed_moves,
    numba_calls,
    numba_internals,
    refereeing,
)
from solver.jit.backend import Image, Unit
from solver.jit.checked import CheckedPipeline
from solver.jit.idioms.rewriting import Compiler, rewritten
from solver.jit.numba_calls import ENTRY
from solver.jit.passes import Pipeline
from solver.jit.scopes import DottedName
from solver.jit.semantics.pipeline import AdvicePipeline, PythonPipeline
from solver.jit.snapshot import (
    Dialect,
    Frozen,
    NumbaSnapshot,
    Refereed,
    Snapshot,
    Substitutes,
    Traits,
)

intrinsics.register()
listed_moves.register()

_PIPELINES = {
    Dialect.OURS: Pipeline,
    Dialect.PYTHON: PythonPipeline,
    Dialect.ADVICE: AdvicePipeline,
    Dialect.NUMBA: CheckedPipeline,
}
# Shared by fingerprint, so that a helper is compiled once however many kernels call it.
_helpers: dict[str, Any] = {}
_units: dict[str, Unit] = {}
_images: dict[str, Image] = {}
_listener: ContextVar[Callable[[], None]] = ContextVar("listener", default=lambda: None)


@contextlib.contextmanager
def on_compile(listener: Callable[[], None]) -> Iterator[None]:
    """Within the block, call ``listener`` whenever the cache misses and compiling starts."""
    token = _listener.set(listener)
    try:
        yield
    finally:
        _listener.reset(token)


def compile_function(
    function: Callable[..., Any],
    argument_types: Sequence[Any],
    *,
    substitutes: Substitutes | None = None,
    checks_ours: bool = False,
) -> Callable[..., Any]:
    """Compile an undecorated function, and all that it calls, for these Numba types alone.

    The result releases the GIL, and returns nothing, a number or a tuple of numbers. Its integers
    wrap, and every function in it that is not the project's own is checked. ``substitutes``
    replaces attributes of modules as the code sees them. With ``NUMBA_DISABLE_JIT=1`` the result
    is the same code as plain Python.
    """
    if numba_internals.JIT_IS_OFF:
        return np.errstate(over="ignore")(self_contained(function, substitutes))
    signature = numba.types.Tuple(argument_types)
    with compiling():
        frozen = freeze(function, substitutes or {}, checks_ours)
        name, unit, _ = unit_of(frozen, ENTRY, signature.types, is_final=True)
        if name not in _images:
            _images[name] = Image(numba_internals.target(), [unit])
        address = _images[name].address_of(ENTRY)

    def call(*arguments: Any) -> Any:
        return numba_calls.call(address, unit.result, numba_calls.checked(signature, arguments))

    vars(call)["source"] = function  # A guard that it calls must outlive the call.
    return call


@functools.cache
def compiled(function: Callable[..., Any], *argument_types: Any) -> Callable[..., Any]:
    """``compile_function``, for a function of ours that is wanted often and knows no game."""
    return compile_function(function, argument_types)


class NamedUnit(NamedTuple):
    name: str
    unit: Unit
    is_cacheable: bool


def unit_of(
    function: Frozen,
    symbol: str,
    signature: Sequence[Any],
    returns: Any = None,
    *,
    is_final: bool = False,
) -> NamedUnit:
    """A function's machine code: from memory, from the cache, or compiled now.

    One that leaves nothing open for the linker ``is_final``, and is optimised in full at once.
    """
    name = digest(function.fingerprint, symbol, *signature, returns, is_final)
    if name not in _units:
        unit = cached_unit(name) if function.cacheable else None
        if unit is None:
            announce()
            module, exports, result = numba_calls.export(function.value, symbol, signature, returns)
            unit = backend.compile_unit(
                numba_internals.target(), [module], exports, is_final=is_final
            )._replace(result=result)
            if function.cacheable and numba_calls.is_portable(unit):
                cache.save(name, unit)
        _units[name] = unit
    unit = _units[name]
    return NamedUnit(name, unit, function.cacheable and numba_calls.is_portable(unit))


def cached_unit(name: str) -> Unit | None:
    unit: Unit | None = cache.load(name)
    if unit is not None and not backend.can_load(unit):
        numba_internals.load_runtime()
    return unit if unit is not None and backend.can_load(unit) else None


def digest(*parts: object) -> str:
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:32]


def announce() -> None:
    """Say that the cache has missed, and so a wait begins."""
    _listener.get()()


@contextlib.contextmanager
def compiling() -> Iterator[None]:
    """Have the compiler to oneself. If it fails on any code at all, that is not a game's fault."""
    with numba_internals.compiler_lock:
        collects = gc.isenabled()
        gc.disable()  # Numba makes many objects that last, and searching them takes a tenth of it.
        try:
            yield
        except (SolverError, MemoryError):
            raise
        except Exception:  # Not all of Numba's refusals are NumbaErrors.
            _require_working_compiler()
            raise
        finally:
            if collects and not gc.get_freeze_count():
                gc.freeze()  # With the next line, this ages them without a search.
                gc.unfreeze()
            if collects:
                gc.enable()


class CompilerError(SolverError):
    """The project's own code does not compile, whatever the game."""

    @classmethod
    def of(cls, error: Exception) -> "CompilerError":
        cause = f"{type(error).__name__}: {quoted(error)}"
        return cls(
            f"the solver's own code fails to compile with Numba {numba.__version__} ({cause}). "
            "The game is not at fault; reinstall the solver, or report this"
        )


def _require_working_compiler() -> None:
    """Before a user's code is blamed, make sure that the simplest such code compiles."""

    def increment(number: int) -> int:
        return number + 1

    try:
        numba.njit(increment, **_options(Dialect.NUMBA)).compile((numba.int64,))
    except Exception as error:
        raise CompilerError.of(error) from error


def compile_helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function for other compiled code to call, with any types. Python must not call it."""
    with numba_internals.compiler_lock:
        return freeze(function, {}).value  # type: ignore[no-any-return]


def self_contained(
    function: Callable[..., Any], substitutes: Substitutes | None = None
) -> Callable[..., Any]:
    """A plain Python copy of a function that holds its own copy of all that it uses."""
    return Snapshot(substitutes).freeze(function).value  # type: ignore[no-any-return]


def _options(dialect: Dialect) -> dict[str, Any]:
    is_users = dialect is not Dialect.OURS
    return {
        "pipeline_class": _PIPELINES[dialect],
        "error_model": "python" if is_users else "numpy",
        "boundscheck": is_users,
        "_nrt": is_users,  # Ours never allocates, so it can do without reference counts.
    }


def freeze(
    function: Callable[..., Any], substitutes: Substitutes, checks_ours: bool = False
) -> Frozen:
    """A snapshot in which each function is ready for Numba to compile, and none is compiled.

    Where a user's code calls ours, ``checks_ours`` has the indices in ours checked too.
    """
    snapshot = _Helpers(substitutes, checks_ours)
    frozen = snapshot.freeze(function)
    return frozen._replace(fingerprint=snapshot.name_of(frozen.fingerprint))


class _Helpers(NumbaSnapshot):
    def __init__(self, substitutes: Substitutes, checks_ours: bool) -> None:
        super().__init__(substitutes)
        self._checks_ours = checks_ours

    def name_of(self, fingerprint: str) -> str:
        """That of the machine code, which depends on how it is compiled too."""
        return digest(fingerprint, self._checks_ours, _toolchain())

    def function(self, clone: FunctionType, traits: Traits) -> Any:
        if (name := self.name_of(traits.fingerprint)) not in _helpers:
            if traits.dialect is not Dialect.OURS and not traits.declared.is_jitted:
                clone = self._without_idioms(clone, name, traits)
            _helpers[name] = self._dispatcher(clone, name, traits)
        return _helpers[name]

    def _dispatcher(self, function: FunctionType, name: str, traits: Traits) -> Any:
        # Compiled symbols are named after this, so two games' kernels can never be confused.
        function.__qualname__ = f"{function.__name__}_{name}"
        return traits.declared.dispatcher(
            function,
            no_cpython_wrapper=True,
            no_cfunc_wrapper=True,
            forceinline=not (traits.is_recursive or traits.is_out_of_line),
            **_options(traits.dialect) | ({"boundscheck": True} if self._checks_ours else {}),
        )

    def _without_idioms(self, clone: FunctionType, name: str, traits: Traits) -> FunctionType:
        def ready(value: Any) -> Any:
            return self.freeze(value).value

        def inner(function: FunctionType) -> Any:
            own_name = f"{function.__code__.co_qualname}_{name}"
            return self._dispatcher(function, own_name, traits._replace(is_recursive=True))

        return rewritten(clone, traits.original, Compiler(ready, inner))

    def freeze(self, value: Any, paths: frozenset[DottedName] = frozenset()) -> Frozen:
        if not isinstance(value, Refereed) or (number := value.fallback()) is None:
            return super().freeze(value, paths)
        name = digest("as Python", number, value.arity, value.answer)
        if name not in _helpers:
            _helpers[name] = refereeing.PythonCall(value, number)
        return Frozen(_helpers[name], name)

    def refereed(self, rule: Refereed, function: Frozen, fingerprint: str) -> Any:
        number = refereeing.register(rule, fingerprint)
        if (name := self.name_of(fingerprint)) not in _helpers:
            _helpers[name] = refereeing.RefereedCall(rule, function.value, number)
        return _helpers[name]


@functools.cache
def _toolchain() -> str:
    """All that shapes machine code, besides the code itself."""
    own_source = [path.read_bytes() for path in sorted(Path(__file__).parent.rglob("*.py"))]
    versions = sys.version, numba.__version__, llvmlite.__version__, np.__version__
    settings = numba_internals.target(), numba_internals.settings()
    return digest(own_source, versions, settings)
