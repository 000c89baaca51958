"""Sparse linear programs for HiGHS, built a block at a time and stopped by a watch."""

from typing import Any, NamedTuple

import highspy
import numpy as np
from numpy.typing import ArrayLike, NDArray

from solver.special.matrix.highs import accepted, precise_highs
from solver.support.watch import Watch

Indices = NDArray[np.int64]


class Solution(NamedTuple):
    values: NDArray[np.float64]
    prices: NDArray[np.float64]
    """What the optimum would gain if each constraint were loosened."""


def new_highs(method: str, watch: Watch) -> Any:
    def poll(event: Any) -> None:
        event.interrupt(watch.stopped)

    highs: Any = precise_highs()
    accepted(highs.setOptionValue("solver", method))
    highs.cbSimplexInterrupt += poll
    highs.cbIpmInterrupt += poll
    return highs


def run(highs: Any) -> Solution | None:
    """The optimum, or ``None`` if there is none or the watch stopped first."""
    failed = highs.run() == highspy.HighsStatus.kError
    if failed or highs.getModelStatus() != highspy.HighsModelStatus.kOptimal:
        return None
    found = highs.getSolution()
    return Solution(np.array(found.col_value), np.array(found.row_dual))


class Program:
    """A program to maximise. Variables and constraints are arrays of indices."""

    def __init__(self) -> None:
        self._gains: list[float] = []
        self._floors: list[float] = []
        self._ranges: list[tuple[float, float]] = []
        self._terms: list[list[NDArray[Any]]] = []

    def variables(self, *shape: int, gain: float = 0, floor: float = 0) -> Indices:
        first, count = len(self._gains), int(np.prod(shape))
        self._gains += [gain] * count
        self._floors += [floor] * count
        return np.arange(first, first + count).reshape(shape)

    def constraints(self, *shape: int, least: float = 0, most: float | None = None) -> Indices:
        """Sums that must equal ``least``, or else lie between it and ``most``."""
        first, count = len(self._ranges), int(np.prod(shape))
        self._ranges += [(least, least if most is None else most)] * count
        return np.arange(first, first + count).reshape(shape)

    def add(self, constraints: ArrayLike, variables: ArrayLike, factors: ArrayLike) -> None:
        """Add terms to sums. The three arrays are broadcast together."""
        parts = [part.ravel() for part in np.broadcast_arrays(constraints, variables, factors)]
        self._terms.append([part[parts[2] != 0] for part in parts])

    def maximise(self, method: str, watch: Watch) -> Solution | None:
        if watch.stopped:
            return None
        highs, count = new_highs(method, watch), len(self._gains)
        accepted(highs.addVars(count, np.array(self._floors, float), np.full(count, np.inf)))
        accepted(highs.changeColsCost(count, np.arange(count), -np.array(self._gains, float)))
        rows, columns, factors = map(np.concatenate, zip(*self._terms, strict=True))
        order = np.argsort(rows, kind="stable")
        starts = np.searchsorted(rows[order], np.arange(len(self._ranges)))
        least, most = np.array(self._ranges, float).T
        accepted(
            highs.addRows(
                len(starts), least, most, len(rows), starts, columns[order], factors[order]
            )
        )
        return run(highs)
