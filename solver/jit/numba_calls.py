"""Calls between functions that are compiled apart, and into them from Python.

Across that boundary a function has Numba's own calling convention, which passes exceptions on, but
takes only 64-bit words and pointers. Like ``numba_internals.py``, this uses Numba's private parts:
read it again before allowing a newer version.
"""

import ctypes
import functools
import inspect
import pickle
from collections.abc import Iterator
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.core.typing import fold_arguments
from numba.extending import lower_builtin, type_callable

from solver.jit.backend import Unit
from solver.jit.numba_internals import NOT_PORTABLE, TWIN, WORD, IRLibrary, array_view

ENTRY = "entry"


class OpenFunction:
    """Stands for a module's function. It passes an array or a record as its address."""

    def __init__(self, symbol: str, parameters: inspect.Signature, returns: Any) -> None:
        self.symbol, self._returns = symbol, returns

        def typer(*kinds: Any) -> Any:
            return returns

        typer.__signature__ = parameters  # type: ignore[attr-defined]
        type_callable(self)(lambda context: typer)
        lower_builtin(self, types.VarArg(types.Any))(self._lower)

    def __repr__(self) -> str:
        return f"{self.symbol} -> {self._returns}"

    def __call__(self, *arguments: Any) -> Any:
        raise NotImplementedError

    def _lower(self, context: Any, builder: Any, signature: Any, values: Any) -> Any:
        kinds, words = [], []
        for kind, value in zip(signature.args, values, strict=True):
            if isinstance(kind, types.Array | types.Record):
                is_array = isinstance(kind, types.Array)
                start = (
                    context.make_array(kind)(context, builder, value).data if is_array else value
                )
                kinds.append(types.voidptr)
                words.append(builder.bitcast(start, cgutils.voidptr_t))
            else:
                kinds.append(types.int64)
                words.append(context.cast(builder, value, kind, types.int64))
        convention = context.call_conv
        declared = convention.get_function_type(self._returns, kinds)
        callee = cgutils.get_or_insert_function(builder.module, declared, self.symbol)
        status, result = convention.call_function(builder, callee, self._returns, kinds, words)
        with cgutils.if_unlikely(builder, status.is_error):
            convention.return_status_propagate(builder, status)
        return result


class ShapedArray(NamedTuple):
    """In an exported function's signature: an array of which only the address is passed."""

    kind: np.dtype[Any]
    """The items' type, with the shape."""


def export(helper: Any, symbol: str, signature: Any, returns: Any) -> tuple[Any, list[str]]:
    """A function and all that it calls as one LLVM module, and the names that others may use.

    ``symbol`` takes an array as its address, shape and strides, a tuple item by item, and a float
    as its bits.
    """
    parameters, kinds = helper.fold_argument_types([*map(_numba_type, signature)], {})
    helper.compile(kinds)
    compiled = helper.overloads[kinds]
    context = cpu_target.target_context.subtarget(enable_nrt=False)
    library = IRLibrary(context.codegen(), symbol)
    library.add_linking_library(compiled.library)

    passed = [part for each in signature for part in _parts(each)]
    module = library.create_ir_module(symbol)
    function = ir.Function(module, context.call_conv.get_function_type(returns, passed), symbol)
    function.attributes.add("alwaysinline")
    builder = ir.IRBuilder(function.append_basic_block())
    words = iter(context.call_conv.get_arguments(function))
    with context.push_code_library(library):
        values = fold_arguments(
            parameters,
            [_assemble(context, builder, each, words) for each in signature],
            {},
            normal_handler=lambda index, _, value: value,
            default_handler=lambda *_: context.get_dummy_value(),
            stararg_handler=lambda index, _, rest: context.make_tuple(builder, kinds[index], rest),
        )
        result = context.call_internal(builder, compiled.fndesc, compiled.signature, values)
        if returns is types.void:
            context.call_conv.return_native_none(builder)
        else:
            result = context.cast(builder, result, compiled.signature.return_type, returns)
            result = context.get_return_value(builder, returns, result)
            context.call_conv.return_value(builder, result)
    library.add_ir_module(module)

    linked = library.link()
    twins = (each.name for each in linked.global_variables if each.name.startswith(TWIN))
    return linked, [symbol, *(name.removeprefix(TWIN) for name in twins)]


def _numba_type(parameter: Any) -> Any:
    if isinstance(parameter, ShapedArray):
        return types.Array(from_dtype(parameter.kind.base), parameter.kind.ndim, "C")
    return parameter


def _parts(parameter: Any) -> list[Any]:
    if isinstance(parameter, ShapedArray | types.Record):
        return [types.voidptr]
    if isinstance(parameter, types.Array):
        return [types.voidptr] + [types.int64] * 2 * int(parameter.ndim)
    if isinstance(parameter, types.BaseTuple):
        return [part for item in parameter for part in _parts(item)]
    return [types.int64]


def _assemble(context: Any, builder: Any, parameter: Any, words: Iterator[Any]) -> Any:
    """The value whose ``_parts`` come next."""
    if isinstance(parameter, ShapedArray):
        like = np.empty((), parameter.kind)
        shape, strides = [*map(WORD, like.shape)], [*map(WORD, like.strides)]
        return array_view(context, builder, _numba_type(parameter), next(words), shape, strides)
    if isinstance(parameter, types.Record):
        return builder.bitcast(next(words), context.get_value_type(parameter))
    if isinstance(parameter, types.Array):
        start, shape = next(words), [*islice(words, parameter.ndim)]
        return array_view(
            context, builder, parameter, start, shape, [*islice(words, parameter.ndim)]
        )
    if isinstance(parameter, types.BaseTuple):
        items = [_assemble(context, builder, item, words) for item in parameter]
        return context.make_tuple(builder, parameter, items)
    if parameter is types.float64:
        return builder.bitcast(next(words), ir.DoubleType())
    return context.cast(builder, next(words), types.int64, parameter)


def is_portable(unit: Unit) -> bool:
    """Whether code holds no address in this process, as Numba keeps of a very large array."""
    return not any(name.startswith(NOT_PORTABLE) for name in unit.variables)


class _Raised(ctypes.Structure):
    """The start of Numba's record of an exception."""

    _fields_ = (("pickled", ctypes.c_void_p), ("length", ctypes.c_int32))


def call(address: int, result: Any, words: list[int]) -> None:
    """Call an exported function, which writes to ``result`` and raises only constant exceptions."""
    raised = ctypes.c_size_t()
    function = _prototype(len(words))(address)
    if function(ctypes.byref(result), ctypes.byref(raised), *words) > 0:
        raise exception_at(raised.value)


def exception_at(address: int) -> BaseException:
    raised = _Raised.from_address(address)
    kind, arguments, _ = pickle.loads(ctypes.string_at(raised.pickled, raised.length))
    error: BaseException = kind(*arguments or ())
    return error


@functools.cache
def _prototype(words: int) -> Any:
    pointer = ctypes.c_void_p
    return ctypes.CFUNCTYPE(ctypes.c_int32, pointer, pointer, *[ctypes.c_int64] * words)
