"""OpenSpiel's C++ Monte Carlo tree search, from the ``bench`` extra."""

import time
from collections.abc import Sequence
from functools import partial

from benchmarks.processes import call
from benchmarks.suite import Measurement, require_package

_MEMORY_MB = 4000  # Enough that it never stops to prune its tree.


def mcts(positions: Sequence[str], playouts: int, exploration: float) -> Measurement:
    require_package("pyspiel")
    return call(partial(_mcts, positions, playouts, exploration))


def _mcts(positions: Sequence[str], playouts: int, exploration: float) -> Measurement:
    import pyspiel

    game = pyspiel.load_game("connect_four")
    bot = pyspiel.MCTSBot(
        game,
        pyspiel.RandomRolloutEvaluator(n_rollouts=1, seed=0),
        uct_c=2 * exploration,  # Its rewards run from -1 to 1, and ours from 0 to 1.
        max_simulations=playouts,
        max_memory_mb=_MEMORY_MB,
        solve=False,
        seed=0,
        verbose=False,
    )
    states = [game.new_initial_state() for _ in positions]
    for state, columns in zip(states, positions, strict=True):
        for column in columns:
            state.apply_action(int(column) - 1)
    start = time.perf_counter()
    columns_chosen = [bot.step(state) + 1 for state in states]
    return Measurement(columns_chosen, time.perf_counter() - start, playouts * len(states))
