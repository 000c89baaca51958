"""One word in which compiled code says what it is doing, for a sampling profiler to read."""

from typing import Any

import numpy as np
from llvmlite import binding, ir
from numba import types

from solver.jit.intrinsics import native
from solver.jit.numba_internals import WORD

MARKER = np.zeros(1, np.int64)

_SYMBOL = "solver_marker"
binding.add_symbol(_SYMBOL, MARKER.ctypes.data)  # By name, so that cached code finds it.


def _emit_mark(builder: Any, number: Any) -> None:
    module = builder.module
    marker = module.globals.get(_SYMBOL) or ir.GlobalVariable(module, WORD, _SYMBOL)
    # These fences cost no instruction. They keep LLVM from moving work across the mark.
    builder.fence("seq_cst", "singlethread")
    builder.store_atomic(number, marker, "monotonic", 8)
    builder.fence("seq_cst", "singlethread")


@native(_emit_mark, types.void)
def mark(number: int) -> None:
    MARKER[0] = number
