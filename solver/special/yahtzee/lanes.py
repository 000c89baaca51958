"""Arithmetic on whole rows of ``LANES`` doubles, each lane a separate position.

LLVM unrolls a loop this short instead of vectorising it, so the vectors are spelled out.
"""

from collections.abc import Callable
from typing import Any

import numpy as np
from llvmlite import ir
from numba import types
from numpy.typing import NDArray

from solver.jit.intrinsics import native
from solver.jit.numba_internals import WORD, for_range, item_pointer, variable

Rows = NDArray[np.float64]

LANES = 8  # A row is one cache line, and a turn's rows about fill the first-level cache.
_ROW = ir.VectorType(ir.DoubleType(), LANES)
_INDEX = ir.IntType(16)


def _row(builder: Any, rows: Any, index: Any) -> Any:
    return item_pointer(builder, rows, index, _ROW)


def _fold(builder: Any, rows: Any, sources: Any, count: Any, join: Callable[..., Any]) -> Any:
    def source(place: Any) -> Any:
        index = builder.load(item_pointer(builder, sources, place, _INDEX), typ=_INDEX)
        return builder.load(_row(builder, rows, builder.sext(index, WORD)), align=8, typ=_ROW)

    so_far = variable(builder, source(WORD(0)))
    with for_range(builder, count, start=WORD(1)) as loop:
        builder.store(join(builder.load(so_far), source(loop.index)), so_far)
    return builder.load(so_far)


def _emit_mean(builder: Any, rows: Any, target: Any, sources: Any, count: Any) -> None:
    share = builder.fdiv(ir.DoubleType()(1), builder.sitofp(count, ir.DoubleType()))
    shares = _ROW(ir.Undefined)
    for lane in range(LANES):
        shares = builder.insert_element(shares, share, WORD(lane))
    total = _fold(builder, rows, sources, count, builder.fadd)
    builder.store(builder.fmul(total, shares), _row(builder, rows, target), align=8)


def _emit_highest(builder: Any, rows: Any, target: Any, sources: Any, count: Any) -> None:
    def higher(left: Any, right: Any) -> Any:
        return builder.select(builder.fcmp_ordered(">", left, right), left, right)

    best = _fold(builder, rows, sources, count, higher)
    builder.store(best, _row(builder, rows, target), align=8)


@native(_emit_mean, types.void)
def set_to_mean(rows: Rows, target: int, sources: NDArray[np.int16], count: int) -> None:
    """Set a row to the mean of the rows that the first ``count`` sources name."""
    rows[target] = rows[sources[:count]].sum(axis=0) * (1 / count)


@native(_emit_highest, types.void)
def set_to_highest(rows: Rows, target: int, sources: NDArray[np.int16], count: int) -> None:
    """Set a row to the maximum of the rows that the first ``count`` sources name."""
    rows[target] = rows[sources[:count]].max(axis=0)
