"""Compiling a kernel once for all games, as a C program is compiled apart from its libraries.

A kernel is compiled with the names of an *interface* module left open, like ``extern``
declarations. Each of a game's functions is compiled by itself. Both are cached, and they are joined
in two ways:

- The *general* build is an ordinary link, in which the kernel calls the rules and reads the game's
  constants from memory. It is ready in milliseconds.
- The *specialised* build comes from link-time optimisation of the same IR, which inlines the rules
  and drops the hooks that the game lacks. ``builder.py`` makes it, once the general build has run
  long enough to repay that.

The two work on the same memory and take the same steps. A recursive kernel of the general build
starts by looking for its specialised twin, so a search changes over between one node and the next.
"""

import contextlib
import ctypes
import functools
import inspect
import math
import os
import threading
import time
from collections.abc import Callable, Collection, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from types import FunctionType, ModuleType
from typing import Any, NamedTuple, get_type_hints

import numpy as np
from numba import types

from games.base.errors import InputError
from games.base.text import quoted
from solver.jit import builder, compiler, numba_calls, numba_internals
from solver.jit.backend import OPEN, Image, Unit
from solver.jit.compiler import NamedUnit, cached_unit, digest, unit_of
from solver.jit.numba_calls import ENTRY, OpenFunction, ShapedArray
from solver.jit.open_types import TWIN, OpenConstant
from solver.jit.snapshot import Frozen

SETTING = "SOLVER_SPECIALISE_AFTER"
_USUAL_PATIENCE = 0.25  # Seconds.
_SCALARS = {
    int: types.int64,
    bool: types.boolean,
    float: types.float64,
    type(None): types.void,
    tuple[int, int]: types.UniTuple(types.int64, 2),
}

_programs: dict[str, "Program"] = {}


class Library(NamedTuple):
    """A part of the kernels that only some games call. The others need not wait for it."""

    module: ModuleType
    records: Mapping[Any, Any]
    """The Numba type for each annotation of a record."""
    is_called: bool


class Definitions(NamedTuple):
    """One game's side of an interface."""

    interface: ModuleType
    values: Mapping[str, Any]
    """For any of its names. The others keep the module's own."""
    fixed: Collection[str]
    """Those that are not left open, so that each of their values has a kernel of its own."""
    arrays: Mapping[Any, np.dtype[Any]]
    """For each annotation of an array in the interface, its type and shape in this game."""
    layout: Mapping[str, int]
    """Where the open fields of an ``OpenRecord`` are."""
    library: Library
    later: Mapping[str, Any] | None = {}
    """Values for the specialised build alone, which is the first to wait for any function among
    them. They must not change what the kernels do. ``None`` if no such build is worth making."""


def link(
    entry: Callable[..., Any], signature: Sequence[Any], game: Definitions, checks_ours: bool
) -> "Program":
    """Compile whatever is not cached of an entry point and of the functions that it imports."""
    own = _own_names(game.interface)
    opened = {name: _opened(name, value) for name, value in own.items() if name not in game.fixed}
    interface = {game.interface: {**own, **game.values, **opened}}
    library = _own_names(game.library.module)
    declared = {name: _opened(name, value) for name, value in library.items() if callable(value)}
    returns = _SCALARS.get(get_type_hints(entry)["return"])  # For ``Any``, Numba finds it.

    # A library function that is never called still needs a symbol, so it becomes a constant.
    undefined = {name: game.values.get(name, own[name]) for name in opened}
    undefined |= {name: library[name] if game.library.is_called else 0 for name in declared}
    undefined |= dict.fromkeys(game.later or (), 0)
    with compiler.compiling():
        frozen = compiler.freeze(entry, interface | {game.library.module: declared}, checks_ours)
        units, constants = [unit_of(frozen, ENTRY, signature, returns)], {**game.layout}
        for symbol in (symbol for each in units for symbol in each.unit.imports):  # It grows.
            name = symbol.removeprefix(OPEN)
            if name == symbol or name not in undefined:
                continue
            if not callable(value := undefined.pop(name)):
                constants[name] = int(value)
            elif name in declared:
                units.append(_unit_of_library(game.library, value, interface))
            else:
                units.append(_unit_of_rule(game, name, value, compiler.freeze(value, {})))

        wanted = {name: value for name, value in (game.later or {}).items() if name in constants}
        later = {name: compiler.freeze(value, {}) for name, value in wanted.items()}
        prints = [each.fingerprint for each in later.values()]
        name = digest([each.name for each in units], sorted(constants.items()), prints)

        def finished() -> Parts:
            rules = [name for name, value in wanted.items() if callable(value)]
            with compiler.compiling():
                more = [_unit_of_rule(game, name, wanted[name], later[name]) for name in rules]
            return _parts(
                units + more, {n: v for n, v in (constants | wanted).items() if n not in rules}
            )

        if name not in _programs:
            parts = _parts(units, constants)
            cached = name if parts.is_cacheable else None
            _programs[name] = Program(cached, parts, None if game.later is None else finished)
    if _patience() == 0:
        _programs[name].specialise()
    return _programs[name]


class Parts(NamedTuple):
    """What one build is made of."""

    units: list[Unit]
    constants: str
    """As LLVM IR."""
    is_cacheable: bool


def _parts(units: Sequence[NamedUnit], constants: Mapping[str, int]) -> Parts:
    lines = (f'@"{OPEN}{name}" = constant i64 {int(value)}\n' for name, value in constants.items())
    is_cacheable = all(each.is_cacheable for each in units)
    return Parts([each.unit for each in units], "".join(lines), is_cacheable)


def _own_names(module: ModuleType) -> dict[str, Any]:
    """A module's public numbers and functions, without the functions that it imports."""
    public = {name: value for name, value in vars(module).items() if not name.startswith("_")}
    return {
        name: value
        for name, value in public.items()
        if isinstance(value, int) or getattr(value, "__globals__", None) is vars(module)
    }


@functools.lru_cache(maxsize=None, typed=True)
def _opened(name: str, default: Any) -> OpenConstant | OpenFunction:
    if not callable(default):
        return OpenConstant(OPEN + name, isinstance(default, bool))
    returns = _SCALARS[get_type_hints(default)["return"]]
    return OpenFunction(OPEN + name, inspect.signature(default), returns)


def _unit_of_rule(game: Definitions, name: str, rule: object, frozen: Frozen) -> NamedUnit:
    default = getattr(game.interface, name)
    *hints, result = get_type_hints(default).values()
    any_array = np.dtype((np.int64, (1,)))  # A default reads none, so one unit serves all games.
    signature = [
        _SCALARS.get(hint) or ShapedArray(any_array if rule is default else game.arrays[hint])
        for hint in hints
    ]
    return unit_of(frozen, OPEN + name, signature, _SCALARS[result])


def _unit_of_library(
    library: Library, function: FunctionType, interface: Mapping[ModuleType, Mapping[str, Any]]
) -> NamedUnit:
    kinds = {**_SCALARS, **library.records}
    *signature, returns = (kinds[hint] for hint in get_type_hints(function).values())
    frozen = compiler.freeze(function, interface)
    return unit_of(frozen, OPEN + function.__name__, signature, returns)


def _patience() -> float:
    """The seconds for which a general build runs before it is specialised."""
    text = os.environ.get(SETTING, "").strip() or str(_USUAL_PATIENCE)
    with contextlib.suppress(ValueError):
        if (seconds := float(text)) >= 0:
            return seconds
    raise InputError(f"{SETTING} must be a number of seconds, or inf, not {quoted(text)}")


class Program:
    """An entry point linked with one game. Calling it releases the GIL and checks no argument."""

    def __init__(
        self, name: str | None, parts: Parts, finished: Callable[[], Parts] | None
    ) -> None:
        """``finished`` gives the parts of the specialised build, if there is to be one."""
        self._name, self._finished, self._result = name, finished, parts.units[0].result
        self._kernels = [symbol for symbol in parts.units[0].exports if symbol != ENTRY]
        self._general: Image | None = None
        self._specialised: Image | None = None
        self._seconds_run, self._running_since = 0.0, list[float]()
        self._timing = threading.Lock()  # Held for good once the specialised build is asked for.

        if name and (unit := cached_unit(name)):
            self._adopt(unit)
        else:
            self._general = Image(
                numba_internals.target(), parts.units, self._source(parts, "global")
            )
            self._entry = self._general.address_of(ENTRY)

    @property
    def is_specialised(self) -> bool:
        return self._specialised is not None

    def __call__(self, *arguments: Any) -> Any:
        if self._specialised or not self._finished:
            return self._call(arguments)
        patience = _patience()
        self._running_since.append(start := time.perf_counter())
        try:
            if patience < math.inf and self._timing.acquire(blocking=False):
                threading.Thread(target=self._time_calls, args=[patience], daemon=True).start()
            return self._call(arguments)
        finally:
            self._running_since.remove(start)
            self._seconds_run += time.perf_counter() - start

    def _time_calls(self, patience: float) -> None:
        """Specialise once they have taken so long in all. A thread for each would slow them."""
        while True:
            running = sum(time.perf_counter() - start for start in self._running_since.copy())
            if (left := patience - self._seconds_run - running) <= 0:
                return self._specialise_elsewhere()
            time.sleep(left)
            self._timing.release()
            if not (self._running_since and self._timing.acquire(blocking=False)):
                return  # The next call starts another.

    def _call(self, arguments: Sequence[Any]) -> Any:
        return numba_calls.call(self._entry, self._result, arguments)

    def specialise(self) -> None:
        """Wait for the specialised build, as anything that is to be timed should."""
        if self._finished and not self._specialised:
            compiler.announce()
            self._specialise_here()

    def for_numba(self) -> Any:
        """The specialised build, for ``@njit`` code to call with one tuple of arguments."""
        self.specialise()
        return numba_calls.function_at(self._entry, self._result)

    def _specialise_here(self) -> None:
        self._adopt(builder.build(self._job()))

    def _specialise_elsewhere(self) -> None:
        """In another process, which delays neither this one's compiling nor its exit."""
        try:
            with ThreadPoolExecutor(1) as lasting:  # Python's exit waits for this one's compiling.
                job = lasting.submit(self._job).result()
            unit = builder.build_elsewhere(job)
        except Exception as error:
            if getattr(error, "returncode", 0) < 0:  # It was killed, perhaps for its memory.
                return
            # Python must not exit while LLVM is at work, so this thread is no daemon.
            with contextlib.suppress(RuntimeError):  # It is exiting already.
                threading.Thread(target=self._specialise_here, daemon=False).start()
        else:
            self._adopt(unit)

    def _job(self) -> builder.Job:
        assert self._finished is not None
        name = self._name if (parts := self._finished()).is_cacheable else None
        source = self._source(parts, "constant")
        return builder.Job(name, numba_internals.target(), parts.units, source)

    def _source(self, parts: Parts, kind_of_twin: str) -> str:
        """LLVM IR for the game's constants, and for each kernel's pointer to its twin."""
        twins = (f'@"{TWIN}{kernel}" = {kind_of_twin} ptr null\n' for kernel in self._kernels)
        return parts.constants + "".join(twins)

    def _adopt(self, unit: Unit) -> None:
        with compiler.compiling():
            if not self._specialised:
                self._specialised = Image(numba_internals.target(), [unit])
                self._change_to(self._specialised)

    def _change_to(self, build: Image) -> None:
        """Later calls go to this build, and so do the recursions of any that are running."""
        self._entry = build.address_of(ENTRY)
        for kernel in self._kernels if self._general else ():
            assert self._general is not None
            twin = ctypes.c_size_t.from_address(self._general.address_of(TWIN + kernel))
            twin.value = 0 if build is self._general else build.address_of(kernel)
