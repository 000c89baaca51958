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
from solver.core.layers import LIMIT, START, Layer, describe, locate, write_entry
from solver.db.deriving import Derive, make_derive
from solver.db.kalah.moves import arrangements
from solver.jit.compiler import compile_function
from solver.jit.intrinsics import load_word
from solver.jit.records import Words


class ByRules:
    """Fills blocks with the game's own ``moves``, ``play`` and ``score``. Making one compiles."""

    def __init__(self, endgames: Endgames) -> None:
        self._holes = int(endgames.parameters["holes"])
        self._game = kalah(**endgames.parameters)  # type: ignore[arg-type]
        example = self._arguments([Layer(np.zeros(1, np.int8))], 0, 0)
        fill_pair = _make_fill_pair(make_derive(self._game, endgames), endgames.index)
        self._fill_pair = compile_function(fill_pair, [*map(numba.typeof, example)])

    def fill(self, layers: Sequence[Layer], own: int, stop: int) -> None:
        """Fill the last layer's block where the mover has ``own`` seeds, and its mirror."""
        self._fill_pair(*self._arguments(layers, own, stop))

    def _arguments(self, layers: Sequence[Layer], own: int, stop: int) -> tuple[object, ...]:
        sides = [arrangements(self._holes, total) for total in (own, len(layers) - 1 - own)]
        state, child = self._game.initial.copy(), self._game.initial.copy()
        return describe(layers), *sides, state, child, np.zeros(self._holes, np.int64), stop


def _make_fill_pair(derive: Derive, index_of: Callable[[State], int]) -> Callable[..., None]:
    def fill_pair(
        layers: Words,
        owns: Words,
        others: Words,
        state: State,
        child: State,
        moves: MoveList,
        stop: int,
    ) -> None:
        start, limit, is_own_mirror = layers[-1, START], layers[-1, LIMIT], owns[0] == others[0]
        for row in range(len(owns)):
            if load_word(stop):
                return
            for column in range(row + 1 if is_own_mirror else len(others)):
                for own, other in (owns[row], others[column]), (others[column], owns[row]):
                    state[OWN], state[OTHER] = own, other
                    place = locate(start, limit, index_of(state))
                    write_entry(place, limit, derive(layers, state, child, moves))

    return fill_pair
