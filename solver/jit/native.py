"""Giving a Python function a hand-written machine-code body for compiled callers.

The Python body stays the definition: it documents the function and runs when the JIT is off.
"""

import inspect
from collections.abc import Callable
from typing import Any, TypeVar

from llvmlite import ir
from numba import types
from numba.extending import lower_builtin, type_callable

Function = TypeVar("Function", bound=Callable[..., Any])

WORD = ir.IntType(64)

#: Every function with a native body, and the function that emits that body.
EMITTERS: dict[Callable[..., Any], Callable[..., Any]] = {}


def native(emit: Callable[..., Any], returns: Any = types.int64) -> Callable[[Function], Function]:
    """Compiled callers get the code of ``emit(builder, *arguments)`` inline.

    An integer reaches ``emit`` as a 64-bit word and an array as Numba's array structure.
    """

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        arguments = [
            context.make_array(kind)(context, builder, value)
            if isinstance(kind, types.Array)
            else context.cast(builder, value, kind, types.int64)
            for kind, value in zip(signature.args, values, strict=True)
        ]
        result = emit(builder, *arguments)
        return context.get_dummy_value() if returns is types.void else result

    def register(function: Function) -> Function:
        def typer(*kinds: Any) -> Any:
            fit = all(isinstance(k, types.Integer | types.Boolean | types.Array) for k in kinds)
            return returns if fit else None

        typer.__signature__ = inspect.signature(function)  # type: ignore[attr-defined]
        type_callable(function)(lambda context: typer)
        lower_builtin(function, *[types.Any] * function.__code__.co_argcount)(lower)
        EMITTERS[function] = emit
        return function

    return register


def call_llvm(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    """Call one of LLVM's own intrinsics."""
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    function = builder.module.globals.get(name) or ir.Function(builder.module, kind, name)
    return builder.call(function, arguments)
