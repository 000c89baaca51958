"""From a plain function to machine code: snapshot it, then load it from the cache or compile it."""

import contextlib
import functools
import hashlib
import sys
from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from pathlib import Path
from types import FunctionType
from typing import Any

import llvmlite
import numba
import numpy as np
from numba.core import config
from numba.core.compiler_lock import global_compiler_lock

from solver.jit import bitops, cache, cpu
from solver.jit.snapshot import Frozen, Snapshot, Substitutes, Traits

bitops.register()

# Shared by fingerprint, so that a helper is compiled once however many kernels call it.
_helpers: dict[str, Any] = {}
_entries: dict[str, Any] = {}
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
    checked: bool = False,
) -> Callable[..., Any]:
    """Compile an undecorated function, and all that it calls, for these Numba types alone.

    The result releases the GIL and may not allocate. ``substitutes`` replaces attributes of
    modules as the code sees them, and ``checked`` turns on bounds checks. With
    ``NUMBA_DISABLE_JIT=1`` the result is the same code as plain Python.
    """
    if config.DISABLE_JIT:
        return np.errstate(over="ignore")(self_contained(function, substitutes))

    options = _options(checked)
    with global_compiler_lock:
        frozen = _freeze(function, options, substitutes or {})
        signature = tuple(argument_types)
        name = hashlib.sha256(f"{frozen.fingerprint}{signature}".encode()).hexdigest()[:32]
        if name not in _entries:
            entry = numba.njit(frozen.value.py_func, nogil=True, _nrt=False, **options)
            if not frozen.cacheable:
                _listener.get()()
                entry.compile(signature)
            elif not cache.load(entry, name):
                _listener.get()()
                cache.compile_and_save(entry, signature, name)
            entry.disable_compile()
            _entries[name] = entry
        return _entries[name]  # type: ignore[no-any-return]


def compile_helper(function: Callable[..., Any]) -> Callable[..., Any]:
    """A function for other compiled code to call, with any types. Python must not call it."""
    with global_compiler_lock:
        return _freeze(function, _options(checked=False), {}).value  # type: ignore[no-any-return]


def self_contained(
    function: Callable[..., Any], substitutes: Substitutes | None = None
) -> Callable[..., Any]:
    """A plain Python copy of a function that holds its own copy of all that it uses."""

    def finish(clone: FunctionType, traits: Traits) -> FunctionType:
        clone.__module__ = traits.module
        return clone

    return Snapshot(finish, substitutes or {}, None).freeze(function).value  # type: ignore[no-any-return]


def fingerprint(value: Any) -> str:
    """A digest of a value, and for a function of all that it can see."""
    return Snapshot(lambda clone, _: clone, {}, None).freeze(value).fingerprint


def _options(checked: bool) -> dict[str, Any]:
    return {"boundscheck": checked, "error_model": "numpy", "no_cfunc_wrapper": True}


def _freeze(function: Callable[..., Any], options: dict[str, Any], names: Substitutes) -> Frozen:
    finish = functools.partial(_helper, options)
    return Snapshot(finish, names, (options, _toolchain())).freeze(function)


def _helper(options: dict[str, Any], clone: FunctionType, traits: Traits) -> Any:
    if traits.fingerprint not in _helpers:
        # Our own code never allocates, so it can do without reference counts. A user's may.
        is_ours = traits.module.partition(".")[0] in ("solver", "games")
        _helpers[traits.fingerprint] = numba.njit(
            clone,
            no_cpython_wrapper=True,
            forceinline=not traits.is_recursive,
            _nrt=not is_ours,
            **options,
        )
    return _helpers[traits.fingerprint]


@functools.cache
def _toolchain() -> tuple[object, ...]:
    """All that shapes machine code, besides the code itself."""
    own_source = [path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py"))]
    return (
        hashlib.sha256(b"".join(own_source)).hexdigest(),
        (sys.version, numba.__version__, llvmlite.__version__, np.__version__),
        (cpu.target(), config.BOUNDSCHECK, int(config.OPT)),
    )
