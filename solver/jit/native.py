"""Giving a Python function a hand-written machine-code body for compiled callers.

The Python body stays the definition: it documents the function and runs when the JIT is off.
"""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
from numba import types
from numba.extending import lower_builtin, type_callable

from games.bits import word
from solver.jit.numba_internals import call_external, raise_if

Function = TypeVar("Function", bound=Callable[..., Any])

_EXACT, _INEXACT = 2**53, "a float stands where an integer is needed"

#: Every function with a native body.
NATIVE_FUNCTIONS: set[Callable[..., Any]] = set()


def native(
    emit: Callable[..., Any],
    returns: Any = types.int64,
    *,
    checked: Callable[..., Any] | None = None,
) -> Callable[[Function], Function]:
    """Compiled callers get the code of ``emit(builder, *arguments)`` inline.

    An integer reaches ``emit`` as a 64-bit word and an array as Numba's array structure. A
    user's function gets ``checked`` instead, if there is one.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, types.int64)
            for kind, value in zip(signature.args, values, strict=True)
        ]
        result = (checked if checked and context.enable_boundscheck else emit)(builder, *arguments)
        return context.get_dummy_value() if returns is types.void else result

    def register(function: Function) -> Function:
        def typer(*kinds: Any) -> Any:
            fit = all(isinstance(k, types.Integer | types.Boolean | types.Array) for k in kinds)
            return returns if fit else None

        typer.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
        type_callable(function)(lambda context: typer)
        lower_builtin(function, *[types.Any] * function.__code__.co_argcount)(lower)
        NATIVE_FUNCTIONS.add(function)
        return function

    return register


def exact_word(number: Any) -> int:
    """A number of any type as a 64-bit word. A float must be whole, and too small to be rounded."""
    is_float = isinstance(number, float | np.floating)
    if is_float and not (number.is_integer() and abs(number) < _EXACT):
        raise ValueError(_INEXACT)
    return word(number)


@type_callable(exact_word)  # type: ignore[untyped-decorator]
def _type_exact_word(context: Any) -> Any:
    def typer(number: Any) -> Any:
        is_real = isinstance(_unless_none(number), types.Integer | types.Boolean | types.Float)
        return types.int64 if is_real else None

    return typer


@lower_builtin(exact_word, types.Any)  # type: ignore[untyped-decorator]
def _lower_exact_word(context: Any, builder: Any, signature: Any, values: Any) -> Any:
    (given,), (number,) = signature.args, values
    number = context.cast(builder, number, given, kind := _unless_none(given))
    if isinstance(kind, types.Float):
        real = context.cast(builder, number, kind, types.float64)
        size, floor = (
            call_external(builder, f"llvm.{f}.f64", real.type, real) for f in ("fabs", "floor")
        )
        is_rounded = builder.fcmp_unordered(">=", size, real.type(_EXACT))
        is_fraction = builder.fcmp_unordered("!=", floor, real)
        raise_if(context, builder, builder.or_(is_rounded, is_fraction), ValueError, _INEXACT)
    return context.cast(builder, number, kind, types.int64)


def _unless_none(kind: Any) -> Any:
    """A function whose ``if`` has no ``else`` may return ``None``, as far as Numba can tell."""
    return kind.type if isinstance(kind, types.Optional) else kind


NATIVE_FUNCTIONS.add(exact_word)
