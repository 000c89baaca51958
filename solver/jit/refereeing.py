"""Calling back from a rule's machine code to its Python, which has the last word.

The *referee* is called when the machine code raises, a ``Doubt`` included, and whenever a *sample*
is due. A sample is due while the rule's word in ``_DUE`` is set: ``tick`` sets it, and it is
cleared once the samples have had their share of the time. So any other call pays one load.

The two sides exchange a frame of words, in which an array is its address::

    | the arguments | the arguments as they were before the call | two for the answer |

A rule that does not compile has no machine code but a ``PythonCall``.
"""

import contextlib
import ctypes
import inspect
import struct
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils
from numba.core.errors import NumbaError
from numba.extending import lower_builtin, type_callable

from games.base.errors import RulesError
from solver.jit.numba_calls import exception_at
from solver.jit.numba_internals import WORD, call_external, external, raise_if
from solver.jit.semantics.classes import Call, Typed, Watched, analyse, as_numpy
from solver.jit.snapshot import Refereed, fingerprint_of_rule

MAX_RULES = 32
_FIRST_SECONDS, _SHARE = 0.003, 0.0015  # For each rule's samples: at once, and of the time to come.
_DUE, _DUE_SYMBOL, _CALLBACK_SYMBOL = np.zeros(MAX_RULES, np.int64), "solver_due", "solver_referee"
_PYTHON_SYMBOL, _MOST_ARGUMENTS = "solver_python", 3
_ANSWERS: dict[type | None, Any] = {
    None: types.void,
    bool: types.boolean,
    int: types.int64,
    float: types.float64,
    tuple: types.UniTuple(types.int64, 2),
}


@dataclass
class _Clock:
    seconds: float = 0.0
    ticks: int = 0


_clock, _thread = _Clock(), threading.local()


class StateChanged(Exception):
    """A rule has changed a state that it should only read."""


class Overruled(RulesError):
    """What machine code raises for the referee's error, since it cannot hold that itself."""

    def __init__(self, message: str = "") -> None:
        self.error: BaseException | None = getattr(_thread, "error", None)
        super().__init__(message or str(self.error))


@dataclass
class CompiledRule:
    """What is known of one rule's machine code, however many games and searches have used it."""

    source: Refereed
    fingerprint: str
    born: float = field(default_factory=lambda: _clock.seconds)
    sampled_seconds: float = 0.0
    doubted_seconds: float = 0.0
    _current_at: int = -1

    def is_current(self) -> bool:
        """Whether the Python is still what was compiled. A notebook may redefine a constant."""
        if self._current_at != _clock.ticks:
            if fingerprint_of_rule(self.source) not in (self.fingerprint, None):
                return False
            self._current_at = _clock.ticks
        return True


_rules: dict[int, CompiledRule] = {}


def tick(seconds: float = 0.0) -> None:
    """A job has begun, or has run for so much longer, and more samples may be taken."""
    _clock.seconds, _clock.ticks = _clock.seconds + seconds, _clock.ticks + 1
    _DUE[:] = 1


@contextlib.contextmanager
def sampling_every_call() -> Iterator[None]:
    """On this thread, within the block."""
    _DUE[:], _thread.samples_all = 1, True
    try:
        yield
    finally:
        _thread.samples_all = False


def _call_referee(number: int, has_raised: int, exception: int, address: int) -> int:
    """Returns whether the rule has failed."""
    rule, start = _rules[number], time.perf_counter()
    allowance = _FIRST_SECONDS + _SHARE * (_clock.seconds - rule.born)
    is_charged = not has_raised and not getattr(_thread, "samples_all", False)
    if is_charged and rule.sampled_seconds > allowance:
        _DUE[rule.source.place] = 0
        return False
    try:
        words = (ctypes.c_int64 * (2 * rule.source.arity + 2)).from_address(address)
        raised = (exception_at(exception) if exception else StateChanged()) if has_raised else None
        rule.source.referee(np.ctypeslib.as_array(words), raised, rule)
    except BaseException as error:
        _thread.error = error
        return True
    finally:
        rule.sampled_seconds += is_charged * (time.perf_counter() - start)
        rule.doubted_seconds += has_raised * (time.perf_counter() - start)
    return False


PYTHON_RULES = weakref.WeakValueDictionary[int, Callable[..., Any]]()
"""By number, each rule that runs as Python. It takes three words, and gives its answer."""


def _call_python(number: int, first: int, second: int, third: int, address: int) -> int:
    """Returns an integer. Any other answer goes to the address, after a word for failure."""
    try:
        if isinstance(answer := PYTHON_RULES[number](first, second, third), int):
            return answer
        packed = struct.pack("qqq", 0, *answer) if isinstance(answer, tuple) else b""
        packed = packed or struct.pack("qd", 0, answer)
    except BaseException as error:
        _thread.error, packed = error, struct.pack("q", 1)
    ctypes.memmove(address, packed, len(packed))
    return 0


_CALLBACK = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 5)(_call_referee)
_PYTHON_CALLBACK = ctypes.CFUNCTYPE(*[ctypes.c_int64] * 6)(_call_python)
# By name, so that cached code finds them in any process.
binding.add_symbol(_DUE_SYMBOL, _DUE.ctypes.data)
binding.add_symbol(_CALLBACK_SYMBOL, ctypes.cast(_CALLBACK, ctypes.c_void_p).value)
binding.add_symbol(_PYTHON_SYMBOL, ctypes.cast(_PYTHON_CALLBACK, ctypes.c_void_p).value)


def register(source: Refereed, fingerprint: str) -> int:
    """Let a rule's machine code find its referee, and return the number by which it does."""
    number = int(fingerprint[:15], 16)
    _rules.setdefault(number, CompiledRule(source, fingerprint)).source = source
    _DUE[source.place] = 1
    return number


class _Call:
    """Stands for a ``Refereed`` in compiled code."""

    def __init__(self, source: Refereed, number: int) -> None:
        self._number, self._returns = number, _ANSWERS[source.answer]

        def typer(*kinds: Any) -> Any:
            self._prepare(kinds)
            return self._returns

        kind = inspect.Parameter.POSITIONAL_OR_KEYWORD
        parameters = [inspect.Parameter(f"_{place}", kind) for place in range(source.arity)]
        typer.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        type_callable(self)(lambda context: typer)
        lower_builtin(self, types.VarArg(types.Any))(self._lower)

    def __call__(self, *arguments: Any) -> Any:
        raise NotImplementedError

    def _prepare(self, kinds: Any) -> None:
        pass

    def _lower(self, context: Any, builder: Any, signature: Any, values: Any) -> Any:
        raise NotImplementedError


class PythonCall(_Call):
    """To the one of the ``PYTHON_RULES`` that has this number."""

    def _lower(self, context: Any, builder: Any, signature: Any, values: Any) -> Any:
        given = zip(signature.args, values, strict=True)
        words = [*(_word(context, builder, *each) for each in given), WORD(0), WORD(0)]
        frame = cgutils.alloca_once(builder, WORD, 3)
        builder.store(WORD(0), frame)
        arguments = WORD(self._number), *words[:_MOST_ARGUMENTS], builder.ptrtoint(frame, WORD)
        answer = call_external(builder, _PYTHON_SYMBOL, WORD, *arguments)
        raise_if(context, builder, cgutils.is_not_null(builder, builder.load(frame)), Overruled, "")
        if self._returns is types.void:
            return context.get_dummy_value()
        if self._returns in (types.int64, types.boolean):
            return context.cast(builder, answer, types.int64, self._returns)
        kind = context.get_value_type(self._returns).as_pointer()
        return builder.load(builder.bitcast(builder.gep(frame, [WORD(1)]), kind))


class RefereedCall(_Call):
    """To the rule's machine code, and if need be to its referee."""

    def __init__(self, source: Refereed, function: Any, number: int) -> None:
        super().__init__(source, number)
        self._source, self._function = source, function

    def _prepare(self, kinds: Any) -> None:
        try:
            self._function.compile(self._function.fold_argument_types(kinds, {})[1])
        except NumbaError as error:  # Numba would bury it under a list of overloads.
            raise TypeError(str(error)) from error

    def _lower(self, context: Any, builder: Any, signature: Any, values: Any) -> Any:
        source, (_, kinds) = self._source, self._function.fold_argument_types(signature.args, {})
        compiled = self._function.overloads[kinds]
        context.add_linking_libs([compiled.library])

        def word(place: int) -> Any:  # As late as can be, since LLVM must then expect aliases.
            return _word(context, builder, signature.args[place], values[place])

        # Step 1. Keep a copy of each state that the rule may write to, as a trial move does.
        copies = {
            place: _copy_of(builder, word(place), source.state_bytes)
            for place in source.states
            if _may_write(compiled, place)
        }
        status, answer = context.call_internal_no_propagate(
            builder,
            compiled.fndesc,
            compiled.signature,
            [context.make_tuple(builder, *kinds, values)],
        )
        has_raised, record = status.is_error, builder.ptrtoint(status.excinfoptr, WORD)
        exception = builder.select(status.is_user_exc, record, WORD(0))

        # Step 2. If such a state is left changed, that is as good as an exception.
        for place, copy in copies.items() if not source.is_in_place else ():
            if source.is_cut_short:
                _copy(builder, word(place), copy, source.state_bytes)
            else:
                has_changed = _differ(builder, word(place), copy, source.state_bytes)
                has_raised = builder.or_(has_raised, has_changed)

        # Step 3. Call the referee, if there is reason to.
        kept = cgutils.alloca_once(builder, context.get_value_type(self._returns))
        if self._returns is not types.void:
            given = compiled.signature.return_type
            builder.store(context.cast(builder, answer, given, self._returns), kept)
        needs_referee = builder.or_(has_raised, self._is_due(builder))
        with cgutils.if_unlikely(builder, needs_referee):
            words = [*map(word, range(len(values)))]
            before = [copies.get(place, each) for place, each in enumerate(words)]
            frame = cgutils.alloca_once(builder, WORD, 2 * len(words) + 2)
            for place, each in enumerate([*words, *before, WORD(0)]):
                builder.store(each, builder.gep(frame, [WORD(place)]))
            result = builder.bitcast(builder.gep(frame, [WORD(2 * len(words))]), kept.type)
            builder.store(builder.load(kept), result)
            arguments = builder.zext(has_raised, WORD), exception, builder.ptrtoint(frame, WORD)
            failed = call_external(builder, _CALLBACK_SYMBOL, WORD, WORD(self._number), *arguments)
            builder.module.globals[_CALLBACK_SYMBOL].attributes.add("cold")
            raise_if(context, builder, cgutils.is_not_null(builder, failed), Overruled, "")
            builder.store(builder.load(result), kept)
        return context.get_dummy_value() if self._returns is types.void else builder.load(kept)

    def _is_due(self, builder: Any) -> Any:
        if not self._source.is_sampled:
            return cgutils.false_bit
        word = builder.gep(external(builder.module, _DUE_SYMBOL), [WORD(self._source.place)])
        return cgutils.is_not_null(builder, builder.load_atomic(word, "monotonic", 8))


def _word(context: Any, builder: Any, kind: Any, value: Any) -> Any:
    if isinstance(kind, types.Array):
        return builder.ptrtoint(context.make_array(kind)(context, builder, value).data, WORD)
    return context.cast(builder, value, kind, types.int64)


def _may_write(compiled: Any, place: int) -> bool:
    """Whether a function, or any that it calls, may write to one of its arguments."""
    facts = as_numpy(*compiled.fndesc.argtypes) | {((place,), Watched)}
    return analyse(Call(Typed.of(compiled), (facts,))).writes_watched


def _copy_of(builder: Any, address: Any, size: int) -> Any:
    copy = builder.ptrtoint(cgutils.alloca_once(builder, WORD, -(-size // 8)), WORD)
    _copy(builder, copy, address, size)
    return copy


def _copy(builder: Any, target: Any, source: Any, size: int) -> None:
    pointers = (builder.inttoptr(each, cgutils.voidptr_t) for each in (target, source))
    cgutils.raw_memcpy(builder, *pointers, WORD(size), 1)


def _differ(builder: Any, address: Any, other: Any, size: int) -> Any:
    pointers = (builder.inttoptr(each, cgutils.voidptr_t) for each in (address, other))
    order = call_external(builder, "memcmp", ir.IntType(32), *pointers, WORD(size))
    return cgutils.is_not_null(builder, order)
