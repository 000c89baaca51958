"""Valuing two mirror blocks of a layer a position at a time, where the sweep cannot.

The sweep needs a move to depend on the mover's side alone, which a relay does not. But under any
rules a move that stores no seed stays on its own side, and lowers that side's rank. So play cannot
cycle within a layer, and one pass in rank order meets every child before its parent.
"""

from collections.abc import Callable, Sequence

import numba
import numpy as np

from games.base.contract import Endgames, MoveList, State
from games.kalah import kalah
from games.kalah.rules import OTHER, OWN
from solver.db.deriving import Derive, make_derive
from solver.db.kalah.moves import arrangements
from solver.db.kalah.sweep import Bytes
from solver.jit.compiler import compile_function
from solver.jit.intrinsics import load_word
from solver.jit.records import Words


class ByRules:
    """Fills blocks with the game's own ``moves``, ``play`` and ``score``. Making one compiles."""

    def __init__(self, endgames: Endgames) -> None:
        self._holes = int(endgames.parameters["holes"])
        self._game = kalah(**endgames.parameters)  # type: ignore[arg-type]
        block = np.zeros((1, 1), np.int8)
        example = self._arguments([block[0]], 0, block, block, 0)
        fill_pair = _make_fill_pair(make_derive(self._game, endgames))
        self._fill_pair = compile_function(fill_pair, [*map(numba.typeof, example)])

    def fill(
        self, layers: Sequence[Bytes], own: int, block: Bytes, mirror: Bytes, stop: int
    ) -> None:
        """Fill the last layer's block where the mover has ``own`` seeds, and its mirror."""
        self._fill_pair(*self._arguments(layers, own, block, mirror, stop))

    def _arguments(
        self, layers: Sequence[Bytes], own: int, block: Bytes, mirror: Bytes, stop: int
    ) -> tuple[object, ...]:
        addresses = np.array([layer.ctypes.data for layer in layers], np.int64)
        sides = [arrangements(self._holes, total) for total in (own, len(layers) - 1 - own)]
        state, child = self._game.initial.copy(), self._game.initial.copy()
        return addresses, *sides, block, mirror, state, child, np.zeros(self._holes, np.int64), stop


def _make_fill_pair(derive: Derive) -> Callable[..., None]:
    def fill_pair(
        layers: Words,
        owns: Words,
        others: Words,
        block: Bytes,
        mirror: Bytes,
        state: State,
        child: State,
        moves: MoveList,
        stop: int,
    ) -> None:
        is_own_mirror = owns[0] == others[0]
        for row in range(len(owns)):
            if load_word(stop):
                return
            for column in range(row + 1 if is_own_mirror else len(others)):
                state[OWN], state[OTHER] = owns[row], others[column]
                block[row, column] = derive(layers, state, child, moves)
                state[OWN], state[OTHER] = others[column], owns[row]
                mirror[column, row] = derive(layers, state, child, moves)

    return fill_pair
