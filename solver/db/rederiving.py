"""Working out a database's entries again from their children, with the game's own rules.

This shares nothing with the sweep but the numbering. No position can recur, so if every entry
agrees with its children then every entry is right.
"""

from collections.abc import Callable, Sequence

import numba
import numpy as np

from games.base.contract import FIRST, SCORE_LIMIT, Game, MoveList, State
from solver.core import rules
from solver.db.families import FAMILIES
from solver.db.layers import Layer, endgames_of
from solver.jit import compile_function
from solver.jit.intrinsics import load_byte
from solver.jit.records import Words
from solver.support.watch import Watch, parallel_map

SAMPLE = 1 << 20
_BATCH = 1 << 16  # Few enough to answer Ctrl-C in between.


class Rederiver:
    """Checks a game's layers. Making one compiles the check."""

    def __init__(self, game: Game, layers: Sequence[Layer]) -> None:
        self._game, self._layers = game, layers
        self._addresses = np.array([layer.ctypes.data for layer in layers], np.int64)
        self.entries_done = 0
        example = self._arguments(0, np.zeros(0, np.int64))
        self._first_wrong = compile_function(_make_check(game), [*map(numba.typeof, example)])

    def first_wrong(self, level: int, every_entry: bool, threads: int, watch: Watch) -> int | None:
        """The index of an entry that its children contradict, if one is found."""
        size = len(self._layers[level])
        stride = 1 if every_entry else -(-size // SAMPLE)

        def check(start: int) -> tuple[int, int]:
            # One entry from each stride. The same ones every time, so a failure repeats.
            indices = np.arange(start, min(size, start + _BATCH * stride), stride)
            indices += np.random.default_rng(start).integers(np.minimum(stride, size - indices))
            return len(indices), self._first_wrong(*self._arguments(level, indices))

        for count, wrong in parallel_map(check, range(0, size, _BATCH * stride), threads):
            self.entries_done += count
            if wrong >= 0 or watch.stopped:
                return wrong if wrong >= 0 else None
        return None

    def _arguments(self, level: int, indices: Words) -> tuple[object, ...]:
        state, child = self._game.initial.copy(), self._game.initial.copy()
        moves = np.zeros(self._game.max_moves, np.int64)
        return self._addresses, level, indices, state, child, moves


def _make_check(game: Game) -> Callable[..., int]:
    endgames = endgames_of(game)
    unrank = FAMILIES[endgames.family].make_unrank(endgames)
    level_of, index_of, banked = endgames.level, endgames.index, game.banked or rules.banked
    player, list_moves, play, score = game.player, game.moves, game.play, game.score

    def stored_value(layers: Words, state: State) -> int:
        return load_byte(layers[level_of(state)] + index_of(state)) + banked(state)

    def derived_value(layers: Words, state: State, child: State, moves: MoveList) -> int:
        count, best = list_moves(state, moves), -SCORE_LIMIT
        if count == 0:
            return score(state) if player(state) == FIRST else -score(state)
        for slot in range(count):
            for place in range(state.size):
                child.flat[place] = state.flat[place]
            play(child, moves[slot])
            value = stored_value(layers, child)
            best = max(best, value if player(child) == player(state) else -value)
        return best

    def first_wrong(
        layers: Words, level: int, indices: Words, state: State, child: State, moves: MoveList
    ) -> int:
        for index in indices:
            unrank(level, index, state)
            if level_of(state) != level or index_of(state) != index:
                return int(index)
            if stored_value(layers, state) != derived_value(layers, state, child, moves):
                return int(index)
        return -1

    return first_wrong
