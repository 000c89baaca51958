"""Calls between functions that are compiled apart, and into them from Python.

Across that boundary a function has Numba's own calling convention, which passes exceptions on, but
takes only 64-bit words and pointers.
"""

import ctypes
import functools
import inspect
import operator
import pickle
import struct
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import Any, NamedTuple

import numpy as np
from llvmlite import ir
from numba import from_dtype, types
from numba.core import cgutils
from numba.core.registry import cpu_target
from numba.core.typing import fold_arguments
from numba.extending import intrinsic, lower_builtin, type_callable
from numba.np.numpy_support import as_dtype

from solver.jit import arena
from solver.jit.backend import OPEN, Unit
from solver.jit.ir_library import NOT_PORTABLE, IRLibrary
from solver.jit.numba_internals import WORD, array_view
from solver.jit.open_types import TWIN

ENTRY = "entry"
_LETTERS = {types.boolean: "?", types.int64: "q", types.uint64: "Q", types.float64: "d"}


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
        declared = context.call_conv.get_function_type(self._returns, kinds)
        callee = cgutils.get_or_insert_function(builder.module, declared, self.symbol)
        return _emit_call(context, builder, callee, self._returns, kinds, words)


def _emit_call(
    context: Any, builder: Any, callee: Any, returns: Any, kinds: Any, words: Any
) -> Any:
    status, result = context.call_conv.call_function(builder, callee, returns, kinds, words)
    with cgutils.if_unlikely(builder, status.is_error):
        context.call_conv.return_status_propagate(builder, status)
    return result


class ShapedArray(NamedTuple):
    """In an exported function's signature: an array of which only the address is passed."""

    kind: np.dtype[Any]
    """The items' type, with the shape."""


class Exported(NamedTuple):
    """A function and all that it calls, as one LLVM module."""

    module: Any
    names: list[str]
    """Those that other modules may use."""
    result: str
    """As in a ``Unit``."""


def export(helper: Any, symbol: str, signature: Any, returns: Any = None) -> Exported:
    """Compile a helper, and give it the name ``symbol``. By default it ``returns`` what it finds.

    ``symbol`` takes an array as its address, shape and strides, a tuple item by item, and a float
    as its bits.
    """
    parameters, kinds = helper.fold_argument_types([*map(_numba_type, signature)], {})
    helper.compile(kinds)
    compiled = helper.overloads[kinds]
    returns = _widened(compiled.signature.return_type) if returns is None else returns
    context = cpu_target.target_context.subtarget(enable_nrt=False)
    library = IRLibrary(context.codegen(), symbol)
    library.add_linking_library(compiled.library)

    passed = [part for each in signature for part in _parts(each)]
    module = library.create_ir_module(symbol)
    function = ir.Function(module, context.call_conv.get_function_type(returns, passed), symbol)
    function.attributes.add("alwaysinline")
    builder = ir.IRBuilder(function.append_basic_block())
    words = iter(context.call_conv.get_arguments(function))
    if all(isinstance(each, ShapedArray | types.Integer) for each in signature):
        for each, word in zip(signature, context.call_conv.get_arguments(function), strict=True):
            if isinstance(each, ShapedArray):  # A rule's arrays never overlap.
                word.add_attribute("noalias")
                word.attributes.dereferenceable = each.kind.itemsize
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
    if symbol.startswith(OPEN):
        arena.install(linked, symbol)
    twins = (each.name for each in linked.global_variables if each.name.startswith(TWIN))
    names = [symbol, *(name.removeprefix(TWIN) for name in twins)]
    return Exported(linked, names, _letters(returns))


def _widened(kind: Any) -> Any:
    """The type in which a result crosses the boundary: nothing, a number, or a tuple of them."""
    kind = types.unliteral(kind)
    if kind is types.void or kind in _LETTERS:
        return kind
    if isinstance(kind, types.Integer | types.Float):
        return types.int64 if isinstance(kind, types.Integer) else types.float64
    if isinstance(kind, types.BaseTuple) and len(kind) > 1:
        return types.Tuple([*map(_widened, kind)])
    raise TypeError(f"compiled code can return only numbers, not {kind}")


def _letters(kind: Any) -> str:
    if isinstance(kind, types.BaseTuple):
        return "".join(_LETTERS[item] for item in kind)
    return "" if kind is types.void else _LETTERS[kind]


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
    return [] if parameter is types.none else [types.int64]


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
    if isinstance(parameter, types.Float):
        real = builder.bitcast(next(words), ir.DoubleType())
        return context.cast(builder, real, types.float64, parameter)
    if parameter is types.none:
        return context.get_dummy_value()
    return context.cast(builder, next(words), types.int64, parameter)


def is_portable(unit: Unit) -> bool:
    """Whether code holds no address in this process, as Numba keeps of a very large array."""
    return not any(name.startswith(NOT_PORTABLE) for name in unit.variables)


# Calls from code that Numba compiles in its usual way.


def function_at(address: int, result: str) -> Any:
    """An exported function that returns a number. It takes its arguments as one tuple."""
    returns = next(kind for kind, letter in _LETTERS.items() if letter == result)

    def lower(context: Any, builder: Any, signature: Any, values: Any) -> Any:
        (kind,), (arguments,) = signature.args, values
        declared = context.call_conv.get_function_type(returns, _parts(kind))
        # Marked as this process's own, so that ``cache=True`` will not keep the caller.
        start = context.add_dynamic_addr(builder, address, info="a linked kernel")
        callee = builder.bitcast(start, declared.as_pointer())
        words = [*_take_apart(context, builder, kind, arguments)]
        return _emit_call(context, builder, callee, returns, _parts(kind), words)

    return intrinsic(lambda context, arguments: (returns(arguments), lower))


def _take_apart(context: Any, builder: Any, kind: Any, value: Any) -> Iterator[Any]:
    """The reverse of ``_assemble``."""
    if isinstance(kind, types.Record):
        yield builder.bitcast(value, cgutils.voidptr_t)
    elif isinstance(kind, types.Array):
        array = context.make_array(kind)(context, builder, value)
        yield builder.bitcast(array.data, cgutils.voidptr_t)
        yield from cgutils.unpack_tuple(builder, array.shape, kind.ndim)
        yield from cgutils.unpack_tuple(builder, array.strides, kind.ndim)
    elif isinstance(kind, types.BaseTuple):
        for place, item in enumerate(kind):
            yield from _take_apart(context, builder, item, builder.extract_value(value, place))
    elif isinstance(kind, types.Float):
        yield builder.bitcast(context.cast(builder, value, kind, types.float64), WORD)
    else:
        yield context.cast(builder, value, kind, types.int64)


# Calls from Python.


def call(address: int, result: str, arguments: Sequence[Any]) -> Any:
    """Call an exported function without the GIL. Arguments of the wrong types would crash it."""
    words, raised = [*_words(arguments)], ctypes.c_size_t()
    answer = (ctypes.c_int64 * (len(result) or 1))()
    if _prototype(len(words))(address)(answer, ctypes.byref(raised), *words) > 0:
        raise exception_at(raised.value)
    numbers = struct.unpack_from(result, answer)
    return numbers if len(numbers) > 1 else next(iter(numbers), None)


def _words(arguments: Sequence[Any]) -> Iterator[int]:
    """Arguments in the form that ``export`` takes them."""
    for argument in arguments:
        if isinstance(argument, np.void):
            yield argument[...].ctypes.data  # type: ignore[call-overload]
        elif isinstance(argument, np.ndarray):
            yield from (argument.ctypes.data, *argument.shape, *argument.strides)
        elif isinstance(argument, tuple):
            yield from _words(argument)
        elif isinstance(argument, float):
            yield int(np.float64(argument).view(np.int64))
        elif argument is not None:
            yield int(argument)


def checked(kind: Any, argument: Any) -> Any:
    """An argument that ``call`` may pass for this Numba type, or else a ``TypeError``."""
    if isinstance(kind, types.BaseTuple):
        if isinstance(argument, tuple) and len(argument) == len(kind):
            return (*map(checked, kind.types, argument),)
    elif isinstance(kind, types.Array):
        if isinstance(argument, np.ndarray) and _fits(kind, argument):
            return argument
    elif isinstance(kind, types.Record):
        if isinstance(argument, np.void) and argument.dtype == _dtype(kind):
            return argument
    elif isinstance(kind, types.Float):
        return float(argument)
    elif kind is types.none:
        return None
    else:
        return bool(argument) if kind is types.boolean else operator.index(argument)
    raise TypeError(f"this function was compiled for {kind}, and is given something else")


def _fits(kind: Any, array: np.ndarray[Any, Any]) -> bool:
    flags = array.flags
    is_in_order = {"A": True, "C": flags.c_contiguous, "F": flags.f_contiguous}[kind.layout]
    is_alike = array.ndim == kind.ndim and array.dtype == _dtype(kind.dtype)
    return is_alike and is_in_order and (flags.writeable or not kind.mutable)


_dtype = functools.cache(as_dtype)


class _Raised(ctypes.Structure):
    """The start of Numba's record of an exception."""

    _fields_ = (("pickled", ctypes.c_void_p), ("length", ctypes.c_int32))


def exception_at(address: int) -> BaseException:
    raised = _Raised.from_address(address)
    kind, arguments, _ = pickle.loads(ctypes.string_at(raised.pickled, raised.length))
    # Where an argument is known only at run time, Numba has pickled a placeholder.
    known = ("..." if isinstance(each, ir.Value) else each for each in arguments or ())
    error: BaseException = kind(*known)
    return error


@functools.cache
def _prototype(words: int) -> Any:
    pointer = ctypes.c_void_p
    return ctypes.CFUNCTYPE(ctypes.c_int32, pointer, pointer, *[ctypes.c_int64] * words)
