"""Numba's settings, and tools for emitting LLVM IR.

Like much of this package, it uses Numba's private parts. ``tests/jit/test_numba_assumptions.py``
holds what is assumed of them.
"""

import ctypes
import functools
from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types
from numba.core import cgutils, codegen, config, imputils
from numba.core.compiler_lock import global_compiler_lock
from numba.core.registry import cpu_target
from numba.core.runtime import rtsys
from numba.np import arrayobj

from solver.jit.backend import UNROLL, Target

WORD, POINTER = ir.IntType(64), ir.PointerType()
compiler_lock, lower_constant = global_compiler_lock, imputils.lower_constant
JIT_IS_OFF = bool(config.DISABLE_JIT)


@functools.cache
def target() -> Target:
    """What Numba compiles for, as its settings leave it."""
    name, features = config.CPU_NAME, config.CPU_FEATURES
    return Target(
        binding.get_process_triple(),
        binding.get_host_cpu_name() if name is None else name,
        codegen.get_host_cpu_features() if features is None else features,
    )


def settings() -> tuple[object, ...]:
    """The rest of Numba's settings that shape machine code."""
    return config.BOUNDSCHECK, int(config.OPT)


def has_feature(name: str) -> bool:
    return f"+{name}" in target().features.split(",")


def load_runtime() -> None:
    """Make the C functions that Numba's code may call known to LLVM."""
    rtsys.initialize(cpu_target.target_context)


def allow_in_records(item: np.dtype[Any]) -> None:
    """Numba needs an item's width to type an array inside a record, and a boolean has none.

    The repair must last, since a user's own ``@njit`` code may be given a workspace at any time.
    """
    if item == np.bool_:
        types.Boolean.bitwidth = 8


def type_of_overloaded(function: Callable[..., Any]) -> Any:
    """The Numba type of a function that has just been given an ``overload``."""
    cpu_target.typing_context.refresh()
    return cpu_target.typing_context.resolve_value_type(function)


# For the functions that emit LLVM IR.

for_range, pack_array, variable = cgutils.for_range, cgutils.pack_array, cgutils.alloca_once_value


def item_pointer(builder: Any, array: Any, index: Any, kind: Any = WORD) -> Any:
    """An opaque pointer into an array's memory, taken as items of type ``kind``."""
    start = ir.FormattedConstant(POINTER, array.data.get_reference())  # Numba's own may be typed.
    return builder.gep(start, [index], source_etype=kind)


def call_external(builder: Any, name: str, returns: Any, *arguments: Any) -> Any:
    """Call one of LLVM's own intrinsics, or a C function of this process."""
    kind = ir.FunctionType(returns, [argument.type for argument in arguments])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), arguments)


def raise_if(context: Any, builder: Any, condition: Any, error: type, message: str) -> None:
    with cgutils.if_unlikely(builder, condition):
        context.call_conv.return_user_exc(builder, error, (message,))


def shift(builder: Any, instruction: str, word: Any, places: Any) -> Any:
    """LLVM leaves a shift by the word's width or more undefined. Here every bit is shifted out."""
    last = word.type(word.type.width - 1)
    is_long = builder.icmp_unsigned(">", places, last)
    rest = builder.ashr(word, last) if instruction == "ashr" else word.type(0)
    return builder.select(is_long, rest, getattr(builder, instruction)(word, places))


def array_view(context: Any, builder: Any, kind: Any, start: Any, shape: Any, strides: Any) -> Any:
    array = context.make_array(kind)(context, builder)
    size = context.get_abi_sizeof(context.get_data_type(kind.dtype))
    data = builder.bitcast(start, array.data.type)
    return arrayobj.populate_array(array, data, shape, strides, size, None)._getvalue()


def unrolling(module: Any) -> Any:
    """LLVM's metadata for the branches back to the top of one loop, which it is to unroll."""
    loop = ir.MDValue(module, [], str(len(module.metadata)))
    loop.operands = loop, module.add_metadata([UNROLL])
    return loop


class ThreadLocal:
    """A word for each thread, in Python's thread-specific storage, which needs no GIL."""

    def __init__(self, symbol: str) -> None:
        address = ctypes.c_size_t
        allocate = ctypes.PYFUNCTYPE(address)(("PyThread_tss_alloc", ctypes.pythonapi))
        create = ctypes.PYFUNCTYPE(ctypes.c_int, address)(("PyThread_tss_create", ctypes.pythonapi))
        get = ctypes.PYFUNCTYPE(address, address)(("PyThread_tss_get", ctypes.pythonapi))
        put = ctypes.PYFUNCTYPE(ctypes.c_int, address, address)(
            ("PyThread_tss_set", ctypes.pythonapi)
        )
        create(key := allocate())
        binding.add_symbol(symbol, key)  # By name, so that cached code finds it in any process.
        self._symbol = symbol
        self.get: Callable[[], int] = functools.partial(get, key)
        self.set: Callable[[int], object] = functools.partial(put, key)

    def emit_get(self, builder: Any) -> Any:
        return call_external(
            builder, "PyThread_tss_get", WORD, external(builder.module, self._symbol)
        )

    def emit_set(self, builder: Any, word: Any) -> None:
        call_external(
            builder,
            "PyThread_tss_set",
            ir.IntType(32),
            external(builder.module, self._symbol),
            word,
        )


def external(module: Any, symbol: str, kind: Any = WORD) -> Any:
    return module.globals.get(symbol) or ir.GlobalVariable(module, kind, symbol)


def stack_pointer(builder: Any) -> Any:
    """About where the stack has come to. Stacks grow down."""
    return builder.ptrtoint(cgutils.alloca_once(builder, WORD), WORD)


STACK_BYTES = 32 << 20  # Half of what a search's thread has.
